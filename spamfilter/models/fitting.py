"""Fit the default model on labels of which some are wrong. docs/reference/model.md has the reasons.

1. A census finds the languages, and counts the mail in each.
2. A logistic regression that believes every label finds weights that rank well.
3. If some labels are then more likely wrong than right, it runs again without them.
4. The weights are steepened, and the clear spam of each language is noted for the caution.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from operator import mul

from spamfilter.counts import SPAM, CountSource, Fit, Language, State, Totals
from spamfilter.models.doubting import Labels, doubts
from spamfilter.models.evidence import PRIORS
from spamfilter.models.held_out import HeldOutCounts, Rows, first_messages
from spamfilter.models.languages.census import census
from spamfilter.models.languages.names import are_one
from spamfilter.models.layered import Layered, merge
from spamfilter.models.newton import Posterior
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING


def fit(source: CountSource, known_languages: Sequence[Language] = ()) -> Fit:
    """Fit the weights, the doubted labels and the languages to one namespace's mail."""
    if not source.state().totals.ready and not known_languages:
        return Fit()
    ham, spam = first_messages(source)
    languages = census(source, ham, spam, known_languages)
    if not ham or not spam:  # a user may have taught one class alone
        return Fit(languages=languages)
    held_out = HeldOutCounts(source, [message.vector for message in ham + spam])
    if not (totals := held_out.state.totals).ready:  # another process has just emptied a class
        return Fit()
    scorer = Scorer(State(totals, Fit(languages=languages)))
    labels = Labels(
        is_spam=[False] * len(ham) + [True] * len(spam),
        sure=[message.deliberate for message in ham + spam],
        weights=_row_weights(len(ham), len(spam), totals),
    )

    def evidence() -> Rows:
        return [[*row, 1.0] for row in held_out.evidence(scorer, ham, spam)]

    rows = evidence()
    weights = _regress(rows, labels.is_spam, labels.weights)
    doubted = doubts(_scores(rows, weights), labels)
    doubted_ham, doubted_spam = list(compress(ham, doubted)), list(compress(spam, doubted[len(ham) :]))
    if doubted_spam:
        held_out.set_aside(doubted_spam)
        rows = evidence()
    believed = [weight * (not doubt) for weight, doubt in zip(labels.weights, doubted, strict=True)]
    if any(doubted):
        weights = _regress(rows, labels.is_spam, believed)
    weights = _steepened(weights, rows, labels._replace(weights=believed), totals.ham)

    spam_scores, by_language = _scores(rows[len(ham) :], weights), defaultdict[int, list[float]](list)
    for message, score in zip(spam, spam_scores, strict=True):
        by_language[scorer.places(message.vector.ids)[0]].append(score)
    named = dict(zip([*PRIORS, "prior"], weights, strict=True))
    return Fit(
        named | {"clear_spam": _clear(spam_scores), "knee_depth": TUNING.knee_depth},
        tuple(message.digest for message in doubted_ham),
        tuple(message.digest for message in doubted_spam),
        tuple(each._replace(clear_spam=_clear(by_language[place])) for place, each in enumerate(languages)),
    )


def fit_for_user(site: CountSource, user: CountSource) -> Fit:
    """Fit the model to a user's mail. Each language's clear spam includes the site's, as in scoring."""
    own = fit(user, site.state().fit.languages)
    state, weight = merge(site.state(), user.state()._replace(fit=own))
    if len(state.fit.languages) < 2 or not state.totals.ready:
        return own
    scorer, scores = Scorer(state), defaultdict[int, list[float]](list)
    for source, times in ((site, 1), (user, weight)):
        vectors = [message.vector for message in source.sample(SPAM, TUNING.sample)]
        held_out = HeldOutCounts(Layered(site, user), vectors)
        for ids, _ in vectors:
            assessment = scorer.assess(ids, *held_out.counts(ids), (0, times))
            scores[scorer.places(ids)[0]].append(assessment.log_odds - assessment.shares["caution"])

    def clear_spam(language: Language) -> float:
        return _clear(next((scores[at] for at, each in enumerate(state.fit.languages) if are_one(each, language)), []))

    return own._replace(languages=tuple(each._replace(clear_spam=clear_spam(each)) for each in own.languages))


def _steepened(weights: list[float], rows: Rows, labels: Labels, ham: int) -> list[float]:
    """Scale and shift the weights, which their priors keep too flat. The last is the intercept."""
    means = 1 + TUNING.steepening * ham / (ham + TUNING.steepening_ham), 0.0
    line = Posterior([(score, 1.0) for score in _scores(rows, weights)], labels.weights, means, TUNING.line_precisions)
    slope, shift = line.mode(labels.is_spam)
    return [*(slope * weight for weight in weights[:-1]), slope * weights[-1] + shift]


def _clear(spam_scores: Sequence[float]) -> float:
    """Return the log-odds of clear spam, or 0 if there is no spam."""
    return sorted(spam_scores)[int(TUNING.clear_spam_quantile * (len(spam_scores) - 1))] if spam_scores else 0.0


def _regress(rows: Rows, is_spam: Sequence[bool], row_weights: Sequence[float]) -> list[float]:
    means, precisions = zip(*PRIORS.values(), TUNING.intercept_prior, strict=True)
    return Posterior(rows, row_weights, means, precisions).mode(is_spam)


def _scores(rows: Rows, weights: Sequence[float]) -> list[float]:
    return [sum(map(mul, row, weights)) for row in rows]


def _row_weights(ham_rows: int, spam_rows: int, totals: Totals) -> list[float]:
    """Weigh the classes as they were learned, within bounds: what people collect is not the mix that they receive."""
    usual_ham = TUNING.ham_per_spam * totals.spam
    ham = min(totals.ham, usual_ham * (totals.ham / usual_ham) ** TUNING.surplus_ham_power)
    spam = min(totals.spam, totals.ham + TUNING.most_surplus_spam)
    scale = (ham_rows + spam_rows) / (ham + spam)  # so that the weights average 1
    return [scale * ham / ham_rows] * ham_rows + [scale * spam / spam_rows] * spam_rows

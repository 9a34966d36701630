"""Fit the default model on labels of which some are wrong. docs/model.md has the reasons.

1. A logistic regression that believes every label finds weights that rank well, but are too flat.
2. Expecting to steepen them, `calibrate` finds the labels that are more likely wrong than right.
3. The regression runs again without those, and `calibrate` sets the final scale, this time held close to its prior.
"""

from collections.abc import Sequence
from itertools import compress
from operator import mul
from statistics import median

from spamfilter.counts import HAM, SPAM, Fit, Knowledge, Totals
from spamfilter.models.calibration import Labels, Prior, calibrate
from spamfilter.models.evidence import PRIORS
from spamfilter.models.excerpt import Rows, sample_with_counts
from spamfilter.models.newton import Posterior

_CLEAR_SPAM_QUANTILE = 0.6
_KNEE_DEPTH = 1.3  # see `fieldwise.caution`; the steeper the weights, the earlier it must begin
_INTERCEPT_PRIOR = 0.0, 0.2
_HAM_PER_SPAM = 3
_SURPLUS_HAM_POWER = 0.35  # ham beyond that ratio counts, but for much less
_MOST_SURPLUS_SPAM = 200
_USUAL_GAP = 24  # in log-odds, between the median ham and the median spam when labels are right


def fit(knowledge: Knowledge, alpha: float) -> Fit:
    totals = knowledge.state().totals
    if not totals.ready:
        return Fit()
    ham, spam, excerpt = sample_with_counts(knowledge)
    if not ham or not spam:  # another process has just emptied a class
        return Fit()
    labels = Labels(
        is_spam=[False] * len(ham) + [True] * len(spam),
        sure=[message.deliberate for message in ham + spam],
        weights=_row_weights(len(ham), len(spam), totals),
    )

    def evidence() -> Rows:
        return [[*row, 1.0] for row in excerpt.held_out(ham, HAM, alpha) + excerpt.held_out(spam, SPAM, alpha)]

    rows = evidence()
    weights = _regress(rows, labels.is_spam, labels.weights)
    scores = _scores(rows, weights)
    steep = _steep_prior(median(scores[len(ham) :]) - median(scores[: len(ham)]))
    doubted = [chance > 0.5 for chance in calibrate(scores, labels, steep).wrong]
    doubted_ham, doubted_spam = list(compress(ham, doubted)), list(compress(spam, doubted[len(ham) :]))
    if doubted_spam:
        excerpt.set_aside(doubted_spam)
        rows = evidence()
    if any(doubted):
        believed = [weight * (not doubt) for weight, doubt in zip(labels.weights, doubted, strict=True)]
        weights = _regress(rows, labels.is_spam, believed)

    slope, shift, _ = calibrate(_scores(rows, weights), labels, _final_prior(totals.ham))
    weights = [slope * weight for weight in weights]
    weights[-1] += shift
    spam_scores = sorted(_scores(rows[len(ham) :], weights))
    clear_spam = spam_scores[int(_CLEAR_SPAM_QUANTILE * (len(spam) - 1))]
    return Fit(
        dict(zip([*PRIORS, "prior"], weights, strict=True), clear_spam=clear_spam, knee_depth=_KNEE_DEPTH),
        tuple(message.digest for message in doubted_ham),
        tuple(message.digest for message in doubted_spam),
    )


def _steep_prior(gap: float) -> Prior:
    """Where the classes lie far apart, flat scores fit wrong labels as well as an error rate does. Prefer the rate."""
    return Prior(slope=min(max(_USUAL_GAP / max(gap, 1), 1.3), 5), slope_precision=4.0, shift_precision=0.2)


def _final_prior(ham: int) -> Prior:
    """The priors of the weights keep them too flat. But a free slope would run away where the sample is separable."""
    return Prior(slope=1 + 0.28 * ham / (ham + 25), slope_precision=100.0, shift_precision=1.0)


def _regress(rows: Rows, is_spam: Sequence[bool], row_weights: Sequence[float]) -> list[float]:
    means, precisions = zip(*PRIORS.values(), _INTERCEPT_PRIOR, strict=True)
    return Posterior(rows, row_weights, means, precisions).mode(is_spam)


def _scores(rows: Rows, weights: Sequence[float]) -> list[float]:
    return [sum(map(mul, row, weights)) for row in rows]


def _row_weights(ham_rows: int, spam_rows: int, totals: Totals) -> list[float]:
    """Weigh the classes as they were learned, within bounds: what people collect is not the mix that they receive."""
    usual_ham = _HAM_PER_SPAM * totals.spam
    ham = min(totals.ham, usual_ham * (totals.ham / usual_ham) ** _SURPLUS_HAM_POWER)
    spam = min(totals.spam, totals.ham + _MOST_SURPLUS_SPAM)
    scale = (ham_rows + spam_rows) / (ham + spam)  # so that the weights average 1
    return [scale * ham / ham_rows] * ham_rows + [scale * spam / spam_rows] * spam_rows

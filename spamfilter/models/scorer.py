"""From a message's counts to its log-odds, in the default model. docs/reference/model.md has the equations."""

import math
from collections.abc import Sequence
from operator import mul

from spamfilter._primitives.ints import Ints
from spamfilter.counts import Fit, Language, State
from spamfilter.models.base import Assessment
from spamfilter.models.evidence import PRIORS, TERMS, Weigher
from spamfilter.models.languages.teller import UNCLEAR, Teller
from spamfilter.models.tuning import TUNING

# A fit has a weight for each term, the prior log-odds, and two settings of the caution.
UNFITTED = {term: mean for term, (mean, _) in PRIORS.items()} | {
    "prior": 0.0,
    "clear_spam": TUNING.unfitted_clear_spam,
    "knee_depth": 1.0,  # also that of the first release, whose fits do not say
}
Own = tuple[float, float]  # what a learned message added to the ham and to the spam; it is weighed without that


class Scorer:
    """The default model, fixed at one state of a store."""

    def __init__(self, state: State, alpha: float = TUNING.alpha) -> None:
        self.totals, self.fit, self._alpha = state.totals, state.fit, alpha
        self._languages = languages_now(state)
        self._teller = Teller(self._languages) if self._languages else None
        # Mail in a language that only spam uses is compared with all mail.
        self._with_ham = {place: each for place, each in enumerate(self._languages) if not each.spam_only}
        # A short text may hold no listed word. Were it in a rare language, the main one's totals would junk it.
        listed = (place for place, each in self._with_ham.items() if each.words)
        self._unclear = next(listed, len(self._languages) - 1)
        self._weighers: dict[tuple[int, Own], Weigher] = {}
        # An older fit is sound without the terms that it lacks. One with terms unknown here is not.
        is_sound = UNFITTED.keys() >= state.fit.weights.keys() >= {"prior", "clear_spam"}
        self._weights = state.fit.weights if is_sound else UNFITTED
        self._by_term = [self._weights.get(term, 0.0) for term in TERMS]

    def places(self, ids: Ints) -> tuple[int, int]:
        """Return the places in the fit of the language whose caution applies, and of the one whose totals do."""
        own, mixed_in = self._teller.tell(ids) if self._teller else (0, 0)
        if own == UNCLEAR:
            return self._unclear, self._unclear
        is_rare = own in self._with_ham and own < len(self._languages) - 1
        return own, own if is_rare else mixed_in

    def told(self, ids: Ints) -> Language | None:
        """Return the language of a message, if the store has several and something in it tells."""
        place = self._teller.tell(ids)[0] if self._teller else UNCLEAR
        return None if place == UNCLEAR else self._languages[place]

    def without_ham(self, messages: Sequence[Ints]) -> "Scorer":
        """Return a scorer for counts out of which these learned ham have been taken."""
        spoken = list(map(self.told, messages))
        fewer = (each._replace(ham=max(each.ham - spoken.count(each), 0)) for each in self._languages)
        languages = tuple(each._replace(spam_only=each.spam_only or not each.ham) for each in fewer)
        totals = self.totals._replace(ham=self.totals.ham - len(messages))
        return Scorer(State(totals, self.fit._replace(languages=languages)), self._alpha)

    def weigher(self, ids: Ints, own: Own = (0, 0)) -> Weigher:
        return self._weigher(self.places(ids)[1], own)

    def evidence(self, ids: Ints, holders: Ints, guesses: Ints, own: Own = (0, 0)) -> list[float]:
        return self.weigher(ids, own).evidence(ids, holders, guesses)

    def assess(self, ids: Ints, holders: Ints, guesses: Ints, own: Own = (0, 0)) -> Assessment:
        place, mixed_in = self.places(ids)
        evidence = self._weigher(mixed_in, own).evidence(ids, holders, guesses)
        return Assessment(self.totals, self._shares(evidence, self._with_ham.get(place)))

    def _weigher(self, place: int, own: Own) -> Weigher:
        if (place, own) not in self._weighers:
            sizes = None
            if language := self._with_ham.get(place):
                ham, spam = _sizes(language)
                sizes = ham, max(spam, min(TUNING.least_spam, self.totals.spam))
            self._weighers[place, own] = Weigher(self.totals, self._alpha, *own, sizes)
        return self._weighers[place, own]

    def _shares(self, evidence: Sequence[float], language: Language | None) -> dict[str, float]:
        totals, weights = self.totals, self._weights
        if not totals.ready:  # with nothing to compare, only the sizes of the classes speak
            odds, most = math.log((totals.spam + 1) / (totals.ham + 1)), TUNING.most_by_size
            return dict.fromkeys(TERMS, 0.0) | {"prior": max(-most, min(odds, most))}
        shares = dict(zip(TERMS, map(mul, evidence, self._by_term), strict=True), prior=weights["prior"])
        ham, clear_spam = totals.ham, weights["clear_spam"]
        if language:
            credit = min(TUNING.credit_per_ham * language.ham, TUNING.most_credit)
            ham, clear_spam = min(ham, language.ham + credit), language.clear_spam or clear_spam
        depth = weights.get("knee_depth", UNFITTED["knee_depth"])
        shares["caution"] = caution(sum(shares.values()), ham, clear_spam, depth)
        return shares


def languages_now(state: State) -> tuple[Language, ...]:
    """Return the languages, if there are several. Lessons since the fit count as the main one's, which is the last."""
    if len(state.fit.languages) < 2:
        return ()
    *others, main = state.fit.languages
    ham, spam = map(sum, zip(*map(_sizes, state.fit.languages), strict=True))
    since = state.totals.ham - ham, state.totals.spam - spam
    return *others, main._replace(ham=max(main.ham + since[0], 0), spam=max(main.spam + since[1], 0))


def _sizes(language: Language) -> tuple[int, int]:
    """Return a language's ham and spam as the counts have them."""
    return language.ham + language.added_ham, language.spam + language.added_spam


def is_outdated(fit: Fit) -> bool:
    """Tell whether a fit was made by a release with other terms, or with no languages."""
    return bool(fit.weights) and (fit.weights.keys() != UNFITTED.keys() or not fit.languages)


def ham_needed(cost_ratio: float) -> int:
    """Return how much ham must be learned before `caution` lets clear spam reach these odds."""
    return math.ceil(cost_ratio) - TUNING.caution_offset


def caution(log_odds: float, ham: int, clear_spam: float, knee_depth: float) -> float:
    """Return what to take off high log-odds because only so much ham has been seen.

    After n ham, about one in n is of a kind never seen, and may look like spam; no fit on the n can show that. So
    above a knee the log-odds rise more slowly, and clear spam gets odds of at most n + 70. The order is kept.
    """
    knee = math.log(ham + TUNING.caution_offset) - knee_depth
    if log_odds <= knee:
        return 0.0
    slope = min(ham / (ham + TUNING.caution_slope_ham), knee_depth / max(clear_spam - knee, knee_depth))
    return (slope - 1) * (log_odds - knee)

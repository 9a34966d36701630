"""One user's learning on top of the site's."""

from collections.abc import Sequence

from spamfilter._primitives.ints import Ints
from spamfilter._primitives.loops import weighted_sum
from spamfilter.counts import HOLDERS, Knowledge, Label, Language, Sampled, State, Totals
from spamfilter.errors import SettingsError
from spamfilter.models.languages.names import are_one
from spamfilter.models.tuning import TUNING


class Layered:
    """The `Knowledge` of two shelves together. Only the default model can use it."""

    def __init__(self, site: Knowledge, user: Knowledge, user_weight: int = TUNING.user_weight) -> None:
        self._site, self._user, self._user_weight = site, user, user_weight
        self._last = (State(), State()), (State(), 1)  # the shelves' states, and what they merge to

    def state(self) -> State:
        return self._merged(self._site.state(), self._user.state())[0]

    def look(self, ids: Ints, planes: Sequence[int] = (HOLDERS,)) -> tuple[State, list[Ints]]:
        (site_state, site_counts), (user_state, user_counts) = (
            self._site.look(ids, planes),
            self._user.look(ids, planes),
        )
        state, weight = self._merged(site_state, user_state)
        return state, [weighted_sum(site, user, weight) for site, user in zip(site_counts, user_counts, strict=True)]

    def histogram(self) -> tuple[State, dict[int, int]]:
        raise SettingsError("learning by user works with the default model only")

    def sample(self, label: Label, limit: int, after: str = "") -> list[Sampled]:
        raise SettingsError("learning by user works with the default model only")

    def _merged(self, site: State, user: State) -> tuple[State, int]:
        if (site, user) != self._last[0]:
            self._last = (site, user), _merge(site, user, self._user_weight)
        return self._last[1]


def _merge(site: State, user: State, user_weight: int) -> tuple[State, int]:
    """Take the weights of the shelf that knows more. Where that is the user's, they suit only unscaled counts."""
    user_leads = min(user.totals.ham, user.totals.spam) > min(site.totals.ham, site.totals.spam)
    weight = 1 if user_leads else user_weight
    totals = Totals(*(shared + weight * own for shared, own in zip(site.totals, user.totals, strict=True)))
    own = [each._replace(ham=weight * each.ham, spam=weight * each.spam) for each in user.fit.languages]
    leader = user if user_leads else site
    languages = _added(own, site.fit.languages) if user_leads else _added(site.fit.languages, own)
    # An older fit has no languages, and its weights suit none.
    fit = leader.fit._replace(languages=languages if leader.fit.languages else ())
    return State(totals, fit, revision=max(site.revision, user.revision)), weight


def _added(leading: Sequence[Language], others: Sequence[Language]) -> tuple[Language, ...]:
    """Add up two shelves' languages, the one with most ham last."""
    languages = list(leading)
    for other in others:
        place = next((at for at, each in enumerate(languages) if are_one(each, other)), None)
        if place is None:
            languages.append(other._replace(clear_spam=0.0))  # that was by the other shelf's weights
        else:
            ours = languages[place]
            spam_only = ours.spam_only and other.spam_only
            clear_spam = ours.clear_spam if spam_only == ours.spam_only else 0.0  # that was beside all the ham
            languages[place] = Language(*ours[:2], ours.ham + other.ham, ours.spam + other.spam, spam_only, clear_spam)
    return tuple(sorted(languages, key=lambda each: (each.ham, each.spam)))

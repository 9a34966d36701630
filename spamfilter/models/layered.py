"""One user's learning on top of the site's."""

from collections.abc import Sequence

from spamfilter._primitives.ints import Ints
from spamfilter._primitives.loops import weighted_sum
from spamfilter.counts import HOLDERS, Knowledge, Label, Sampled, State, Totals
from spamfilter.errors import SettingsError

# A user's own message counts as this many of the site's, so that one correction outweighs the site's label for it.
USER_WEIGHT = 4


class Layered:
    """The `Knowledge` of two shelves together. Only the default model can use it."""

    def __init__(self, site: Knowledge, user: Knowledge) -> None:
        self._site, self._user = site, user

    def state(self) -> State:
        return _merge(self._site.state(), self._user.state())[0]

    def look(self, ids: Ints, planes: Sequence[int] = (HOLDERS,)) -> tuple[State, list[Ints]]:
        (site_state, site_counts), (user_state, user_counts) = (
            self._site.look(ids, planes),
            self._user.look(ids, planes),
        )
        state, weight = _merge(site_state, user_state)
        return state, [weighted_sum(site, user, weight) for site, user in zip(site_counts, user_counts, strict=True)]

    def histogram(self) -> tuple[State, dict[int, int]]:
        raise SettingsError("learning by user works with the default model only")

    def sample(self, label: Label, limit: int) -> list[Sampled]:
        raise SettingsError("learning by user works with the default model only")


def _merge(site: State, user: State) -> tuple[State, int]:
    """Take the weights of the shelf that knows more. Where that is the user's, they suit only unscaled counts."""
    user_leads = min(user.totals.ham, user.totals.spam) > min(site.totals.ham, site.totals.spam)
    weight = 1 if user_leads else USER_WEIGHT
    totals = Totals(*(shared + weight * own for shared, own in zip(site.totals, user.totals, strict=True)))
    return State(totals, (user if user_leads else site).fit, revision=max(site.revision, user.revision)), weight

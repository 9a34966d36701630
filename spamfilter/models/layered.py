"""One user's learning on top of the site's."""

from collections.abc import Sequence

from spamfilter._primitives.ints import Ints
from spamfilter._primitives.loops import weighted_sum
from spamfilter.counts import HOLDERS, CountSource, Label, Language, Sampled, State, Totals
from spamfilter.errors import SettingsError
from spamfilter.models.languages.names import are_one
from spamfilter.models.tuning import TUNING


class Layered:
    """The `CountSource` of two namespaces together. Only the default model can use it."""

    def __init__(self, site: CountSource, user: CountSource) -> None:
        self._site, self._user = site, user
        self._last = (State(), State()), (State(), 1)  # the namespaces' states, and what they merge to

    def state(self) -> State:
        return self._merged(self._site.state(), self._user.state())[0]

    def counts(self, ids: Ints, kinds: Sequence[int] = (HOLDERS,)) -> tuple[State, list[Ints]]:
        site_state, site_counts = self._site.counts(ids, kinds)
        user_state, user_counts = self._user.counts(ids, kinds)
        state, weight = self._merged(site_state, user_state)
        return state, [weighted_sum(site, user, weight) for site, user in zip(site_counts, user_counts, strict=True)]

    def histogram(self) -> tuple[State, dict[int, int]]:
        raise SettingsError("learning by user works with the default model only")

    def sample(self, label: Label, limit: int, after: str = "") -> list[Sampled]:
        raise SettingsError("learning by user works with the default model only")

    def _merged(self, site: State, user: State) -> tuple[State, int]:
        if (site, user) != self._last[0]:
            self._last = (site, user), merge(site, user)
        return self._last[1]


def merge(site: State, user: State) -> tuple[State, int]:
    """Return the state of both namespaces together, and how many times each of the user's messages counts in it.

    It has the weights of the namespace that knows more. Where that is the user's, they suit only unscaled counts.
    """
    user_leads = min(user.totals.ham, user.totals.spam) > min(site.totals.ham, site.totals.spam)
    fit, weight = (user.fit, 1) if user_leads else (site.fit, TUNING.user_weight)
    totals = Totals(*(shared + weight * own for shared, own in zip(site.totals, user.totals, strict=True)))
    if fit.languages:  # an older fit has none, and its weights suit none
        fit = fit._replace(languages=_added(site.fit.languages, user.fit.languages, weight))
    return State(totals, fit, revision=max(site.revision, user.revision)), weight


def _added(site: Sequence[Language], user: Sequence[Language], weight: int) -> tuple[Language, ...]:
    """Merge the site's languages with the user's, the one with most ham last."""
    languages = list(site)
    for own in (each for each in user if each.ham or each.spam):
        shared = next((each for each in languages if are_one(each, own)), Language(own.name, own.words, spam_only=True))
        languages = [each for each in languages if each is not shared]
        languages.append(
            shared._replace(
                ham=shared.ham + own.ham,
                spam=shared.spam + own.spam,
                spam_only=shared.spam_only and own.spam_only,
                clear_spam=own.clear_spam,
                added_ham=shared.added_ham + (weight - 1) * own.ham,
                added_spam=shared.added_spam + (weight - 1) * own.spam,
            )
        )
    return tuple(sorted(languages, key=lambda each: (each.ham, each.spam)))

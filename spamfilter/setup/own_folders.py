"""Find those of the user's own folders that hold real mail."""

from collections import Counter

from spamfilter import scoring
from spamfilter.accounts.account import Account
from spamfilter.accounts.names import hints_at_discarded_mail
from spamfilter.accounts.roles import Role
from spamfilter.accounts.survey import Listing, Survey
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.evaluation.replay import ReplayFilter
from spamfilter.settings import Settings

_LEARNED, _TRIED = 200, 20  # messages of a folder
_LABELS: dict[Role, Label] = {Role.INBOX: HAM, Role.ARCHIVE: HAM, Role.JUNK: SPAM}


def own_folders(account: Account, found: Survey, settings: Settings) -> tuple[dict[str, int], list[str]]:
    """Count the read mail in each, by title. Also list those that are left out, as their name or mail hints at spam."""
    own = [each for each in found.listings.values() if each.role == Role.OTHER and any(each.read.values())]
    if not own or found.first(Role.ALL):  # which has their mail already
        return {}, []
    trial = ReplayFilter(settings)
    for role, label in _LABELS.items():
        listing = next((each for each in found.listings.values() if each.role == role), None)
        trial.learn_all(
            trial.engine.entry(raw, label) for raw in (_newest(account, listing, _LEARNED) if listing else ())
        )

    def is_doubtful(listing: Listing) -> bool:
        if hints_at_discarded_mail(listing.folder.title):
            return True
        said = Counter(score.verdict for score in scoring.score_batch(trial.engine, _newest(account, listing, _TRIED)))
        is_all_suspect = trial.engine.known().ready and not said["ham"] and said.total() > 2
        return is_all_suspect or 4 * said["spam"] > said.total()

    doubtful = [each.folder.path for each in own if is_doubtful(each)]
    # A subfolder would be learned with its parent.
    left = [each for each in own if any(path[: len(each.folder.path)] == each.folder.path for path in doubtful)]
    counts = {each.folder.title: sum(each.read.values()) for each in own if each not in left}
    return counts, [each.folder.title for each in left]


def _newest(account: Account, listing: Listing, count: int) -> list[bytes]:
    keys = [key for key, is_read in listing.read.items() if is_read or listing.role == Role.JUNK][-count:]
    return [copy.raw for copy in account.fetch(listing.folder, keys)]

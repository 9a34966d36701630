"""Decide what to learn from the folders that a message is in. No I/O, and no clock but the one passed in.

- A message is on one side: in Junk, in the unsure folder, or kept (in the inbox, an archive or a folder of the user's).
  Trash is none of them.
- A change of side is the user's correction, and sets the label at once. Our own filing does not, and nor does going to
  the unsure folder or lying there.
- A copy in a folder that may be an unrecognised Trash is not a rescue.
- Otherwise the folder implies a label: Junk at once, the inbox and archives once the message has been read and has
  stayed for the grace period. What the filter put in Junk must likewise be opened there and stay.
- A side teaches once, so what the user then undoes, forgets or prunes does not come back.
- Only mail that has been nowhere but unread in the inbox may be filed, and it is judged once. While it stays unread, a
  second look may move it if it was unsure, or bring it back if we filed it.

A decision depends only on the stored placement and the current copies, so after an interruption it comes out the same.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from spamfilter.accounts.roles import Role
from spamfilter.counts import DELIBERATE, HAM, INFERRED, SPAM, Basis, Label
from spamfilter.results import Score

DAY = 86_400
NEW_FOR = 14 * DAY  # older mail is never filed

Place = tuple[str, str]  # a folder's name, and a key in it
Side = Literal["", "kept", "junk", "unsure"]
HOMES: Mapping[Side, Role] = {"kept": Role.INBOX, "junk": Role.JUNK, "unsure": Role.UNSURE}  # where we move mail to
SET_APART = "junk", "unsure"  # leaving these sides is a rescue


class Sighting(NamedTuple):
    """One copy of a message."""

    place: Place
    role: Role
    read: bool
    backlog: bool = False  # it was there before sync knew the folder
    may_be_trash: bool = False


class Placement(NamedTuple):
    """What is remembered of a message. The names are part of the stored format."""

    side: Side = ""
    taught: bool = False  # on this side
    filed: bool = False  # if it is set apart, the filter put it there
    fresh: bool = False  # it may yet be judged and filed
    unread: bool = False  # seen unread in Junk; a delivery rule may mark mail read, so only a change counts
    read_since: int = 0
    leftovers: int = 0  # kept copies that stayed behind when it was set apart
    filing: Place | None = None  # the copy that we set out to move, until it is seen to be gone
    undecided: bool = False  # its first verdict was unsure, and the user has not touched it since

    @property
    def destination(self) -> Role:
        """The folder that `filing` is on its way to."""
        return HOMES[self.side or "junk"]


class Teaching(NamedTuple):
    label: Label
    basis: Basis


class Decision(NamedTuple):
    placement: Placement
    teaching: Teaching | None = None


def first_placement(flagged: bool, arrived: int, now: int, is_forged: bool = False) -> Placement:
    """Return a new message's placement. Mail that we flagged is not fresh: it may have been rescued already."""
    return Placement(filed=flagged, fresh=(is_forged or not flagged) and now - arrived < NEW_FOR)


def decide(placement: Placement, sightings: Sequence[Sighting], now: int, grace: float) -> Decision:
    """Return a message's next placement and any lesson, given all its copies."""
    others = [
        sighting for sighting in sightings if not placement.filing or not _is_same(sighting.place, placement.filing)
    ]
    if len(others) < len(sightings):
        if _is_in(placement.destination, others):
            return Decision(placement)  # copied, but the original has yet to go
        if _kept(others) <= placement.leftovers:  # the move never happened
            placement = Placement(fresh=True, filed=placement.side == "kept")
    placement = placement._replace(filing=None)
    if _in_junk(sightings):
        return _decide_in_junk(placement, sightings, now, grace)
    if _is_in(Role.UNSURE, sightings):
        return Decision(_in_unsure_folder(placement, sightings))
    kept = _kept(sightings)
    if placement.side in SET_APART and kept > placement.leftovers:
        if _kept([sighting for sighting in sightings if not sighting.may_be_trash]) <= placement.leftovers:
            return Decision(placement)
        return Decision(Placement("kept", taught=True), Teaching(HAM, DELIBERATE))
    if placement.side in SET_APART or not kept:
        return Decision(placement._replace(fresh=False, undecided=False, read_since=0, leftovers=kept))
    return _decide_kept(placement, sightings, now, grace)


def settled(placement: Placement, sightings: Sequence[Sighting]) -> Placement:
    """Return a placement that accepts the message where it is, with nothing to teach."""
    if _in_junk(sightings):
        return Placement("junk", taught=True, filed=placement.filed, leftovers=_kept(sightings))
    if _is_in(Role.UNSURE, sightings):
        return Placement("unsure", leftovers=_kept(sightings))
    return Placement("kept", taught=True) if _kept(sightings) else placement


def left_where_it_is(placement: Placement, sightings: Sequence[Sighting]) -> Placement:
    """Return a placement in which copies already taken out are not rescues, once the Trash is known."""
    is_out = placement.side in SET_APART and not _is_in(HOMES[placement.side], sightings)
    return placement._replace(leftovers=max(placement.leftovers, _kept(sightings))) if is_out else placement


def side_for(score: Score, placement: Placement, files_unsure: bool) -> Side:
    """Return the side that a verdict calls for. An unsure one takes mail out of Junk only if it was unsure before."""
    if score.verdict == "spam":
        return "junk"
    if score.verdict == "ham" or score.rule:  # an unsure verdict has a rule if the sender is a correspondent
        return "kept"
    if placement.side == "kept" or (placement.side == "junk" and placement.undecided):
        return "unsure" if files_unsure else "kept"
    return placement.side


def may_move_again(placement: Placement, sightings: Sequence[Sighting]) -> bool:
    """Say whether a second look may move a message: it has one copy, which the user has left alone."""
    copies = [sighting for sighting in sightings if sighting.role != Role.ALL]
    if len(copies) != 1 or copies[0].read or placement.taught or placement.filing:
        return False
    return placement.filed if placement.side == "junk" else placement.undecided


def filing(before: Placement, sightings: Sequence[Sighting], source: Place, side: Side) -> Placement:
    """Return the placement to store before we move a copy to a side. What comes back is never moved again."""
    is_back = side == "kept" or before.side == "junk"
    return Placement(
        side,
        filed=side != "kept",
        unread=side == "junk",
        leftovers=_kept([sighting for sighting in sightings if sighting.place != source]),
        filing=source,
        undecided=before.undecided and not is_back,
    )


def _decide_in_junk(placement: Placement, sightings: Sequence[Sighting], now: int, grace: float) -> Decision:
    kept = _kept(sightings)
    if placement.side in ("kept", "unsure"):
        return Decision(Placement("junk", taught=True, leftovers=kept), Teaching(SPAM, DELIBERATE))
    if placement.side:
        placement = placement._replace(leftovers=min(placement.leftovers, kept))
    elif kept > sum(sighting.role == Role.ALL for sighting in sightings):
        return Decision(placement._replace(fresh=False))  # on both sides, and nothing says which came first
    else:
        placement = placement._replace(side="junk", fresh=False, leftovers=kept)
    if placement.taught:
        return Decision(placement)
    if not placement.filed:
        return Decision(placement._replace(taught=True), Teaching(SPAM, INFERRED))
    read = any(sighting.read for sighting in sightings if sighting.role == Role.JUNK)
    placement = placement._replace(unread=placement.unread or not read)
    return _after_grace(placement, SPAM, read and placement.unread and kept <= placement.leftovers, now, grace)


def _in_unsure_folder(placement: Placement, sightings: Sequence[Sighting]) -> Placement:
    kept, copies = _kept(sightings), [sighting for sighting in sightings if sighting.role == Role.UNSURE]
    if placement.side != "unsure":
        was_delivered = placement.fresh and not placement.side and not copies[0].backlog  # there, by a recipe
        placement = Placement("unsure", filed=was_delivered, undecided=was_delivered, leftovers=kept)
    images = sum(sighting.role == Role.ALL for sighting in sightings)
    return placement._replace(
        leftovers=max(min(placement.leftovers, kept), images),
        undecided=placement.undecided and not any(sighting.read for sighting in sightings),
    )


def _decide_kept(placement: Placement, sightings: Sequence[Sighting], now: int, grace: float) -> Decision:
    roles = {sighting.role for sighting in sightings}
    untouched = roles - {Role.ALL} == {Role.INBOX} and not any(sighting.read for sighting in sightings)
    placement = placement._replace(
        side="kept", fresh=placement.fresh and untouched, undecided=placement.undecided and untouched
    )
    if placement.taught:
        return Decision(placement)
    homes = {Role.INBOX, Role.ARCHIVE} if Role.ASIDE in roles else {Role.INBOX, Role.ARCHIVE, Role.ALL}
    read = [sighting for sighting in sightings if sighting.read and sighting.role in homes]
    return _after_grace(placement, HAM, bool(read), now, 0 if any(sighting.backlog for sighting in read) else grace)


def _after_grace(placement: Placement, label: Label, read: bool, now: int, grace: float) -> Decision:
    since = (placement.read_since or now) if read else 0
    if read and now - since >= grace:
        return Decision(placement._replace(taught=True, read_since=0), Teaching(label, INFERRED))
    return Decision(placement._replace(read_since=since))


def _is_same(place: Place, other: Place) -> bool:
    """Compare places, ignoring the UID that mbsync and OfflineIMAP add to an uploaded file's name."""
    return place[0] == other[0] and place[1].partition(",U=")[0] == other[1].partition(",U=")[0]


def _in_junk(sightings: Sequence[Sighting]) -> bool:
    return _is_in(Role.JUNK, sightings)


def _is_in(role: Role, sightings: Sequence[Sighting]) -> bool:
    return any(sighting.role == role for sighting in sightings)


def _kept(sightings: Sequence[Sighting]) -> int:
    return sum(sighting.role not in (Role.JUNK, Role.UNSURE, Role.ASIDE) for sighting in sightings)

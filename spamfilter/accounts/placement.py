"""Decide what to learn from the folders that a message is in. No I/O, and no clock but the one passed in.

- A message is on one side: in Junk, or kept (in the inbox, an archive or a folder of the user's). Trash is neither.
- A change of side is the user's correction, and sets the label at once. The one exception is our own filing.
- A copy in a folder that may be an unrecognised Trash is not a rescue.
- Otherwise the folder implies a label: Junk at once, the inbox and archives once the message has been read and has
  stayed for the grace period. What the filter put in Junk must likewise be opened there and stay.
- A side teaches once, so what the user then undoes, forgets or prunes does not come back.
- Only mail that has been nowhere but unread in the inbox may be filed, and it is judged once.

A decision depends only on the stored placement and the current copies, so after an interruption it comes out the same.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from spamfilter.accounts.roles import Role
from spamfilter.counts import DELIBERATE, HAM, INFERRED, SPAM, Basis, Label

DAY = 86_400
NEW_FOR = 14 * DAY  # older mail is never filed

Place = tuple[str, str]  # a folder's name, and a key in it


class Sighting(NamedTuple):
    """One copy of a message."""

    place: Place
    role: Role
    read: bool
    backlog: bool = False  # it was there before sync knew the folder
    may_be_trash: bool = False


class Placement(NamedTuple):
    """What is remembered of a message. The names are part of the stored format."""

    side: Literal["", "kept", "junk"] = ""
    taught: bool = False  # on this side
    filed: bool = False  # if it is in Junk, the filter put it there
    fresh: bool = False  # it may yet be judged and filed
    unread: bool = False  # seen unread in Junk; a delivery rule may mark mail read, so only a change counts
    read_since: int = 0
    leftovers: int = 0  # kept copies that stayed behind when it went to Junk
    filing: Place | None = None  # the copy that we set out to move, until it is seen to be gone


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
        if _in_junk(others):
            return Decision(placement)  # copied, but the original has yet to go
        if _kept(others) <= placement.leftovers:
            placement = Placement(fresh=True)  # the move never happened
    placement = placement._replace(filing=None)
    if _in_junk(sightings):
        return _decide_in_junk(placement, sightings, now, grace)
    kept = _kept(sightings)
    if placement.side == "junk" and kept > placement.leftovers:
        if _kept([sighting for sighting in sightings if not sighting.may_be_trash]) <= placement.leftovers:
            return Decision(placement)
        return Decision(Placement("kept", taught=True), Teaching(HAM, DELIBERATE))
    if placement.side == "junk" or not kept:
        return Decision(placement._replace(fresh=False, read_since=0, leftovers=kept))
    return _decide_kept(placement, sightings, now, grace)


def settled(placement: Placement, sightings: Sequence[Sighting]) -> Placement:
    """Return a placement that accepts the message where it is, with nothing to teach."""
    if _in_junk(sightings):
        return Placement("junk", taught=True, filed=placement.filed, leftovers=_kept(sightings))
    return Placement("kept", taught=True) if _kept(sightings) else placement


def left_where_it_is(placement: Placement, sightings: Sequence[Sighting]) -> Placement:
    """Return a placement in which copies already out of Junk are not rescues, once the Trash is known."""
    is_out = placement.side == "junk" and not _in_junk(sightings)
    return placement._replace(leftovers=max(placement.leftovers, _kept(sightings))) if is_out else placement


def filing(sightings: Sequence[Sighting], source: Place) -> Placement:
    """Return the placement to store before a fresh message is moved to Junk."""
    return Placement("junk", filed=True, unread=True, leftovers=_kept(sightings) - 1, filing=source)


def _decide_in_junk(placement: Placement, sightings: Sequence[Sighting], now: int, grace: float) -> Decision:
    kept = _kept(sightings)
    if placement.side == "kept":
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


def _decide_kept(placement: Placement, sightings: Sequence[Sighting], now: int, grace: float) -> Decision:
    roles = {sighting.role for sighting in sightings}
    untouched = roles - {Role.ALL} == {Role.INBOX} and not any(sighting.read for sighting in sightings)
    placement = placement._replace(side="kept", fresh=placement.fresh and untouched)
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
    return any(sighting.role == Role.JUNK for sighting in sightings)


def _kept(sightings: Sequence[Sighting]) -> int:
    return sum(sighting.role not in (Role.JUNK, Role.ASIDE) for sighting in sightings)

"""Treat junk and not-junk tags like drags into Junk and out of it. No I/O.

A program may move a message and leave its old tag on, or tag it and leave it where it is. So where tag and folder
disagree, the one that changed last is believed.

A mail program's own filter sets the same keywords as its user does, when it first sees a message. So a message's first
keyword counts only if it comes later than that could have. A change of keyword always counts.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamfilter.accounts.placement import Placement, Sighting
from spamfilter.accounts.roles import Role

JUNK, NOT_JUNK = "junk", "notjunk"
# IMAP's keywords in lower case. Those without a dollar are Thunderbird's.
KEYWORDS = {"$junk": JUNK, "junk": JUNK} | dict.fromkeys(("$notjunk", "notjunk", "$nonjunk", "nonjunk"), NOT_JUNK)
_HOMES = Role.INBOX, Role.ARCHIVE, Role.ALL
_SET_APART = Role.JUNK, Role.UNSURE


class Tagging(NamedTuple):
    """A message's tag and side when it was last seen. It is stored by position."""

    tag: str = ""
    in_junk: bool | None = None  # None while it has never had a tag
    tag_leads: bool = False


def tag_of(tags: Iterable[str]) -> str:
    """Return the one tag among these, or none if they contradict each other."""
    distinct = set(tags) - {""}
    return distinct.pop() if len(distinct) == 1 else ""


def could_be_automatic(
    placement: Placement, tag: str, sightings: Sequence[Sighting], has_moved: bool, has_filter: bool
) -> bool:
    """Say whether a mail program's filter may have set this first keyword, which is new since the last pass."""
    is_read = any(sighting.read for sighting in sightings)
    if placement.side == "junk":  # filters leave Junk alone, but may have tagged the message on its way there
        return has_moved and not is_read
    if placement.side == "unsure":  # a filter may go through that folder, and call its mail good
        return tag != JUNK or not is_read
    if placement.side == "kept" and tag == JUNK:  # filters take unread mail for new, even if it has just been rescued
        return not is_read and (has_filter or placement.taught)
    if placement.side == "kept":
        return not (placement.taught or placement.read_since)
    return True


def follow(before: Tagging, tag: str, sightings: Sequence[Sighting], side: str, is_automatic: bool) -> Tagging:
    """Return a message's updated tagging. `side` is its placement's, which tells where it was before any tag."""
    if not sightings or (not tag and before.in_junk is None):
        return before
    in_junk = any(sighting.role == Role.JUNK for sighting in sightings)
    if before.in_junk is None and is_automatic:
        return Tagging(tag, in_junk)
    if in_junk != (side == "junk" if before.in_junk is None else before.in_junk):
        return Tagging(tag, in_junk, tag_leads=not in_junk and tag == JUNK != before.tag)
    return Tagging(tag, in_junk, bool(tag) if tag != before.tag else before.tag_leads)


def as_tagged(sightings: Sequence[Sighting], tagging: Tagging) -> list[Sighting]:
    """Return the copies as if they had been moved to where their tag says."""
    if tagging.tag_leads and tagging.tag == JUNK:
        return [each if each.role == Role.ASIDE else each._replace(role=Role.JUNK) for each in sightings]
    if tagging.tag_leads:
        return [each._replace(role=Role.OTHER) if each.role in _SET_APART else each for each in sightings]
    if tagging.tag == JUNK:  # whoever set it, being read in the inbox does not make it ham
        return [each._replace(role=Role.OTHER) if each.read and each.role in _HOMES else each for each in sightings]
    return list(sightings)


def overruled(placement: Placement, before: Tagging, now: Tagging) -> Placement:
    """Return the placement as if the message had lain in Junk, if the user has just reversed a filter's keyword."""
    is_turned = before.tag == JUNK and now.tag == NOT_JUNK and now.tag_leads
    return Placement("junk", filed=True) if is_turned and placement.side == "kept" else placement

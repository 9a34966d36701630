"""Junk and not-junk tags count as moves do. No I/O.

A program may move a message and leave its old tag on, or tag it and leave it where it is. So where tag and folder
disagree, the one that changed last is believed.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamfilter.folders.roles import Role
from spamfilter.folders.rules import Sighting

JUNK, NOT_JUNK = "junk", "notjunk"
# IMAP's keywords in lower case. Those without a dollar are Thunderbird's.
KEYWORDS = {"$junk": JUNK, "junk": JUNK} | dict.fromkeys(("$notjunk", "notjunk", "$nonjunk", "nonjunk"), NOT_JUNK)


class Tagging(NamedTuple):
    """How a message stood when it was last seen. It is stored by position."""

    tag: str = ""
    in_junk: bool | None = None  # None while it has never had a tag
    tag_leads: bool = False


def tag_of(tags: Iterable[str]) -> str:
    """Return the one tag among these, or none if they contradict each other."""
    distinct = set(tags) - {""}
    return distinct.pop() if len(distinct) == 1 else ""


def follow(before: Tagging, tag: str, sightings: Sequence[Sighting], side: str) -> Tagging:
    """`side` is that of the message's record, which tells where it lay before it had any tag."""
    if not sightings or (not tag and before.in_junk is None):
        return before
    in_junk = any(sighting.role == Role.JUNK for sighting in sightings)
    if in_junk != (side == "junk" if before.in_junk is None else before.in_junk):
        return Tagging(tag, in_junk, tag_leads=not in_junk and tag == JUNK != before.tag)
    return Tagging(tag, in_junk, bool(tag) if tag != before.tag else before.tag_leads)


def as_tagged(sightings: Sequence[Sighting], tagging: Tagging) -> list[Sighting]:
    """Return the copies as if they had been moved to where their tag says."""
    if not tagging.tag_leads:
        return list(sightings)
    if tagging.tag == JUNK:
        return [each if each.role == Role.ASIDE else each._replace(role=Role.JUNK) for each in sightings]
    return [each._replace(role=Role.OTHER) if each.role == Role.JUNK else each for each in sightings]

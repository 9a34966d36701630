"""Detect slips: accidental bulk drags into Junk or out of it. No I/O.

A slip is many drags the same way that go against what is known. A watcher may see it in parts, so the drags of the last
hour count with those of this pass, if they were to the same folder and the mail now dragged was already there then.
"""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from spamfilter.accounts.placement import Placement
from spamfilter.counts import Basis, Label

LATELY = 3600  # seconds
MANY = 20
WHOLE_FOLDER = 5  # enough, if Junk or the inbox held nothing else


class Drag(NamedTuple):
    """A recent or held move by the user, with its lesson. It is stored by position."""

    label: Label
    time: int
    folder: str  # the title of its destination
    against: Literal["label", "verdict", ""]  # what it contradicts; lying in Junk counts as a label
    held: bool
    learned: tuple[Label, Basis] | None  # how it was labelled before
    placement: Placement  # its placement before


def slip(new: Mapping[str, Drag], known: Mapping[str, Drag], arrived: int, empties: bool) -> set[str]:
    """Return the drags to hold, new and earlier. The new ones all go one way; `arrived` is their oldest mail's time."""
    if not any(drag.against for drag in new.values()):
        return set()
    ways = {(drag.label, drag.folder) for drag in new.values()}
    since = max(arrived, max(drag.time for drag in new.values()) - LATELY)
    drags = {name: drag for name, drag in known.items() if (drag.label, drag.folder) in ways and drag.time >= since}
    drags.update(new)
    return set(drags) if _are_many(drags.values(), WHOLE_FOLDER if empties and len(ways) == 1 else MANY) else set()


def _are_many(drags: Collection[Drag], many: int) -> bool:
    """Say whether enough drags contradict what is known. Verdicts count only in a majority: some spam looks real."""
    contrary = [drag.against for drag in drags if drag.against]
    return contrary.count("label") >= many or (len(contrary) >= MANY and 2 * len(contrary) > len(drags))

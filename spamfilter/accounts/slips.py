"""Tell a slip in a mail program from ordinary moves into Junk and out of it. No I/O.

A slip is many moves the same way that go against what is known. A watcher may see it in parts, so the moves of the last
hour count with those of this pass, if they were to the same folder and the mail now moved was already there then.
"""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from spamfilter.accounts.placement import Placement
from spamfilter.counts import Basis, Label

LATELY = 3600  # seconds
MANY = 20
WHOLE_FOLDER = 5  # enough, if Junk or the inbox held nothing else


class Drag(NamedTuple):
    """The lesson of a move that is recent or held. It is stored by position."""

    label: Label
    time: int
    folder: str  # the title of the one that it went to
    against: Literal["label", "verdict", ""]  # what it contradicts; lying in Junk counts as a label
    held: bool
    learned: tuple[Label, Basis] | None  # how it was labelled before
    placement: Placement  # and what was remembered of it


def slip(new: Mapping[str, Drag], known: Mapping[str, Drag], arrived: int, empties: bool) -> set[str]:
    """Name the moves to hold, new and earlier. The new ones all go one way; `arrived` is when their oldest came."""
    if not any(drag.against for drag in new.values()):
        return set()
    ways = {(drag.label, drag.folder) for drag in new.values()}
    since = max(arrived, max(drag.time for drag in new.values()) - LATELY)
    drags = {name: drag for name, drag in known.items() if (drag.label, drag.folder) in ways and drag.time >= since}
    drags.update(new)
    return set(drags) if _are_many(drags.values(), WHOLE_FOLDER if empties and len(ways) == 1 else MANY) else set()


def _are_many(drags: Collection[Drag], many: int) -> bool:
    """Say whether enough contradict what is known. A verdict counts only if most do, since a little spam looks real."""
    contrary = [drag.against for drag in drags if drag.against]
    return contrary.count("label") >= many or (len(contrary) >= MANY and 2 * len(contrary) > len(drags))

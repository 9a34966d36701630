"""Take a run back, or bring it back: its labels, its rules, the favour that it gave, and the mail that it moved."""

import json
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from spamfilter.accounts.mover import Move
from spamfilter.accounts.placement import Placement
from spamfilter.actions.moving import Moved, carry_out
from spamfilter.counts import FEW, HAM, SPAM
from spamfilter.display import plural
from spamfilter.engine import Engine
from spamfilter.learning import undoing
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Identified, Run, decoding, move_key, note_key
from spamfilter.store.transaction import Transaction, transact

_PAGE_MOVES = "web/moves/"  # and the id of a run


class Reversal(NamedTuple):
    """What undoing or redoing a run would do, or has done."""

    run: Run
    is_undo: bool
    changes: int  # messages or rules
    spared: int  # those that another run has changed since
    moved: Moved
    only: Collection[str] = ()  # the digests, aliases or patterns that it is confined to, if any

    @property
    def is_resumed(self) -> bool:
        """Whether it only finishes a reversal that was interrupted."""
        return self.run.unfinished and self.run.undone == self.is_undo

    @property
    def is_large(self) -> bool:
        """Whether to ask first."""
        return self.is_undo and self.changes > FEW and not self.run.rules and not self.run.unfinished

    def counted(self, number: int) -> str:
        return plural(number, "rule" if self.run.rules else "message")


def plan(engine: Engine, is_undo: bool, run_id: str | None = None, only: Collection[str] = ()) -> Reversal:
    """Choose the named run, or else the last, and count what reversing it would change and spare."""
    run = (undoing.to_undo if is_undo else undoing.to_redo)(engine.ledger, run_id)
    counts = Counter(undoing.reversible(engine.ledger, run, is_undo, only))
    return Reversal(run, is_undo, counts[True], counts[False], Moved(), only)


def standing(engine: Engine, run: Run) -> set[str]:
    """Return the digests, aliases and patterns for which a run has a step or a move that has not been undone."""
    ledger = engine.ledger
    with decoding(engine.location):
        moves = list(map(Move.from_bytes, ledger.moves(run).values()))
    messages: list[Identified] = [*moves, *(step.message for _, step in ledger.steps(run))]
    names = {name for message in messages for name in (message.digest, message.alias) if name}
    return names | {step.pattern for _, step in ledger.rule_steps(run)}


def reverse(engine: Engine, planned: Reversal, finishing: Callable[[], object] = lambda: None) -> Reversal:
    """Carry out a plan, and return what it came to.

    `finishing` is called before the last commit, after which a repeat would go on to another run.
    """
    ledger, run, is_undo = engine.ledger, planned.run, planned.is_undo
    _adopt_page_moves(ledger)
    undoing.reverse(ledger, run, is_undo, planned.only)
    _reverse_moves(engine, run, is_undo, planned.moved, planned.only)
    spared = sum(1 for _ in undoing.reversible(ledger, run, is_undo, planned.only))
    is_untouched = spared and not undoing.last_step(ledger, run, of_undoing=is_undo)
    finishing()
    undoing.finish(ledger, run, undone=not is_undo if is_untouched else is_undo)
    return planned._replace(changes=planned.changes + planned.spared - spared, spared=spared)


def _reverse_moves(engine: Engine, run: Run, is_undo: bool, moved: Moved, only: Collection[str]) -> None:
    """Take back a run's moves, but not of mail whose lesson was spared, or that a later lesson keeps where it is.

    A move that is spared, or whose account fails, stays in the run so that it can be taken back later.
    """
    with decoding(engine.location):
        stored = {key: Move.from_bytes(data) for key, data in engine.ledger.moves(run, not is_undo).items()}
    if not stored:
        return
    steps = engine.ledger.steps(run, not is_undo)
    spared, pending = {name for _, step in steps for name in (step.message.digest, step.message.alias) if name}, {}
    for (key, move), entry in zip(stored.items(), engine.learned(list(stored.values())), strict=True):
        belongs = entry and entry.time > run.time and entry.label == (HAM if move.to_junk else SPAM)
        if (
            not belongs
            and spared.isdisjoint((move.digest, move.alias))
            and undoing.is_among(only, move.digest, move.alias)
        ):
            pending[key] = move

    def note(key: str, back: Move | None, transaction: Transaction) -> None:
        transaction.records[key] = None
        if back:
            transaction.records[move_key(run.time, transaction.tick(), is_undo)] = back.to_bytes()

    keys = {id(move): key for key, move in pending.items()}  # two moves may be equal
    for move, back in carry_out(engine, list(pending.values()), moved):
        transact(engine.ledger, partial(note, keys[id(move)], back))


def _adopt_page_moves(ledger: Ledger) -> None:
    """Give runs the moves that older releases kept for them in notes of the page's own."""

    def adopt(transaction: Transaction) -> None:
        notes = ledger.notes(_PAGE_MOVES)
        transaction.records.update(dict.fromkeys(map(note_key, notes)))
        for run in (run for run in ledger.runs() if run.undoable):
            with decoding(ledger.store.location):
                for digest, to_junk, folder, placement in json.loads(notes.get(_PAGE_MOVES + run.id, b"[]")):
                    move = Move(digest, "", to_junk, target=folder, placement=Placement(**placement))
                    is_for_redo = to_junk != run.description.startswith("learn --ham")
                    transaction.records[move_key(run.time, transaction.tick(), is_for_redo)] = move.to_bytes()

    if ledger.notes(_PAGE_MOVES):
        transact(ledger, adopt)

"""Teach, make rules and move mail, and take any of that back.

Everything is a run in the store's log. The moves that go with a run are kept as a note beside it, so that they can be
taken back with it after a restart too.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import NamedTuple, TypeVar

from spamfilter.accounts.mover import Move, Mover
from spamfilter.accounts.placement import Placement
from spamfilter.accounts.saved import saved_accounts
from spamfilter.counts import DELIBERATE, HAM, SPAM, Label
from spamfilter.display import plural
from spamfilter.engine import Engine
from spamfilter.errors import SettingsError, SourceError, SpamfilterError, describe
from spamfilter.history.rows import Row
from spamfilter.policy.patterns import ALLOW, parse_pattern
from spamfilter.store.base import SITE
from spamfilter.store.transaction import put_notes

T = TypeVar("T")

_MOVES = "web/moves/"  # and the id of a run
_SAID = {HAM: "not spam", SPAM: "spam"}


class Notice(NamedTuple):
    """What an action did."""

    text: str
    runs: Sequence[tuple[str, str]] = ()  # each a user and the id of a run on their namespace
    is_undone: bool = False
    is_failure: bool = False


def teach(site: Engine, rows: Sequence[Row], label: Label) -> Notice:
    """A lesson goes to the namespace that gave the verdict."""
    runs, found, failures = [], dict[str, Move | None](), list[str]()
    for user, own_rows in _by_user((row.user if row.own_learning else SITE, row) for row in rows).items():
        engine = site.for_user(user)
        entries = [site.history.entry(row, label, engine.ledger) for row in own_rows]
        with engine.learning(f"learn --{label}, in the browser") as learning:
            for row, entry in zip(own_rows, entries, strict=True):
                learning.teach(entry, was_held=row.verdict == "spam")
        moves = _carry(site, [Move(entry.digest, label == SPAM) for entry in entries], failures)
        found |= moves
        if learning.run:
            runs.append((user, learning.run.id))
            _keep_moves(engine, learning.run.id, moves)
    said = f"{'Learned' if runs else 'It had already learned'} {plural(len(rows), 'message')} as {_SAID[label]}."
    opposed = {row.rule for row in rows if row.rule.startswith("block" if label == HAM else "allow")}
    warning = f" The rule “{min(opposed)}” still applies to the sender." if opposed else ""
    return Notice(f"{said} {_moved(found, len({row.digest for row in rows}), failures)}{warning}", runs)


def settle(engine: Engine, digest: str, label: Label) -> Notice:
    """Give a doubted label the user's own word."""
    if not (entry := engine.ledger.entries([digest]).get(digest)):
        raise SourceError("that message is no longer in the store")
    with engine.learning(f"learn --{label}, in the browser") as learning:
        learning.teach(entry._replace(label=label, basis=DELIBERATE))
    runs = [(engine.ledger.store.user, learning.run.id)] if learning.run else []
    return Notice(f"Learned 1 message as {_SAID[label]}. It was not moved.", runs)


def rule_senders(site: Engine, rows: Sequence[Row], action: str) -> Notice:
    """A rule is made for the user whose mail it was."""
    patterns, unusable = [], 0
    for row in rows:
        try:
            if row.address.startswith("@"):  # it would stand for the whole domain
                raise SettingsError
            patterns.append((row.user, parse_pattern(row.address)))
        except SettingsError:
            unusable += 1
    left_out = f" {plural(unusable, 'message')} had no single address to make a rule of." if unusable else ""
    if not patterns:
        return Notice(f"No rule was made.{left_out}", is_failure=True)
    notice = set_rules(site, patterns, action)
    has_failed = action == ALLOW and any("dmarc=fail" in site.history.detail(row).authentication for row in rows)
    forged = " Mail that fails DMARC, as this did, is not allowed by it." * has_failed
    return notice._replace(text=f"{notice.text} No mail was moved.{left_out}{forged}")


def set_rules(site: Engine, patterns: Sequence[tuple[str, str]], action: str | None) -> Notice:
    """Take users and patterns. With no action, remove their rules."""
    runs, by_user = [], _by_user(patterns)
    for user, own in by_user.items():
        description = " ".join(["rules", action or "remove", *dict.fromkeys(own)])
        if run := site.for_user(user).upkeep.change_rules(dict.fromkeys(own, action), description):
            runs.append((user, run.id))
    distinct = {pattern for _, pattern in patterns}
    senders = min(distinct) if len(distinct) == 1 else plural(len(distinct), "sender")
    whose = f" for {', '.join(sorted(by_user))}" if SITE not in by_user else ""
    if not action:
        return Notice(f"Removed the rule about {senders}{whose}.", runs)
    return Notice(f"Mail from {senders}{whose} is {'now' if runs else 'already'} {action}ed.", runs)


def reverse(site: Engine, runs: Sequence[tuple[str, str]], undo: bool) -> Notice:
    """Undo runs, or redo them, with their moves."""
    spared, wanted, found, failures = 0, 0, dict[str, Move | None](), list[str]()
    for user, run_id in runs:
        engine = site.for_user(user)
        upkeep = engine.upkeep
        left = upkeep.undo(upkeep.to_undo(run_id)) if undo else upkeep.redo(upkeep.to_redo(run_id))
        spared += left
        if (errands := _kept_moves(engine, run_id)) and not left:
            moves = _carry(site, errands, failures)
            _keep_moves(engine, run_id, moves)
            wanted, found = wanted + len(errands), found | moves
    text = "Undone." if undo else "Redone."
    if spared:
        text = f"{plural(spared, 'change')} stayed, because of a later one; take that back first. No mail was moved."
    return Notice(f"{text} {_moved(found, wanted, failures) if wanted else ''}".strip(), runs, is_undone=undo)


def _by_user(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    grouped = defaultdict(list)
    for user, item in pairs:
        grouped[user].append(item)
    return grouped


def _carry(site: Engine, errands: list[Move], failures: list[str]) -> dict[str, Move | None]:
    done: dict[str, Move | None] = {}
    for name, account in saved_accounts().items():
        try:
            with closing(Engine(site.settings, account.user)) as engine:
                Mover(engine, account, failures.append).run(errands, done)
        except (SpamfilterError, OSError) as error:
            failures.append(f"{name}: {describe(error)}"[:300])
    return done


def _moved(found: dict[str, Move | None], wanted: int, failures: list[str]) -> str:
    moves, missing = [back for back in found.values() if back], wanted - len(found)
    said = []
    if moves:
        said.append(f"Moved {_them(len(moves), wanted)} {'out of' if moves[0].to_junk else 'into'} Junk.")
    elif found:
        said.append("There was no need to move anything.")
    if missing > 0:
        reason = "no saved account has it" if saved_accounts() else "no account is saved"
        said.append(f"Did not move {_them(missing, wanted)}: {failures[0] if failures else reason}.")
    return " ".join(said)


def _them(number: int, wanted: int) -> str:
    return "it" if wanted == 1 else "them" if number == wanted else f"{number} of them"


def _keep_moves(engine: Engine, run_id: str, moves: dict[str, Move | None]) -> None:
    logged = {_MOVES + run.id for run in engine.upkeep.runs()}
    notes: dict[str, bytes | None] = dict.fromkeys(engine.ledger.notes(_MOVES).keys() - logged)
    if errands := [[*back[:-1], back.placement._asdict()] for back in moves.values() if back and back.placement]:
        notes[_MOVES + run_id] = json.dumps(errands).encode()
    if notes:
        put_notes(engine.ledger, notes)


def _kept_moves(engine: Engine, run_id: str) -> list[Move]:
    errands = json.loads(engine.ledger.notes(_MOVES + run_id).get(_MOVES + run_id, b"[]"))
    return [Move(digest, to_junk, folder, Placement(**placement)) for digest, to_junk, folder, placement in errands]

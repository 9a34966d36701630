"""Teach messages, or forget them. A lesson also gives or ends its sender's favour, and a correction moves the mail."""

from collections.abc import Iterable, Sequence

from spamfilter.accounts.mover import Move
from spamfilter.actions.identify import lesson_of
from spamfilter.actions.moving import Moved, carry_out
from spamfilter.actions.senders import RulesInForce
from spamfilter.counts import DELIBERATE, HAM, SPAM, UNLABELLED, Label
from spamfilter.display import in_own_script, plural
from spamfilter.engine import Engine
from spamfilter.errors import SourceError
from spamfilter.history.rows import Row
from spamfilter.learning.refit import refit
from spamfilter.learning.run import Learning
from spamfilter.policy.patterns import ALLOW, BLOCK
from spamfilter.store.records import Entry, Identity


def teach(
    engine: Engine,
    lessons: Iterable[Entry | Identity],
    description: str,
    moved: Moved | None = None,
    owners: Sequence[str] = (),
    refit_after: bool = True,
) -> Learning:
    """Learn entries, and forget messages that are only named, as one run, and return that.

    Given `moved`, it is a correction: every copy in a saved account goes into Junk or out of it, and `moved` then says
    what became of them. `owners` says whose mail each is, if not the engine's user's. A whole mailbox is not moved,
    nor is mail that comes from a mail program, which has the message open and moves it itself.
    """
    learning, entries, is_teaching = Learning(engine, description, refit_after), [], False
    try:
        with learning:
            for lesson in lessons:
                if isinstance(lesson, Entry):
                    learning.teach(lesson)
                    is_teaching = True
                    entries += [lesson] if moved else []
                else:
                    learning.forget(lesson)
    except SourceError as error:
        learned = plural(learning.outcome.new + learning.outcome.relabelled, "message")
        raise SourceError(str(error) + f"; learned {learned} before that" * is_teaching) from error
    if moved:
        move_copies(engine, learning, entries, moved, owners)
    return learning


def correct_rows(engine: Engine, rows: Sequence[Row], label: Label, description: str, moved: Moved | None) -> Learning:
    """Teach messages of the history."""
    lessons = [lesson_of(engine, row, label) for row in rows]
    return teach(engine, lessons, description, moved, [row.user for row in rows])


def settle(engine: Engine, digest: str, label: Label, description: str, moved: Moved) -> Learning:
    """Teach a message that the ledger has, such as one whose label is doubted."""
    if not (entry := engine.ledger.entries([digest]).get(digest)):
        raise SourceError("that message is no longer in the store")
    return teach(engine, [entry._replace(label=label, basis=DELIBERATE)], description, moved)


def move_copies(
    engine: Engine, learning: Learning, lessons: Sequence[Entry], moved: Moved, owners: Sequence[str] = ()
) -> None:
    """Move the copies of messages to where their labels say, and keep the moves in the run that taught them."""
    moves = [
        Move(lesson.digest, lesson.alias, lesson.label == SPAM, owner=owner)
        for lesson, owner in zip(lessons, owners or [engine.user] * len(lessons), strict=True)
        if lesson.label != UNLABELLED
    ]
    for _, back in carry_out(engine, moves, moved):
        if back:
            learning.note_move(back.to_bytes())


def opposing_rules(engine: Engine, rows: Sequence[Row], label: Label) -> list[str]:
    """List the rules that will give these senders' mail the other verdict. No lesson overrides a rule."""
    rules, opposite = filter(None, map(RulesInForce(engine).deciding, rows)), BLOCK if label == HAM else ALLOW
    return sorted({f"{rule.action} {in_own_script(rule.pattern)}" for rule in rules if rule.action == opposite})


def unlabelled(engine: Engine) -> list[Identity]:
    """List the messages that were learned with no label."""
    return list(map(Identity, engine.ledger.by_age(UNLABELLED, 1 << 31)))


def catch_up(engine: Engine) -> None:
    """Refit after lessons that were taught without `refit_after`."""
    refit(engine.ledger)

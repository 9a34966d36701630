"""What `status`, `stats`, `log`, `doctor` and the page show of a store. Verdicts and mistakes have one count."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from spamfilter.actions.identify import with_lessons
from spamfilter.counts import Language, Totals
from spamfilter.engine import Engine
from spamfilter.errors import StoreError
from spamfilter.history.history import Query
from spamfilter.history.rows import MICROS_PER_DAY, now
from spamfilter.history.stats import Labelled, Period, count_periods
from spamfilter.learning.undoing import last_step
from spamfilter.reasons import languages_to_show
from spamfilter.store.base import SITE
from spamfilter.store.records import RuleStep, Run, Step, run_key

LATELY_DAYS = 30


class Lately(NamedTuple):
    """The lessons and mistakes of the last days. The names are those of `status --format json`."""

    since: int  # the time of the first lesson, or 0
    learned: int
    relabelled: int
    false_alarms: int
    misses: int


class Logged(NamedTuple):
    """A run, as the log shows it."""

    run: Run
    state: str  # "undone", "partly undone", "partly redone", or empty if it stands
    moved: int  # copies
    steps: list[Step]  # the last few
    rule_steps: list[RuleStep]


def verdicts(engine: Engine, user: str | None, days: int) -> Iterator[Labelled]:
    """Yield the rows of the last days, of one user's mail or of all, each with its lesson."""
    return with_lessons(engine, engine.history.search(Query(user=user, since=max(now() - days * MICROS_PER_DAY, 1))))


def weeks(engine: Engine, user: str | None, most: int) -> tuple[list[Period], dict[str, list[Period]]]:
    """Count verdicts and mistakes week by week, for all of that mail and for each user's."""
    return count_periods(verdicts(engine, user, 7 * most), most, 7)


def lately(engine: Engine) -> Lately:
    """Count mistakes as `weeks` does. Only with no verdicts on record does the log's count of them stand in."""
    runs = [run for run in engine.ledger.runs() if run.time > now() - LATELY_DAYS * MICROS_PER_DAY and not run.undone]
    mistakes = sum(run.false_alarms for run in runs), sum(run.misses for run in runs)
    with suppress(StoreError):
        (month,), _ = count_periods(verdicts(engine, engine.user or None, LATELY_DAYS), 1, LATELY_DAYS)
        mistakes = (month.rescued, month.missed) if month.messages else mistakes
    learned, relabelled = sum(run.new + run.relabelled for run in runs), sum(run.relabelled for run in runs)
    return Lately(runs[-1].time if runs else 0, learned, relabelled, *mistakes)


def last_learned(engine: Engine, by_anyone: bool = False) -> int:
    """Return when the engine's user, or anyone, last changed a label; 0 if never."""
    names = engine.site.users() if by_anyone else [engine.user]
    return max((engine.ledger_of(user).state().revision for user in names), default=0)


def users(engine: Engine) -> list[str]:
    """List the users who have a namespace of their own."""
    return [user for user in engine.site.users() if user != SITE]


def languages(engine: Engine) -> list[Language]:
    return languages_to_show(engine.count_source.state())


def taught(engine: Engine) -> dict[str, Totals]:
    """Return what the site and each user have taught, leaving out those who have taught nothing."""
    totals = {user: engine.ledger_of(user).state().totals for user in engine.site.users()}
    return {user: each for user, each in totals.items() if each.ham or each.spam}


def shared_log(
    engine: Engine, users: Sequence[str], first: int, count: int, most_steps: int
) -> tuple[list[tuple[str, Logged]], int]:
    """List some of the runs of several namespaces, counting from the newest, and count them all.

    Each comes with its user, and its steps include those that have been undone.
    """
    keys = [(key, user) for user in users for key in engine.site.for_user(user).keys(run_key(), 1 << 31)]
    listed = []
    for key, user in sorted(keys, reverse=True)[first:][:count]:
        own = engine.for_user(user)
        if run := own.ledger.run(int(key.removeprefix(run_key()))):
            each, steps, rule_steps = logged(own, run, most_steps), own.ledger.steps, own.ledger.rule_steps
            each.steps.extend(
                Step(new, old) for _, (old, new) in islice(steps(run, True), most_steps - len(each.steps))
            )
            undone = islice(rule_steps(run, True), most_steps - len(each.rule_steps))
            each.rule_steps.extend(RuleStep(pattern, new, old) for _, (pattern, old, new) in undone)
            listed.append((user, each))
    return listed, len(keys)


def log(engine: Engine, first: int, count: int, most_steps: int) -> list[Logged]:
    """List some of the runs that are remembered, counting from the newest."""
    return [logged(engine, run, most_steps) for run in engine.ledger.runs()[first:][:count]]


def logged(engine: Engine, run: Run, most_steps: int) -> Logged:
    """Describe a run. Its state goes by which of its steps stand, since a reversal may have spared some."""
    ledger, most = engine.ledger, min(most_steps, 1 << 31)
    stands, is_undone = (last_step(ledger, run, of_undoing) for of_undoing in (False, True))
    if run.unfinished or (stands and is_undone):
        state = "partly undone" if run.undone else "partly redone"
    else:
        state = "undone" if is_undone or (run.undone and not stands) else ""
    steps = [step for _, step in islice(ledger.steps(run), most)]
    rule_steps = [step for _, step in islice(ledger.rule_steps(run), most)]
    return Logged(run, state, len(ledger.moves(run)) + len(ledger.moves(run, of_undoing=True)), steps, rule_steps)

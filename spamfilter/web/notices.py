"""Call the action that a form asks for, and word its result as a notice."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from spamfilter.actions import correct, senders, undo
from spamfilter.actions.moving import Moved
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.display import plural
from spamfilter.engine import Engine
from spamfilter.errors import SettingsError
from spamfilter.history.rows import Row
from spamfilter.policy.patterns import ALLOW, parse_pattern
from spamfilter.store.base import SITE

T = TypeVar("T")

_SAID = {HAM: "not spam", SPAM: "spam"}


class Notice(NamedTuple):
    """What an action did."""

    text: str
    runs: Sequence[tuple[str, str]] = ()  # each a user and the id of one of their runs
    is_undone: bool = False
    is_failure: bool = False
    is_question: bool = False  # nothing has been done yet


def teach(site: Engine, rows: Sequence[Row], label: Label) -> Notice:
    """Correct messages. Each lesson goes to the namespace that gave the verdict."""
    runs, moved, is_new = [], Moved(), False
    for user, own in _by_user((row.user if row.own_learning else SITE, row) for row in rows).items():
        taught = correct.correct_rows(site.for_user(user), own, label, f"learn --{label}, in the browser", moved)
        runs += [(user, taught.run.id)] if taught.run else []
        is_new |= bool(taught.outcome.new or taught.outcome.relabelled)
    said = f"{'Learned' if is_new else 'It had already learned'} {plural(len(rows), 'message')} as {_SAID[label]}."
    warning = "".join(
        f" The rule “{rule}” still applies to the sender." for rule in correct.opposing_rules(rows, label)[:1]
    )
    return Notice(f"{said} {moved}{warning}", runs)


def settle(engine: Engine, digest: str, label: Label) -> Notice:
    """Give a doubted label the user's own word."""
    run = correct.settle(engine, digest, label, f"learn --{label}, in the browser", moved := Moved()).run
    return Notice(f"Learned 1 message as {_SAID[label]}. {moved}", [(engine.user, run.id)] if run else [])


def rule_senders(site: Engine, rows: Sequence[Row], action: str) -> Notice:
    """Allow or block the senders of messages, for the user whose mail each was."""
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
    """Give each user's pattern an action, or with none remove its rule."""
    runs, by_user = [], _by_user(patterns)
    for user, own in by_user.items():
        description = " ".join(["rules", action or "remove", *dict.fromkeys(own)])
        if run := senders.change_rules(site.for_user(user), dict.fromkeys(own, action), description):
            runs.append((user, run.id))
    distinct = {pattern for _, pattern in patterns}
    whom = min(distinct) if len(distinct) == 1 else plural(len(distinct), "sender")
    whose = f" for {', '.join(sorted(by_user))}" if SITE not in by_user else ""
    if not action:
        return Notice(f"Removed the rule about {whom}{whose}.", runs)
    return Notice(f"Mail from {whom}{whose} is {'now' if runs else 'already'} {action}ed.", runs)


def reverse(site: Engine, runs: Sequence[tuple[str, str]], is_undo: bool, is_sure: bool) -> Notice:
    """Undo runs, or redo them. Unless the user `is_sure`, ask before undoing a large one."""
    engines = [site.for_user(user) for user, _ in runs]
    plans = [undo.plan(engine, is_undo, run_id) for engine, (_, run_id) in zip(engines, runs, strict=True)]
    asks = not is_sure and any(plan.is_large for plan in plans)
    done = plans if asks else list(map(undo.reverse, engines, plans))
    changes, spared = sum(each.changes for each in done), sum(each.spared for each in done)
    counted, verb = done[0].counted, "Undone" if is_undo else "Redone"
    if asks:
        stay = f" {counted(spared)} that later runs changed will stay." * bool(spared)
        return Notice(f"Undo the changes to {counted(changes)}?{stay}", runs, is_question=True)
    text = f"{verb} for {counted(changes)}." if changes else f"Nothing was {verb.lower()}."
    text = (
        f"{text} Left {counted(spared)} alone because of other runs; take those back first." if spared else f"{verb}."
    )
    text = " ".join([text, *(str(each.moved) for each in done)]).strip()
    is_untouched = spared and not changes
    return Notice(text, () if is_untouched else runs, is_undo, any(each.moved.failures for each in done))


def _by_user(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    grouped = defaultdict(list)
    for user, item in pairs:
        grouped[user].append(item)
    return grouped

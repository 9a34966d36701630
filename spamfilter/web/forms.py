"""What the page's forms post. Each calls an action, and goes back to its page with the result as a notice."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import NamedTuple, TypeVar

from flask import Blueprint, abort, redirect, request, session
from werkzeug import Response

from spamfilter.actions import correct, senders, undo
from spamfilter.actions.moving import Moved
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.display import plural
from spamfilter.errors import SettingsError, SourceError, SpamfilterError
from spamfilter.history.rows import Row
from spamfilter.policy.patterns import ALLOW, BLOCK, parse_pattern
from spamfilter.store.base import SITE
from spamfilter.web.context import chosen_user, engine

forms = Blueprint("forms", __name__)
_LABELS: dict[str, Label] = {"ham": HAM, "spam": SPAM}
_LONGEST_NOTICE = 900  # it travels in a cookie
_SAID = {HAM: "not spam", SPAM: "spam"}

T = TypeVar("T")


class Notice(NamedTuple):
    """What an action did."""

    text: str
    runs: Sequence[tuple[str, str]] = ()  # each a user and the id of one of their runs
    is_undone: bool = False
    is_failure: bool = False
    is_question: bool = False  # nothing has been done yet


def _form(path: str) -> Callable[[Callable[[], Notice]], Callable[[], Response]]:
    def register(act: Callable[[], Notice]) -> Callable[[], Response]:
        @wraps(act)
        def answer() -> Response:
            try:
                notice = act()
            except SpamfilterError as error:
                notice = Notice(f"That did not work: {error}.", is_failure=True)
            session["notice"] = time.time(), notice._replace(text=notice.text[:_LONGEST_NOTICE])._asdict()
            back = request.form.get("back", "")
            return redirect(back if re.fullmatch(r"/(?![/\\])[!-~]*", back) else "/", 303)

        forms.add_url_rule(path, view_func=answer, methods=["POST"])
        return answer

    return register


@_form("/act")
def act() -> Notice:
    """Act on the row that the button names, or else on the selection."""
    verb, _, own = request.form.get("do", "").partition(":")
    rows = [engine().history.row(name) for name in ([own] if own else request.form.getlist("id"))]
    if not rows:
        return Notice("Nothing was selected. Tick some messages first.", is_failure=True)
    if len(found := list(filter(None, rows))) < len(rows):
        raise SourceError("a message has left the history, so nothing was changed")
    if verb in _LABELS:
        return _teach(found, _LABELS[verb])
    return _rule_senders(found, verb) if verb in (ALLOW, BLOCK) else abort(400)


@_form("/rule")
def rule() -> Notice:
    if pattern := request.form.get("remove"):
        return _set_rules([(chosen_user(), pattern)], None)
    if (action := request.form.get("do")) not in (ALLOW, BLOCK):
        abort(400)
    return _set_rules([(chosen_user(), parse_pattern(request.form.get("pattern", "")))], action)


@_form("/settle")
def settle() -> Notice:
    """Give a doubted label the user's own word."""
    verb, _, digest = request.form.get("do", "").partition(":")
    label, own, moved = _LABELS.get(verb) or abort(400), engine().for_user(chosen_user()), Moved()
    run = correct.settle(own, digest, label, f"learn --{label}, in the browser", moved).run
    return Notice(f"Learned 1 message as {_SAID[label]}. {moved}", [(own.user, run.id)] if run else [])


@_form("/reverse")
def reverse() -> Notice:
    """Undo runs, or redo them. Ask before undoing a large one."""
    try:
        runs = [(str(user), str(run)) for user, run in json.loads(request.form.get("runs", ""))] or abort(400)
    except (ValueError, TypeError):
        abort(400)
    is_undo, engines = request.form.get("do") == "undo", [engine().for_user(user) for user, _ in runs]
    plans = [undo.plan(own, is_undo, run_id) for own, (_, run_id) in zip(engines, runs, strict=True)]
    asks = "sure" not in request.form and any(plan.is_large for plan in plans)
    done = plans if asks else list(map(undo.reverse, engines, plans))
    changes, spared = sum(each.changes for each in done), sum(each.spared for each in done)
    counted, verb = done[0].counted, "Undone" if is_undo else "Redone"
    if asks:
        stay = f" {counted(spared)} that later runs changed will stay." * bool(spared)
        return Notice(f"Undo the changes to {counted(changes)}?{stay}", runs, is_question=True)
    text = f"{verb}."
    if spared:
        some = f"{verb} for {counted(changes)}." if changes else f"Nothing was {verb.lower()}."
        text = f"{some} Left {counted(spared)} alone because of other runs; take those back first."
    text = " ".join([text, *(str(each.moved) for each in done)]).strip()
    is_untouched = spared and not changes
    return Notice(text, () if is_untouched else runs, is_undo, any(each.moved.failures for each in done))


def _teach(rows: Sequence[Row], label: Label) -> Notice:
    """Correct messages. Each lesson goes to the namespace that gave the verdict."""
    runs, moved, is_new = [], Moved(), False
    for user, own in _by_user((row.user if row.own_learning else SITE, row) for row in rows).items():
        taught = correct.correct_rows(engine().for_user(user), own, label, f"learn --{label}, in the browser", moved)
        if run := taught.run:
            runs.append((user, run.id))
        is_new |= bool(taught.outcome.new or taught.outcome.relabelled)
    said = f"{'Learned' if is_new else 'It had already learned'} {plural(len(rows), 'message')} as {_SAID[label]}."
    opposing = correct.opposing_rules(rows, label)
    warning = f" The rule “{opposing[0]}” still applies to the sender." if opposing else ""
    return Notice(f"{said} {moved}{warning}", runs)


def _rule_senders(rows: Sequence[Row], action: str) -> Notice:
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
    notice = _set_rules(patterns, action)
    has_failed = action == ALLOW and any("dmarc=fail" in engine().history.detail(row).authentication for row in rows)
    forged = " Mail that fails DMARC, as this did, is not allowed by it." * has_failed
    return notice._replace(text=f"{notice.text} No mail was moved.{left_out}{forged}")


def _set_rules(patterns: Sequence[tuple[str, str]], action: str | None) -> Notice:
    """Give each user's pattern an action, or with none remove its rule."""
    runs, by_user = [], _by_user(patterns)
    for user, own in by_user.items():
        description = " ".join(["rules", action or "remove", *dict.fromkeys(own)])
        if run := senders.change_rules(engine().for_user(user), dict.fromkeys(own, action), description):
            runs.append((user, run.id))
    distinct = {pattern for _, pattern in patterns}
    whom = min(distinct) if len(distinct) == 1 else plural(len(distinct), "sender")
    whose = f" for {', '.join(sorted(by_user))}" if SITE not in by_user else ""
    if not action:
        return Notice(f"Removed the rule about {whom}{whose}.", runs)
    return Notice(f"Mail from {whom}{whose} is {'now' if runs else 'already'} {action}ed.", runs)


def _by_user(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    grouped = defaultdict(list)
    for user, item in pairs:
        grouped[user].append(item)
    return grouped

"""What the page's forms post. Each calls an action, and goes back to its place with the result as a notice."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import TypeVar

from flask import Blueprint, abort, redirect, request
from werkzeug import Response

from spamfilter.actions import correct, senders, undo
from spamfilter.actions.identify import namespace_of, with_lessons
from spamfilter.actions.moving import Moved
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.display import in_own_script, plural
from spamfilter.errors import SettingsError, SourceError, SpamfilterError
from spamfilter.history.rows import Row
from spamfilter.policy.patterns import ALLOW, BLOCK, parse_pattern
from spamfilter.policy.typed import cautions, parse_senders
from spamfilter.store.base import SITE
from spamfilter.store.records import Run, shared_name
from spamfilter.web.context import chosen_user, engine, site
from spamfilter.web.notices import Change, Notice
from spamfilter.web.texts import quoted

forms = Blueprint("forms", __name__)
_LABELS: dict[str, Label] = {"ham": HAM, "spam": SPAM}
_SAID = {HAM: "real mail", SPAM: "spam"}
_MOST_NAMED = 3  # senders in a notice

T = TypeVar("T")


def _form(path: str) -> Callable[[Callable[[], Notice]], Callable[[], Response]]:
    """Register an action. A form that is posted twice from one showing of a screen acts once, and answers twice."""

    def register(act: Callable[[], Notice]) -> Callable[[], Response]:
        @wraps(act)
        def answer() -> Response:
            memory, posted = site().memory, (request.full_path, request.form.to_dict(flat=False))
            back, place = request.form.get("back", ""), request.args.get("place") or request.form.get("id")
            with memory.lock:
                if posted != memory.last[0]:
                    try:
                        memory.last = posted, act()._replace(place=place)
                    except SpamfilterError as error:
                        memory.last = None, Notice(f"That did not work: {error}.", is_failure=True)
            memory.announce()
            back += f"#{place}" * bool(place)
            return redirect(back if re.fullmatch(r"/(?![/\\])[!-~]*", back) else "/", 303)

        forms.add_url_rule(path, view_func=answer, methods=["POST"])
        return answer

    return register


@_form("/act")
def act() -> Notice:
    """Act on the row that the button is in, or else on the selection."""
    verb, own, ticked = request.form.get("do", ""), request.args.get("place"), request.form.getlist("id")
    rows = [engine().history.row(name) for name in ([own] if own else ticked)]
    if not rows:
        return Notice("Nothing was selected. Tick some messages first.", is_failure=True)
    if len(found := list(filter(None, rows))) < len(rows):
        raise SourceError("a message has left the history, so nothing was changed")
    if verb not in (*_LABELS, ALLOW, BLOCK):
        abort(400)
    notice = _teach(found, _LABELS[verb]) if verb in _LABELS else _rule_senders(found, verb)
    return notice._replace(ticked=ticked if own else ())


@_form("/rule")
def rule() -> Notice:
    if pattern := request.form.get("remove"):
        return _set_rules({chosen_user(): [pattern]}, None)[0]
    action, typed = request.form.get("do"), request.form.get("pattern", "")
    if action not in (ALLOW, BLOCK):
        return Notice("Choose Allow or Block.", is_failure=True, typed=typed)
    try:
        patterns = parse_senders(typed, action)
        notice = _set_rules({chosen_user(): patterns}, action)[0]
    except SpamfilterError as error:
        return Notice(f"No rule was made: {error}.", is_failure=True, typed=typed)
    warnings = [f"But {caution}." for caution in cautions(patterns)[:_MOST_NAMED]]
    return notice._replace(text=" ".join([notice.text, *warnings]), is_failure=bool(warnings))


@_form("/settle")
def settle() -> Notice:
    """Give a doubted label the user's own word."""
    label, owner = _LABELS.get(request.form.get("do", "")) or abort(400), request.args.get("owner", "")
    title, moved = quoted(request.args.get("subject", "")), Moved()
    description = f"learn --{label}, in the browser"
    run = correct.settle(engine().for_user(owner), request.args.get("digest", ""), label, description, moved).run
    changes = [Change(owner, run.id, title=title)] if run else []
    text = f"Learned {title} as {_SAID[label]}{_for_whom([owner])}. {moved}"
    return Notice(text, changes, is_failure=bool(moved.failures))


@_form("/reverse")
def reverse() -> Notice:
    """Undo changes, or redo them. Ask before undoing a large one."""
    try:
        named = json.loads(request.form.get("changes", ""))
        changes = [Change(str(user), str(run), list(map(str, only)), str(title)) for user, run, only, title in named]
    except (ValueError, TypeError):
        abort(400)
    is_undo = request.args.get("do") == "undo"
    engines = [engine().for_user(each.user) for each in changes or abort(400)]
    plans = [undo.plan(own, is_undo, each.run_id, each.only) for own, each in zip(engines, changes, strict=True)]
    asks = "sure" not in request.args and any(plan.is_large for plan in plans)
    done = plans if asks else list(map(undo.reverse, engines, plans))
    count, spared = sum(each.changes for each in done), sum(each.spared for each in done)
    counted, verb = done[0].counted, "Undone" if is_undo else "Redone"
    if asks:
        stay = f" {counted(spared)} that later runs changed will stay." * bool(spared)
        return Notice(f"Undo the changes to {counted(count)}?{stay}", changes, is_question=True)
    text = f"{verb} for {changes[0].title or counted(count)}." if count or changes[0].title else f"{verb}."
    if spared:
        text = text if count else f"Nothing was {verb.lower()}."
        text += f" Left {counted(spared)} alone because of other runs; take those back first."
    text = " ".join([text, *(str(each.moved) for each in done)]).strip()
    site().memory.unmoved.pop(request.args.get("place", ""), None)
    is_failure, ticked = any(each.moved.failures for each in done), request.form.getlist("id")
    return Notice(text, () if spared and not count else changes, is_undo, is_failure, ticked=ticked)


def _teach(rows: Sequence[Row], label: Label) -> Notice:
    """Correct messages."""
    changes, moved, is_new, memory = [], Moved(), False, site().memory
    title = quoted(rows[0].subject) if len(rows) == 1 else ""
    by_user = _grouped((namespace_of(engine(), row), row) for row in rows)
    for user, own in by_user.items():
        others = sorted({row.user for row in own} - {user, SITE})
        description = f"learn --{label}, in the browser" + f", on mail for {', '.join(others)}" * bool(others)
        taught = correct.correct_rows(engine().for_user(user), own, label, description, moved)
        is_new |= bool(taught.outcome.new or taught.outcome.relabelled)
        if run := taught.run:
            changes.append(Change(user, run.id, title=title))
            for row, lesson in with_lessons(engine(), own):
                names = row.digest, row.alias, (lesson or row).digest
                memory.note(row, run, Change(user, run.id, names, quoted(row.subject)))
    for row in rows:
        memory.unmoved[row.id] = "" if shared_name(row) in moved.moved else "".join(moved.failures[:1])
    whom = _for_whom(by_user, is_shared=any(row.user for row in rows))
    said = f"{'Learned' if is_new else 'Already learned'} {title or plural(len(rows), 'message')} as {_SAID[label]}"
    opposing = correct.opposing_rules(engine(), rows, label)
    warning = f" But the rule “{opposing[0]}” decides the sender's next mail." if opposing else ""
    changes = changes or list(memory.undoable(engine(), rows).values())[: len(rows) == 1]
    return Notice(f"{said}{whom}. {moved}{warning}", changes, is_failure=bool(moved.failures or opposing))


def _rule_senders(rows: Sequence[Row], action: str) -> Notice:
    """Allow or block the senders of messages, for the user whose mail each was."""
    patterns = {row: pattern for row in rows if (pattern := _pattern_of(row))}
    unusable = len(rows) - len(patterns)
    left_out = f" {plural(unusable, 'message')} had no single address to make a rule of." if unusable else ""
    if not patterns:
        return Notice(f"No rule was made.{left_out}", is_failure=True)
    notice, runs = _set_rules(_grouped((row.user, pattern) for row, pattern in patterns.items()), action)
    for row, pattern in patterns.items():
        if run := runs.get(row.user):
            site().memory.note(row, run, Change(row.user, run.id, [pattern], in_own_script(pattern)))
    warning = _rule_warning(patterns, action)
    return notice._replace(text=f"{notice.text} No mail was moved.{left_out}{warning}", is_failure=bool(warning))


def _rule_warning(patterns: dict[Row, str], action: str) -> str:
    """Warn of a rule that may not do what was meant, since spam often forges the address of someone who is known."""
    for row, pattern in patterns.items():
        detail = engine().history.detail(row)
        if action == ALLOW and "dmarc=fail" in detail.authentication:
            return " Mail that fails DMARC, as this did, is not allowed by it."
        if action == BLOCK and (real := detail.reasons.sender[0]):
            return f" But it has learned {plural(real, 'real mail')} from {in_own_script(pattern)}; more would be held."
    return ""


def _pattern_of(row: Row) -> str:
    try:
        return "" if row.address.startswith("@") else parse_pattern(row.address)  # which would be the whole domain
    except SettingsError:
        return ""


def _set_rules(by_user: dict[str, list[str]], action: str | None) -> tuple[Notice, dict[str, Run]]:
    """Give each user's patterns an action, or with none remove their rules. Also return each user's run."""
    runs = {}
    for user, own in by_user.items():
        description = " ".join(["rules", action or "remove", *dict.fromkeys(own)])
        if run := senders.change_rules(engine().for_user(user), dict.fromkeys(own, action), description):
            runs[user] = run
    distinct = list(dict.fromkeys(in_own_script(pattern) for own in by_user.values() for pattern in own))
    named = ", ".join(distinct) if len(distinct) <= _MOST_NAMED else plural(len(distinct), "sender")
    verb = f"{action}ed" if action else "removed the rule about"
    text = f"{verb if runs else 'already ' + verb} {named}{_for_whom(by_user)}."
    changes = [Change(user, run.id, title=named) for user, run in runs.items()]
    return Notice(text[0].upper() + text[1:], changes), runs


def _for_whom(users: Iterable[str], is_shared: bool = False) -> str:
    """Say whom a change affects, if there is anyone to tell apart."""
    names = sorted(users)
    if SITE not in names:
        return f", for {', '.join(names)}"
    return ", for everyone" * bool(is_shared or len(names) > 1 or chosen_user())


def _grouped(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    grouped = defaultdict(list)
    for user, item in pairs:
        grouped[user].append(item)
    return grouped

"""What the page's forms post. Each ends by going back to the page that it was on, with a notice."""

import json
import re
import time
from collections.abc import Callable
from functools import wraps

from flask import Blueprint, abort, redirect, request, session
from werkzeug import Response

from spamfilter.counts import HAM, SPAM, Label
from spamfilter.errors import SourceError, SpamfilterError
from spamfilter.policy.patterns import ALLOW, BLOCK, parse_pattern
from spamfilter.web import notices
from spamfilter.web.context import chosen_user, engine
from spamfilter.web.notices import Notice

forms = Blueprint("forms", __name__)
_LABELS: dict[str, Label] = {"ham": HAM, "spam": SPAM}
_LONGEST_NOTICE = 900  # it travels in a cookie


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
        return notices.teach(engine(), found, _LABELS[verb])
    return notices.rule_senders(engine(), found, verb) if verb in (ALLOW, BLOCK) else abort(400)


@_form("/rule")
def rule() -> Notice:
    if pattern := request.form.get("remove"):
        return notices.set_rules(engine(), [(chosen_user(), pattern)], None)
    if (action := request.form.get("do")) not in (ALLOW, BLOCK):
        abort(400)
    return notices.set_rules(engine(), [(chosen_user(), parse_pattern(request.form.get("pattern", "")))], action)


@_form("/settle")
def settle() -> Notice:
    label, _, digest = request.form.get("do", "").partition(":")
    return notices.settle(engine().for_user(chosen_user()), digest, _LABELS.get(label) or abort(400))


@_form("/reverse")
def reverse() -> Notice:
    try:
        runs = [(str(user), str(run)) for user, run in json.loads(request.form.get("runs", ""))]
    except (ValueError, TypeError):
        abort(400)
    if not runs:
        abort(400)
    return notices.reverse(engine(), runs, is_undo=request.form.get("do") == "undo", is_sure="sure" in request.form)

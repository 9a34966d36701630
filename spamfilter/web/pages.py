"""What each page shows."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from flask import Blueprint, abort, g, render_template, request

from spamfilter import scoring
from spamfilter.actions import report, senders
from spamfilter.actions.doctor import examine, examine_store
from spamfilter.actions.identify import with_lessons
from spamfilter.actions.listing import Worklist, worklist
from spamfilter.counts import DELIBERATE
from spamfilter.display import in_own_script
from spamfilter.history.history import FOREVER, Query
from spamfilter.history.rows import CLUES, MICROS_PER_DAY, Row, now
from spamfilter.history.stats import count_periods, in_words, what_if
from spamfilter.reasons import PLACES, breakdown, language_in_words
from spamfilter.store.base import SITE
from spamfilter.web.context import all_mail, chosen_user, engine, link, scoring_engine, site

pages = Blueprint("pages", __name__)


class View(NamedTuple):
    title: str
    verdicts: Sequence[str] = ()
    only_waiting: bool = False


class Page(NamedTuple):
    """One screenful of a list."""

    first: int
    size: int
    total: int

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + self.size)


VIEWS = {
    "": View("To check", ("spam", "unsure"), True),
    "spam": View("Held", ("spam",), True),
    "unsure": View("Unsure", ("unsure",), True),
    "ham": View("Passed", ("ham",)),
    "all": View("All"),
}
PERIODS = {0: "Any time", 1: "Last 24 hours", 7: "Last 7 days", 30: "Last 30 days"}
_ROWS, _RULES, _RUNS, _STEPS, _DOUBTS = 50, 100, 20, 5, 50  # on one page
_WEEKS, _RECENT_DAYS, _QUIET_DAYS = 12, 30, 3
_COST_RATIOS = 9, 30, 99, 300, 999


@pages.get("/")
def mail() -> str:
    rules = senders.RulesInForce(engine())
    search, found = _search(rules)
    page = _page(_ROWS, len(found.rows))
    listed, g.here = found.rows[page.span], link("pages.mail", first=page.first, **search)
    return render_template(
        "mail.html",
        listed=listed,
        found=found,
        page=page,
        search=search,
        is_on=engine().history.is_on,
        is_empty=not all_mail(),
        views=VIEWS,
        periods=PERIODS,
        **_states([row for row, _ in listed], rules),
    )


@pages.get("/mail/<name>")
def why(name: str) -> str:
    history, rules = engine().history, senders.RulesInForce(engine())
    row = history.row(name) or abort(404, "That message is not in the history. It may have aged out.")
    explanation, (search, found) = scoring.explain_row(scoring_engine(), row, CLUES), _search(rules)
    rows, g.here = [each for each, _ in found.rows], link("pages.why", name=name, **search)
    place = next((at for at, each in enumerate(rows) if each.time == row.time), None)
    return render_template(
        "why.html",
        row=row,
        lesson=next(with_lessons(engine(), [row]))[1],
        explanation=explanation,
        breakdown=breakdown(explanation.shares),
        places=PLACES,
        results=[result.split("=") for result in dict.fromkeys(history.detail(row).authentication)],
        search=search,
        rows=rows,
        place=place,
        back=link("pages.mail", first=(place or 0) // _ROWS * _ROWS, _anchor=name, **search),
        **_states([row], rules),
    )


@pages.get("/overview")
def overview() -> str:
    cost_ratio, user, present = site().settings.cost_ratio, chosen_user(), now()
    recent, tomorrow = present - _RECENT_DAYS * MICROS_PER_DAY, present + MICROS_PER_DAY
    judged = [each for each in all_mail() if each[0].time < tomorrow and (not user or each[0].user == user)]
    weeks, taught = count_periods(judged, _WEEKS, 7)[0], report.taught(engine())
    examined = scoring_engine()
    findings = islice(examine_store(examined), 1) if site().is_demo else examine(examined, _QUIET_DAYS, thorough=False)
    return render_template(
        "overview.html",
        is_on=engine().history.is_on,
        weeks=weeks,
        sentences=in_words(weeks),
        shared=taught.get(SITE),
        own={name: taught[name] for name in _namespaces() if name and name in taught},
        languages=list(map(language_in_words, report.languages(engine().for_user(user)))),
        findings=list(findings),
        outcomes=what_if([each for each in judged if each[0].time > recent], sorted({*_COST_RATIOS, cost_ratio})),
        cost_ratio=cost_ratio,
        days=_RECENT_DAYS,
    )


@pages.get("/rules")
def rules() -> str:
    words, every = request.args.get("q", "").strip(), senders.rules(engine().for_user(chosen_user()))
    found = [each for each in every.items() if words.lower() in f"{each[0]} {in_own_script(each[0])}"]
    page = _page(_RULES, len(found))
    return render_template(
        "rules.html",
        rules=sorted(found, key=lambda each: -each[1].time)[page.span],
        total=len(every),
        words=words,
        page=page,
        shared=len(senders.rules(engine())) if chosen_user() else 0,
        others=[] if chosen_user() else senders.users_with_rules(engine()),
    )


@pages.get("/lessons")
def lessons() -> str:
    first, users = _number("first"), _namespaces()
    runs, total = report.shared_log(engine(), users, first, _RUNS, _STEPS)
    suspects, is_checked = site().suspects.of(engine(), users)
    return render_template(
        "lessons.html",
        runs=runs,
        page=Page(first, _RUNS, total),
        doubted=[(user, each.entry) for user, each in suspects if each.entry.basis != DELIBERATE],
        confirmed=[(user, each.entry) for user, each in suspects if each.entry.basis == DELIBERATE],
        is_checked=is_checked,
        most=_DOUBTS,
    )


def _search(rules: senders.RulesInForce) -> tuple[dict[str, Any], Worklist]:
    """Return the list that the request names, and the arguments that name it. `at` is when it was opened."""
    name, words, days = request.args.get("view", ""), request.args.get("q", "").strip(), _number("days")
    if name not in VIEWS or days not in PERIODS:
        abort(404)
    rows, view, opened = all_mail(), VIEWS[name], min(_number("at") or FOREVER, now())
    query = Query(view.verdicts, chosen_user() or None, "", words.split(), days and opened - days * MICROS_PER_DAY)
    found = worklist(rows, rules, query, view.only_waiting, opened, site().listing.former_verdicts(opened))
    return {"view": name, "q": words, "days": days, "at": opened}, found


def _states(rows: Sequence[Row], rules: senders.RulesInForce) -> dict[str, Any]:
    """Return, by row, what has become of each since its verdict."""
    memory = site().memory
    deciding = {row.id: rules.deciding(row) for row in rows}
    return {"rules": deciding, "undoable": memory.undoable(engine(), rows), "unmoved": memory.unmoved}


def _namespaces() -> list[str]:
    """List those whose lessons affect the mail that is shown."""
    return [SITE, *([chosen_user()] if chosen_user() else report.users(engine()))]


def _page(size: int, total: int) -> Page:
    return Page(min(_number("first"), max(total - 1, 0) // size * size), size, total)


def _number(name: str) -> int:
    return max(0, min(request.args.get(name, 0, int), FOREVER))

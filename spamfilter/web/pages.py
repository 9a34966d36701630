"""What each page shows."""

from itertools import islice

from flask import Blueprint, abort, render_template, request

from spamfilter import scoring
from spamfilter.actions import report, senders
from spamfilter.actions.doctor import examine, examine_store
from spamfilter.actions.identify import with_lessons
from spamfilter.actions.status import status
from spamfilter.history.history import FOREVER, Query
from spamfilter.history.rows import CLUES, MICROS_PER_DAY, now
from spamfilter.history.stats import count_periods, in_words, what_if
from spamfilter.reasons import MEANINGS, language_in_words
from spamfilter.web.context import chosen_user, engine, site

pages = Blueprint("pages", __name__)

VIEWS = {  # each with its title and its verdicts
    "": ("Held and unsure", ("spam", "unsure")),
    "spam": ("Held", ("spam",)),
    "unsure": ("Unsure", ("unsure",)),
    "ham": ("Passed", ("ham",)),
    "all": ("All", ()),
}
PERIODS = {0: "Any time", 1: "Last 24 hours", 7: "Last 7 days", 30: "Last 30 days"}
_ROWS, _RULES, _RUNS, _STEPS, _DOUBTS = 50, 100, 20, 5, 50  # on one page
_WEEKS, _RECENT_DAYS, _QUIET_DAYS = 12, 30, 3
_COST_RATIOS = 9, 30, 99, 300, 999
_SHOWN_SHARE = 0.05


def _number(name: str) -> int:
    return max(0, min(request.args.get(name, 0, int), FOREVER))


@pages.get("/")
def mail() -> str:
    view, words, days = request.args.get("view", ""), request.args.get("q", "").strip(), _number("days")
    if view not in VIEWS or days not in PERIODS:
        abort(404)
    history, before = engine().history, _number("before")
    query = Query(
        VIEWS[view][1],
        chosen_user() or None,
        "",
        words.split(),
        days and now() - days * MICROS_PER_DAY,
        before or FOREVER,
    )
    rows = list(islice(history.search(query), _ROWS + 1))
    return render_template(
        "mail.html",
        listed=list(with_lessons(engine(), rows[:_ROWS])),
        older=rows[_ROWS - 1].time if len(rows) > _ROWS else 0,
        search={"view": view, "q": words, "days": days},
        before=before,
        is_on=history.is_on,
        is_empty=not rows and not next(history.search(Query()), None),
        views=VIEWS,
        periods=PERIODS,
    )


@pages.get("/mail/<name>")
def why(name: str) -> str:
    history = engine().history
    row = history.row(name) or abort(404, "That message is not in the history. It may have aged out.")
    explanation = scoring.explain_row(engine(), row, CLUES)
    shares = sorted(explanation.shares.items(), key=lambda share: -abs(share[1]))
    return render_template(
        "why.html",
        row=row,
        lesson=next(with_lessons(engine(), [row]))[1],
        explanation=explanation,
        shares=[(MEANINGS.get(term, term), share) for term, share in shares if abs(share) >= _SHOWN_SHARE],
        results=[result.split("=") for result in dict.fromkeys(history.detail(row).authentication)],
    )


@pages.get("/overview")
def overview() -> str:
    cost_ratio, recent = site().settings.cost_ratio, now() - _RECENT_DAYS * MICROS_PER_DAY
    judged = list(report.verdicts(engine(), chosen_user() or None, 7 * _WEEKS))
    weeks = count_periods(judged, _WEEKS, 7)[0]
    own = engine().for_user(chosen_user())
    return render_template(
        "overview.html",
        weeks=weeks,
        sentences=in_words(weeks),
        status=status(own),
        languages=list(map(language_in_words, report.languages(own))),
        findings=list(
            islice(examine_store(engine()), 1) if site().is_demo else examine(engine(), _QUIET_DAYS, thorough=False)
        ),
        outcomes=what_if([each for each in judged if each[0].time > recent], sorted({*_COST_RATIOS, cost_ratio})),
        cost_ratio=cost_ratio,
        days=_RECENT_DAYS,
    )


@pages.get("/rules")
def rules() -> str:
    words, first = request.args.get("q", "").strip(), _number("first")
    every = senders.rules(engine().for_user(chosen_user()))
    found = sorted((each for each in every.items() if words.lower() in each[0]), key=lambda each: -each[1].time)
    following = first + _RULES if len(found) > first + _RULES else 0
    shown = found[first : first + _RULES]
    others = [] if chosen_user() else senders.users_with_rules(engine())
    return render_template(
        "rules.html", rules=shown, total=len(every), words=words, first=first, following=following, others=others
    )


@pages.get("/lessons")
def lessons() -> str:
    own, first = engine().for_user(chosen_user()), _number("first")
    runs = report.log(own, first, _RUNS + 1, _STEPS)
    doubted, more_doubted = report.doubted(own, _DOUBTS)
    return render_template(
        "lessons.html",
        runs=runs[:_RUNS],
        first=first,
        following=first + _RUNS if len(runs) > _RUNS else 0,
        doubted=doubted,
        more_doubted=more_doubted,
    )

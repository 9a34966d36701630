"""Every figure of a trial, and the tables in which the terminal and the report show them."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamfilter.display import fit
from spamfilter.evaluation import metrics
from spamfilter.evaluation.by_language import Figures, by_language
from spamfilter.evaluation.replay import Trial
from spamfilter.results import Verdict
from spamfilter.settings import Settings

HAM_LOST_PERCENT = (0.1, 1)
COST_RATIOS = (1, 9, 999)
VERDICTS: tuple[Verdict, ...] = ("ham", "unsure", "spam")


class Summary(NamedTuple):
    """A trial's metrics, named as in `eval --format json`."""

    name: str  # of the model, or of the other filter
    title: str
    is_ours: bool
    ham: int
    spam: int
    learned: int | None
    roc_error_percent: float
    roc_error_interval: tuple[float, float]
    spam_missed_percent: dict[str, float]  # by the percentage of ham lost
    log_loss: float
    total_cost_ratio: dict[str, float | None]  # by cost ratio; None where nothing was lost or missed
    verdicts: dict[str, dict[str, int]]  # by label, then by verdict
    recommendation: metrics.Recommendation
    languages: list[Figures]  # empty unless there are several

    def as_json(self) -> dict[str, object]:
        languages = [each._asdict() for each in self.languages]
        return self._asdict() | {"recommendation": self.recommendation._asdict(), "languages": languages}

    @property
    def caught(self) -> int:
        return self.verdicts["spam"]["spam"]

    @property
    def lost(self) -> int:
        return self.verdicts["ham"]["spam"]


class Table(NamedTuple):
    title: str
    note: str
    rows: list[list[str]]  # the heading, then one for each filter


def summarise(trial: Trial, budget_percent: float, languages: Sequence[str]) -> Summary:
    """Compute a trial's metrics. `languages` has each message's language, or is empty."""
    scored = trial.is_spam, trial.log_odds
    seen = Counter(zip(trial.is_spam.tolist(), trial.verdicts, strict=True))
    savings = {str(ratio): metrics.total_cost_ratio(*scored, ratio) for ratio in COST_RATIOS}
    return Summary(
        name=trial.name,
        title=trial.title,
        is_ours=trial.is_ours,
        ham=int((~trial.is_spam).sum()),
        spam=int(trial.is_spam.sum()),
        learned=trial.learned,
        roc_error_percent=metrics.roc_error(*scored),
        roc_error_interval=metrics.roc_error_interval(*scored),
        spam_missed_percent={str(lost): metrics.spam_missed(*scored, lost) for lost in HAM_LOST_PERCENT},
        log_loss=metrics.log_loss(*scored),
        total_cost_ratio={ratio: saving if math.isfinite(saving) else None for ratio, saving in savings.items()},
        verdicts={
            label: {verdict: seen[label == "spam", verdict] for verdict in VERDICTS} for label in ("ham", "spam")
        },
        recommendation=metrics.recommend(*scored, budget_percent),
        languages=by_language(trial, languages),
    )


def conclusion(summaries: Sequence[Summary], cost_ratio: float) -> list[str]:
    """Return sentences on which filter did better, then on what each caught and lost."""
    first, counts = summaries[0], []
    for each in summaries:
        counts.append(
            f"{each.title} caught {each.caught:,} of {each.spam:,} spam ({each.caught / each.spam:.1%}) "
            f"and lost {each.lost:,} of {each.ham:,} ham ({each.lost / each.ham:.2%})."
        )
    return [*(_comparison(first, other, cost_ratio) for other in summaries[1:]), *counts]


def _comparison(first: Summary, second: Summary, cost_ratio: float) -> str:
    if (first.caught, first.lost) == (second.caught, second.lost):
        return f"{first.title} and {second.title} did equally well."
    better, worse = sorted((first, second), key=lambda each: (cost_ratio * each.lost - each.caught, each.lost))
    spam, ham = _difference(better.caught - worse.caught, "spam"), _difference(better.lost - worse.lost, "ham")
    if better.caught >= worse.caught and better.lost <= worse.lost:
        return f"{better.title} did better than {worse.title}: it caught {spam}, and lost {ham}."
    proviso = f"if one lost ham is as bad as {cost_ratio:g} missed spam"
    return f"{better.title} did better than {worse.title}, {proviso}: it caught {spam}, and lost {ham}."


def _difference(number: int, label: str) -> str:
    return f"{abs(number):,} {'more' if number > 0 else 'fewer'} {label}" if number else f"as many {label}"


def tables(summaries: Sequence[Summary], settings: Settings, budget_percent: float) -> list[Table]:
    return [
        _verdicts(summaries, settings),
        *([_languages(summaries)] if summaries[0].languages else []),
        _ranking(summaries),
        _probabilities(summaries),
        _budget([each for each in summaries if each.is_ours], budget_percent),
    ]


def _ranking(summaries: Sequence[Summary]) -> Table:
    heading = ["", "(1-ROCA)%", "95% interval", *(f"missed at {lost}%" for lost in HAM_LOST_PERCENT)]
    rows = [
        [
            each.title,
            f"{each.roc_error_percent:.4f}",
            "{:.4f} to {:.4f}".format(*each.roc_error_interval),
            *(f"{missed:.2f}%" for missed in each.spam_missed_percent.values()),
        ]
        for each in summaries
    ]
    note = (
        "Lower is better in every column. (1-ROCA)% is how often a ham scores above a spam. The last two are the spam "
        "missed at the threshold that loses 0.1% or 1% of ham, which compares filters whatever their settings."
    )
    return Table("Ranking", note, [heading, *rows])


def _probabilities(summaries: Sequence[Summary]) -> Table:
    heading = ["", "log loss", *(f"TCR at {ratio}" for ratio in COST_RATIOS)]
    rows = [
        [
            each.title,
            f"{each.log_loss:.4f}",
            *("no cost" if saving is None else f"{saving:.2f}" for saving in each.total_cost_ratio.values()),
        ]
        for each in summaries
    ]
    note = (
        "Lower is better for log loss, which punishes being sure and wrong. Higher is better for the total cost ratio "
        "(TCR): how many times cheaper it is than no filter, when a lost ham costs 1, 9 or 999 missed spam."
    )
    return Table("Probabilities", note, [heading, *rows])


def _verdicts(summaries: Sequence[Summary], settings: Settings) -> Table:
    rows = [
        [each.title, f"true {label}", *(f"{number:,}" for number in counts.values())]
        for each in summaries
        for label, counts in each.verdicts.items()
    ]
    note = f"At cost ratio {settings.cost_ratio:g}. Unsure mail is delivered. Lower is better for every wrong call."
    return Table("Verdicts", note, [["", "", *(f"called {verdict}" for verdict in VERDICTS)], *rows])


def _languages(summaries: Sequence[Summary]) -> Table:
    rows = [
        [each.title, name, *(f"{number:,}" for number in numbers)]
        for each in summaries
        for name, *numbers in each.languages
    ]
    note = "Real mail in the rarer language is what a filter is most likely to lose."
    return Table("Languages", note, [["", "", "ham", "lost", "spam", "caught"], *rows])


def _budget(summaries: Sequence[Summary], asked: float) -> Table:
    rows = [["", "--cost-ratio", "ham lost", "spam caught"]]
    for each in summaries:
        _, _, cost_ratio, lost, caught = each.recommendation
        rows.append(
            [each.title, *([f"{cost_ratio:g}", f"{lost:,}", f"{caught:.1f}%"] if cost_ratio else ["none", "", ""])]
        )
    first = summaries[0]
    note = f"To lose at most {first.recommendation.budget_percent:g}% of ham, with 95% confidence."
    if not first.recommendation.enough_ham:
        needed = metrics.ham_needed(asked)
        note += f" There is too little ham to tell for {asked:g}%: that takes {needed:,}, not {first.ham:,}."
    return Table("Recommended setting", note, rows)


def lines(table: Table) -> Iterator[str]:
    """Lay out a table for the terminal. Only its first column can hold wide characters."""
    yield from textwrap.wrap(f"{table.title}. {table.note}", 79)
    widths = [max(map(len, column)) for column in zip(*table.rows, strict=True)]
    names = max(len(name) if name.isascii() else 2 * len(name) for name, *_ in table.rows)
    for name, *cells in table.rows:
        figures = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  " + "   ".join([fit(name, names), *figures]).rstrip()

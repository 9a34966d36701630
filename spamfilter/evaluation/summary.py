"""Every figure of a trial, and the tables in which the terminal and the report show them."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamfilter.display import fit
from spamfilter.evaluation import metrics
from spamfilter.evaluation.budget import Recommendation, ham_needed, recommend
from spamfilter.evaluation.replay import Trial
from spamfilter.models.decision import Verdict
from spamfilter.settings import Settings

HAM_LOST_PERCENT = (0.1, 1)
COST_RATIOS = (1, 9, 999)
VERDICTS: tuple[Verdict, ...] = ("ham", "unsure", "spam")


class Summary(NamedTuple):
    """The names are those of `eval --format json`."""

    name: str
    ham: int
    spam: int
    learned: int | None
    roc_error_percent: float
    roc_error_interval: tuple[float, float]
    spam_missed_percent: dict[str, float]  # by the percentage of ham lost
    log_loss: float
    total_cost_ratio: dict[str, float | None]  # by cost ratio; None where nothing was lost or missed
    verdicts: dict[str, dict[str, int]]  # by label, then by verdict
    recommendation: Recommendation

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"recommendation": self.recommendation._asdict()}


class Table(NamedTuple):
    title: str
    note: str
    rows: list[list[str]]  # the heading, then one for each filter


def summarise(trial: Trial, budget_percent: float) -> Summary:
    scored = trial.is_spam, trial.log_odds
    seen = Counter(zip(trial.is_spam.tolist(), trial.verdicts, strict=True))
    savings = {str(ratio): metrics.total_cost_ratio(*scored, ratio) for ratio in COST_RATIOS}
    return Summary(
        name=trial.name,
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
        recommendation=recommend(*scored, budget_percent),
    )


def tables(summaries: Sequence[Summary], settings: Settings, budget_percent: float) -> list[Table]:
    return [
        _ranking(summaries),
        _probabilities(summaries),
        _verdicts(summaries, settings),
        _budget(summaries, budget_percent),
    ]


def _ranking(summaries: Sequence[Summary]) -> Table:
    heading = ["", "(1-ROCA)%", "95% interval", *(f"missed at {lost}%" for lost in HAM_LOST_PERCENT)]
    rows = [
        [
            each.name,
            f"{each.roc_error_percent:.4f}",
            "{:.4f} to {:.4f}".format(*each.roc_error_interval),
            *(f"{missed:.2f}%" for missed in each.spam_missed_percent.values()),
        ]
        for each in summaries
    ]
    note = "Ham-spam pairs ranked the wrong way, and spam missed at 0.1% and 1% ham lost. Lower is better."
    return Table("Ranking", note, [heading, *rows])


def _probabilities(summaries: Sequence[Summary]) -> Table:
    heading = ["", "log loss", *(f"TCR at {ratio}" for ratio in COST_RATIOS)]
    rows = [
        [
            each.name,
            f"{each.log_loss:.4f}",
            *("no cost" if saving is None else f"{saving:.2f}" for saving in each.total_cost_ratio.values()),
        ]
        for each in summaries
    ]
    note = "The total cost ratio (TCR) is how many times cheaper it is than no filter, at each cost ratio."
    return Table("Probabilities", note, [heading, *rows])


def _verdicts(summaries: Sequence[Summary], settings: Settings) -> Table:
    rows = [
        [each.name, f"true {label}", *(f"{number:,}" for number in counts.values())]
        for each in summaries
        for label, counts in each.verdicts.items()
    ]
    note = f"At cost ratio {settings.cost_ratio:g}. Unsure mail is delivered."
    return Table("Verdicts", note, [["", "", *(f"called {verdict}" for verdict in VERDICTS)], *rows])


def _budget(summaries: Sequence[Summary], asked: float) -> Table:
    rows = [["", "--cost-ratio", "ham lost", "spam caught"]]
    for each in summaries:
        _, _, cost_ratio, lost, caught = each.recommendation
        rows.append(
            [each.name, *([f"{cost_ratio:g}", f"{lost:,}", f"{caught:.1f}%"] if cost_ratio else ["none", "", ""])]
        )
    first = summaries[0]
    note = f"To lose at most {first.recommendation.budget_percent:g}% of ham, with 95% confidence."
    if not first.recommendation.enough_ham:
        note += f" There is too little ham to tell for {asked:g}%: that takes {ham_needed(asked):,}, not {first.ham:,}."
    return Table("Recommended setting", note, rows)


def lines(table: Table) -> Iterator[str]:
    """Lay out a table for the terminal. Only its first column can hold wide characters."""
    yield from textwrap.wrap(f"{table.title}. {table.note}", 110)
    widths = [max(map(len, column)) for column in zip(*table.rows, strict=True)]
    names = max(len(name) if name.isascii() else 2 * len(name) for name, *_ in table.rows)
    for name, *cells in table.rows:
        figures = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  " + "   ".join([fit(name, names), *figures]).rstrip()

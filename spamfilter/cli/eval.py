import os
import re
import textwrap
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from spamfilter.cli import common
from spamfilter.cli.inputs import Inputs, jobs_option, source_options
from spamfilter.cli.rows import json_line
from spamfilter.display import plural
from spamfilter.errors import SourceError, SpamfilterError
from spamfilter.evaluation.habits import LEFT_IN_INBOX, Feedback, Habit
from spamfilter.mail.files import STDIN
from spamfilter.mail.sources import check_source
from spamfilter.models import MODEL_NAMES
from spamfilter.settings import Settings, load_settings

if TYPE_CHECKING:
    from spamfilter.evaluation.examples import Example
    from spamfilter.evaluation.replay import Trial, Watcher


_EARLIER_OUTPUT = rb"(?i)\Z|(?:ham|spam) [-+.e\d]+\n|\s*<!doctype html|\x89PNG|<\?xml|<svg"
_DELAY = 100
_PICTURES = (".png", ".svg")
_source = click.Path(allow_dash=True)
_file = click.Path(dir_okay=False)


class Method(NamedTuple):
    """How labels reach the filter."""

    habit: Habit
    folds: int | None

    def describe(self) -> str:
        if self.folds:
            return f"In {self.folds} folds, each scored after learning the others."
        feedback, delay, wrong = self.habit
        if feedback == "folders":
            left = f"{100 * wrong:g}% of missed spam was left in the inbox"
            return f"Each was scored, then learned from its folder unless it was spam and had been filed; {left}."
        when = {"delayed": f" {plural(delay, 'message')} later", "mistakes": " if its verdict was wrong or unsure"}
        slips = f", {100 * wrong:g}% of them with the wrong label" if wrong else ""
        return f"Each was scored, then learned{when.get(feedback, '')}{slips}."


def _percent(text: str) -> float:
    return float(text.removesuffix("%"))


@click.command()
@click.argument("index", required=False, metavar="[INDEX|TABLE]", type=click.Path())
@click.option("--ham", multiple=True, type=_source, metavar="SOURCE", help="Real mail. Repeat for more.")
@click.option("--spam", multiple=True, type=_source, metavar="SOURCE", help="Junk. Repeat for more.")
@click.option(
    "--order",
    type=click.Choice(["digest", "date"], case_sensitive=False),
    help="Shuffled, or by arrival.  [default: the file's own, else shuffled]",
)
@click.option(
    "--feedback",
    type=click.Choice(["immediate", "delayed", "mistakes", "folders"], case_sensitive=False),
    help="When the filter learns a label; `folders` is as with `sync --move`.  [default: immediate]",
)
@click.option(
    "--delay", type=click.IntRange(0), metavar="N", help=f"Feedback comes N messages late.  [default: {_DELAY}]"
)
@click.option(
    "--wrong-labels",
    type=_percent,
    metavar="PERCENT",
    help="Teach this share wrongly (0), or with folders leave this share of missed spam in the inbox (5).",
)
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Cross-validate instead of replaying in order.")
@click.option(
    "--model",
    "models",
    multiple=True,
    type=common.model_choice,
    metavar="NAME",
    help=f"Repeat to compare. One of: {', '.join(MODEL_NAMES)}.",
)
@click.option(
    "--against",
    multiple=True,
    metavar="bogofilter|FILE",
    help="Compare with the installed bogofilter, or with any filter's `ham|spam SCORE` lines.",
)
@click.option(
    "--budget",
    type=_percent,
    default="0.1",
    metavar="PERCENT",
    help="Recommend a cost ratio that loses no more ham than this.  [default: 0.1]",
)
@click.option("--scores", type=_file, help="Write a `ham|spam LOG_ODDS` line for each message.")
@click.option("--report", type=_file, metavar="FILE.html", help="Write a page of curves and explained mistakes.")
@click.option("--plot", type=_file, metavar="FILE.png|svg", help="Draw the ROC: ham lost against spam missed.")
@common.format_option("text", "json")
@jobs_option
@common.alpha_option
@common.cost_options
@common.charset_option
@source_options
@common.ignored_db_option
def command(
    inputs: Inputs,
    index: str | None,
    ham: tuple[str, ...],
    spam: tuple[str, ...],
    order: str | None,
    feedback: Feedback | None,
    delay: int | None,
    wrong_labels: float | None,
    folds: int | None,
    models: tuple[str, ...],
    against: tuple[str, ...],
    budget: float,
    scores: str | None,
    report: str | None,
    plot: str | None,
    output_format: str,
    jobs: int,
    **flags: Any,
) -> None:
    """Measure the filter on labelled mail. It starts from nothing, in memory, and never touches the store.

    An INDEX has a `ham PATH` or `spam PATH` line for each message. A TABLE is a CSV, TSV or JSON file with a text
    and a label in each row.

    \b
      spamfilter eval --ham ~/Maildir --spam ~/Maildir/.Junk --against bogofilter --report report.html
      spamfilter eval messages.csv --text-column body --folds 10
      spamfilter eval corpus/index --model fieldwise --model tan --against other.scores
      spamfilter eval corpus/index --feedback folders --wrong-labels 10
      spamfilter eval corpus/index --feedback mistakes --budget 0.5
    """
    from spamfilter.evaluation import bogofilter, score_files, summary
    from spamfilter.evaluation.by_language import languages_of
    from spamfilter.evaluation.mistakes import Mistakes

    settings = load_settings(**flags)
    models = tuple(dict.fromkeys(models)) or (settings.model,)
    method = _method(feedback, delay, wrong_labels, folds)
    _check_sources(index, ham, spam)
    if not 1e-6 <= budget < 100:
        raise click.UsageError("--budget is a percentage of the ham, from 0.000001 to under 100")
    if scores and len(models) > 1:
        raise click.UsageError("--scores takes one --model at a time")
    if plot and not plot.lower().endswith(_PICTURES):
        raise click.UsageError("--plot needs a name that ends in .png or .svg")
    _check_outputs([scores, report, plot], in_use=[index, *ham, *spam, *against, settings.db])
    if report or plot:
        _check_extra("report" if report else "plots")
    files = [path for path in against if path.lower() != bogofilter.NAME or os.path.isfile(path)]
    others = [score_files.read_scores(path, settings) for path in files]
    if runs_bogofilter := len(files) < len(against):
        bogofilter.program()

    from spamfilter.cli.eval_input import load_examples

    examples = load_examples(
        inputs, index, ham, spam, order, settings, jobs, rereadable=bool(report) or runs_bogofilter
    )
    _check_classes(examples, others)
    mistakes = Mistakes(examples)
    trials = [
        _trial(examples, settings._replace(model=name), method, mistakes.watch if report and not place else None)
        for place, name in enumerate(models)
    ]
    if runs_bogofilter:
        with common.progress(bogofilter.NAME, len(examples)) as advance:
            by_folds = method.folds and bogofilter.cross_validate(examples, method.folds, advance)
            trials.append(by_folds or bogofilter.replay(examples, method.habit, advance))
    # The lines of another filter's file may be in any order, so their languages are not known.
    languages = [languages_of(examples)] * len(trials) + [[]] * len(others)
    trials += others

    if scores:
        score_files.write_scores(scores, trials[0])
    first, *rest = summaries = [
        summary.summarise(trial, budget, its) for trial, its in zip(trials, languages, strict=True)
    ]
    conclusion, tables = summary.conclusion(summaries, settings.cost_ratio), summary.tables(summaries, settings, budget)
    heading = f"{plural(len(examples), 'message')}: {first.ham:,} ham and {first.spam:,} spam. {method.describe()}"
    if plot:
        from spamfilter.evaluation import plots

        Path(plot).write_bytes(plots.render(plots.roc(trials), plot[-3:].lower()))
    if report:
        from spamfilter.evaluation.report import page

        source = index or ", ".join(ham + spam)
        html = page(
            source=source,
            conclusion=conclusion,
            method=heading,
            settings=settings,
            examples=examples,
            trials=trials,
            tables=tables,
            mistakes=mistakes,
        )
        Path(report).write_text(html, encoding="utf-8")
    if output_format == "json":
        more = {"others": [each.as_json() for each in rest], "conclusion": " ".join(conclusion)}
        click.echo(json_line(first.as_json() | more), nl=False)
    else:
        opening = "\n".join(textwrap.fill(sentence, 79) for sentence in conclusion)
        click.echo(
            "\n\n".join([opening, textwrap.fill(heading, 79), *("\n".join(summary.lines(table)) for table in tables)])
        )


def _method(feedback: Feedback | None, delay: int | None, wrong_labels: float | None, folds: int | None) -> Method:
    if folds and (feedback or delay is not None or wrong_labels is not None):
        raise click.UsageError("--folds has no feedback: leave out --feedback, --delay and --wrong-labels")
    if delay is not None and feedback not in (None, "delayed"):
        raise click.UsageError("--delay goes with --feedback delayed")
    if not 0 <= (wrong_labels or 0) <= 100:
        raise click.UsageError("--wrong-labels is a percentage, from 0 to 100")
    usual = LEFT_IN_INBOX if feedback == "folders" else 0.0
    wrong = usual if wrong_labels is None else wrong_labels / 100
    if delay is not None or feedback == "delayed":
        return Method(Habit("delayed", _DELAY if delay is None else delay, wrong), folds)
    return Method(Habit(feedback or "immediate", 0, wrong), folds)


def _check_sources(index: str | None, ham: Sequence[str], spam: Sequence[str]) -> None:
    if (ham or spam) if index else not (ham and spam):
        raise click.UsageError(
            "give either an INDEX or a TABLE, or both --ham and --spam; repeat them for more sources"
        )
    if [*ham, *spam].count(STDIN) > 1:
        raise click.UsageError("only one source can be standard input")
    for source in (*ham, *spam):
        check_source(source)


def _check_outputs(outputs: Sequence[str | None], in_use: Sequence[str | None]) -> None:
    """Refuse, before the replay, a path that cannot be written or holds anything but an earlier output."""
    taken = {os.path.realpath(path) for path in in_use if path}
    for path in filter(None, outputs):
        if (real := os.path.realpath(path)) in taken:
            raise click.UsageError(f"{path} is already in use here, and would be overwritten")
        taken.add(real)
        if not os.path.exists(path):
            open(path, "ab").close()
            os.remove(real)
        elif not os.access(path, os.W_OK):
            raise SpamfilterError(f"{path}: Permission denied")
        elif os.path.isfile(path):
            with open(path, "rb") as file:
                if not re.match(_EARLIER_OUTPUT, file.read(200)):
                    raise click.UsageError(f"{path} holds something else, and would be overwritten")


def _check_extra(module: str) -> None:
    try:
        import_module(f"spamfilter.evaluation.{module}")
    except ModuleNotFoundError as error:
        raise SpamfilterError(
            "--report and --plot need the report extra: pip install '.[report]' in the project"
        ) from error


def _check_classes(examples: "Sequence[Example]", others: "Sequence[Trial]") -> None:
    ham, spam = ([example.digest for example in examples if example.is_spam == label] for label in (False, True))
    if not ham or not spam:
        raise SourceError(f"there is no {'spam' if ham else 'ham'}; measuring needs both ham and spam")
    if both := set(ham) & set(spam):
        common.warn(f"{plural(len(both), 'message')} labelled both ham and spam; the filter cannot get both right")
    for other in others:
        found = int((~other.is_spam).sum()), int(other.is_spam.sum())
        if found != (len(ham), len(spam)):
            raise SourceError(
                f"{other.name} scores {found[0]} ham and {found[1]} spam, but the mail has {len(ham)} and {len(spam)}"
            )


def _trial(examples: "Sequence[Example]", settings: Settings, method: Method, watcher: "Watcher | None") -> "Trial":
    from spamfilter.evaluation.replay import cross_validate, replay

    with common.progress(settings.model, len(examples)) as advance:

        def watch(*scored: Any) -> None:
            advance(1)
            if watcher:
                watcher(*scored)

        if method.folds:
            return cross_validate(examples, settings, method.folds, watch)
        return replay(examples, settings, method.habit, watch)

"""Compare every model on the corpora in a folder, as a Markdown table of online (1-ROCA)%."""

import statistics
import time
from pathlib import Path

import click

from spamfilter.cli.common import model_choice
from spamfilter.errors import SpamfilterError
from spamfilter.evaluation.examples import read_corpus
from spamfilter.evaluation.metrics import log_loss, roc_error
from spamfilter.evaluation.replay import replay
from spamfilter.models import MODEL_NAMES
from spamfilter.settings import Settings


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "models", multiple=True, type=model_choice, help="Repeat for more.  [default: all]")
def main(folder: Path, models: tuple[str, ...]) -> None:
    """Replay each FOLDER/*/index*. Log loss and processor time, without reading the mail, are means over the corpora.

    \b
      python -m benchmarks.family corpora
    """
    indexes = sorted(folder.glob("*/index*"))
    if not indexes:
        raise click.UsageError(f"no folder in {folder} has an index; docs/corpora.md says how to fetch the corpora")
    try:
        corpora = [read_corpus(str(index)) for index in indexes]
    except SpamfilterError as error:
        raise click.ClickException(str(error)) from error
    names = [index.parent.name + index.suffix.replace(".", " ") for index in indexes]
    _row("`--model`", *names, "Log loss", "ms a message")
    _row("---", *["---:"] * (len(names) + 2))
    for model in models or MODEL_NAMES:
        start = time.process_time()
        trials = [replay(examples, Settings(model=model)) for examples in corpora]
        milliseconds = 1000 * (time.process_time() - start) / sum(map(len, corpora))
        errors = [f"{roc_error(trial.is_spam, trial.log_odds):.3f}" for trial in trials]
        loss = statistics.mean(log_loss(trial.is_spam, trial.log_odds) for trial in trials)
        _row(f"`{model}`", *errors, f"{loss:.3f}", f"{milliseconds:.1f}")


def _row(*cells: str) -> None:
    click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

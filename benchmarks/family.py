"""Compare every model on the corpora in a folder, as a Markdown table of online (1-ROCA)%."""

import statistics
import time
from collections.abc import Sequence

import click

from benchmarks.common import Benchmark, table
from benchmarks.corpora import Corpora, corpora_argument
from benchmarks.trials import error, loss
from spamfilter.cli.common import model_choice
from spamfilter.evaluation.examples import Example
from spamfilter.evaluation.replay import replay
from spamfilter.models import MODEL_NAMES
from spamfilter.settings import Settings


def _row(model: str, corpora: Sequence[list[Example]]) -> list[str]:
    start = time.process_time()
    trials = [replay(examples, Settings(model=model)) for examples in corpora]
    milliseconds = 1000 * (time.process_time() - start) / sum(map(len, corpora))
    errors = [f"{error(trial):.3f}" for trial in trials]
    return [f"`{model}`", *errors, f"{statistics.mean(map(loss, trials)):.3f}", f"{milliseconds:.1f}"]


@click.command(cls=Benchmark)
@corpora_argument
@click.option("--model", "models", multiple=True, type=model_choice, help="Repeat for more.  [default: all]")
def main(corpora: Corpora, models: tuple[str, ...]) -> None:
    """Replay every corpus. Log loss and processor time, without reading the mail, are means over the corpora.

    \b
      python -m benchmarks.family corpora
    """
    examples = list(corpora.examples().values())
    table(
        ["`--model`", *corpora, "Log loss", "ms a message"], (_row(model, examples) for model in models or MODEL_NAMES)
    )


if __name__ == "__main__":
    main()

import json
from typing import Any

import click

from spamfilter.cli import common
from spamfilter.settings import load_settings


@click.command()
@click.argument("index", required=False, type=click.Path())
@click.option("--ham", multiple=True, type=click.Path(allow_dash=True), metavar="SOURCE")
@click.option("--spam", multiple=True, type=click.Path(allow_dash=True), metavar="SOURCE")
@click.option("--scores", type=click.Path(dir_okay=False), metavar="FILE")
@common.format_option("text", "json")
@common.scoring_options
def command(
    index: str | None, ham: tuple[str, ...], spam: tuple[str, ...], scores: str | None, output_format: str, **flags: Any
) -> None:
    """Measure the filter on labelled mail, without touching the store."""
    from spamfilter.evaluation.examples import Labelled, by_digest, prepare, read_corpus
    from spamfilter.evaluation.metrics import roc_error
    from spamfilter.evaluation.replay import replay

    settings = load_settings(**flags)
    if index:
        examples = read_corpus(index)
    else:
        with common.reading(ham + spam, "reading") as reader:
            mails = (
                Labelled(y, m.raw) for y, sources in ((False, ham), (True, spam)) for m in reader.messages(sources)
            )
            examples = by_digest(prepare(mails, settings.default_charset))
    trial = replay(examples, settings)
    if scores:
        with open(scores, "w") as file:
            for is_spam, log_odds in zip(trial.is_spam, trial.log_odds, strict=True):
                file.write(f"{'spam' if is_spam else 'ham'} {log_odds}\n")
    error = roc_error(trial.is_spam, trial.log_odds)
    click.echo(json.dumps({"roc_error_percent": error}) if output_format == "json" else f"(1-ROCA)% {error:.4f}")

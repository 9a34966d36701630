"""One HTML page that needs no network and runs no script. The template escapes all that is put into it."""

from base64 import b64encode
from collections.abc import Sequence

import jinja2
from matplotlib.figure import Figure

from spamfilter import __version__
from spamfilter.display import printable
from spamfilter.evaluation import plots, signals
from spamfilter.evaluation.examples import Example
from spamfilter.evaluation.mistakes import Mistakes
from spamfilter.evaluation.replay import Trial
from spamfilter.evaluation.summary import Table
from spamfilter.settings import Settings


def page(
    *,
    source: str,
    conclusion: Sequence[str],
    method: str,
    settings: Settings,
    examples: Sequence[Example],
    trials: Sequence[Trial],
    tables: Sequence[Table],
    mistakes: Mistakes,
) -> str:
    """Render the report. Only the first trial's mistakes are explained."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(printable=printable, image=_data_uri)
    projection = signals.project(examples)
    return environment.get_template("report.html").render(
        version=__version__,
        source=source,
        conclusion=conclusion,
        method=method,
        model=trials[0].title,
        cost_ratio=settings.cost_ratio,
        tables=tables,
        roc=plots.roc(trials),
        learning_curve=None if trials[0].learned is None else plots.learning_curve(trials),
        reliability=plots.reliability(trials),
        cost_curve=plots.cost_curve(trials, settings.cost_ratio),
        projection=projection,
        fisher=projection and plots.fisher(projection),
        network=signals.dependencies(examples, settings.default_charset),
        mistakes=mistakes,
    )


def _data_uri(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + b64encode(plots.render(figure, "svg")).decode()

"""The charts. They hold no mail text, for which matplotlib's fonts may have no glyphs."""

import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import betaincinv, logit

from spamfilter.evaluation.metrics import Floats, errors_at, roc_error
from spamfilter.evaluation.replay import Trial
from spamfilter.evaluation.signals import Projection

HAM_COLOUR, SPAM_COLOUR, GUIDE_COLOUR = "#0072b2", "#d55e00", "#777777"
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
_DASHES = ("-", "--", ":")
_PERCENT_TICKS = np.array([0.001, 0.01, 0.1, 1, 10, 50, 90, 99, 99.9, 99.99])


def roc(trials: Sequence[Trial]) -> Figure:
    figure, axes = _chart("Ham lost (%)", "Spam missed (%)")
    ham, spam = int((~trials[0].is_spam).sum()), int(trials[0].is_spam.sum())
    for trial, style in _styled(trials):
        lost, missed = errors_at(trial.is_spam, trial.log_odds, np.append(-np.inf, np.unique(trial.log_odds)))
        style["label"] += f" ({roc_error(trial.is_spam, trial.log_odds):.3f})"
        axes.plot(_logit_share(lost, ham), _logit_share(missed, spam), **style)
    _percent_ticks(axes)
    # A count of zero is drawn as half a message, just inside the edge. Spam missed falls upward, as on any ROC.
    axes.set_xlim(logit(0.4 / (ham + 1)), 0.3)
    axes.set_ylim(logit(0.9), logit(0.4 / (spam + 1)))
    _legend(axes, "lower right", "(1-ROCA)%")
    return figure


def learning_curve(trials: Sequence[Trial]) -> Figure:
    figure, axes = _chart("Messages scored", "(1-ROCA)% so far")
    axes.set_yscale("symlog", linthresh=0.01, linscale=0.3)
    for trial, style in _styled(trials):
        size, both_seen = len(trial.is_spam), int((trial.is_spam != trial.is_spam[0]).argmax()) + 1
        ends = np.unique(np.linspace(max(both_seen, size // 50), size, 100).astype(int))
        axes.plot(ends, [roc_error(trial.is_spam[:end], trial.log_odds[:end]) for end in ends], **style)
    _finish_log_scale(axes)
    axes.set_xlim(left=0)
    _legend(axes, "upper right")
    return figure


def reliability(trials: Sequence[Trial]) -> Figure:
    figure, axes = _chart("Probability of spam given (%)", "Share that was spam (%)")
    reach = 9
    axes.plot([-reach, reach], [-reach, reach], color=GUIDE_COLOUR, linewidth=0.8)
    for trial, style in _styled(trials):
        given = np.clip(trial.log_odds, -reach, reach)
        _, bins, sizes = np.unique(np.round(given / 2), return_inverse=True, return_counts=True)
        spam, centres = np.bincount(bins, trial.is_spam), np.bincount(bins, given) / sizes
        low, middle, high = (logit(betaincinv(spam + 0.5, sizes - spam + 0.5, q)) for q in (0.025, 0.5, 0.975))
        axes.plot(centres, middle, marker="o", markersize=3.5, **style)
        if trial is trials[0]:
            axes.vlines(centres, low, high, color=style["color"], alpha=0.35)
    _percent_ticks(axes)
    axes.set(xlim=(-reach - 0.5, reach + 0.5), ylim=(-reach - 0.5, reach + 0.5))
    _legend(axes, "upper left")
    return figure


def cost_curve(trials: Sequence[Trial], cost_ratio: float) -> Figure:
    figure, axes = _chart("Threshold (log-odds)", "Cost of 1,000 messages, in missed spam")
    axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    cut = math.log(cost_ratio)
    thresholds = np.linspace(min(-5, cut - 5), max(15, cut + 5), 401)
    for trial, style in _styled(trials):
        lost, missed = errors_at(trial.is_spam, trial.log_odds, thresholds)
        axes.plot(thresholds, 1000 * (cost_ratio * lost + missed) / len(trial.is_spam), **style)
    axes.axvline(cut, color=GUIDE_COLOUR, linewidth=0.8, label=f"ln {cost_ratio:g}")
    axes.axhline(1000 * trials[0].is_spam.mean(), color=GUIDE_COLOUR, linewidth=0.8, linestyle="--", label="no filter")
    _finish_log_scale(axes)
    _legend(axes, "best")
    return figure


def fisher(projection: Projection) -> Figure:
    figure, axes = _chart("Position on Fisher's line", "Messages", size=(11, 3.2))
    edges = np.histogram_bin_edges(projection.positions, 80).tolist()
    for label, colour in ("ham", HAM_COLOUR), ("spam", SPAM_COLOUR):
        positions = projection.positions[projection.is_spam == (label == "spam")]
        axes.hist(positions, edges, color=colour, alpha=0.6, label=label)
    _legend(axes, "best")
    return figure


def render(figure: Figure, image_format: str) -> bytes:
    """Draw as "png" or "svg", to the same bytes each time."""
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "spamfilter"}):
        figure.savefig(image, format=image_format, dpi=150, metadata={"Date": None} if image_format == "svg" else None)
    return image.getvalue()


def _chart(x_label: str, y_label: str, size: tuple[float, float] = (5.5, 4.2)) -> tuple[Figure, Axes]:
    figure = Figure(size, layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _styled(trials: Sequence[Trial]) -> Iterator[tuple[Trial, dict[str, Any]]]:
    for number, trial in enumerate(trials):
        round_, colour = divmod(number, len(_COLOURS))
        name = trial.title if trial.title.isascii() else f"filter {number + 1}"
        label = name if len(name) <= 28 else "…" + name[-27:]
        style = {"color": _COLOURS[colour], "linestyle": _DASHES[round_ % len(_DASHES)]}
        # matplotlib reads $ as mathematics, and hides a label that begins with an underscore.
        yield trial, style | {"label": label.replace("$", r"\$").lstrip("_"), "zorder": 2 if number else 3}


def _legend(axes: Axes, place: Any, title: str | None = None) -> None:
    columns = 1 + len(axes.get_lines()) // 9
    axes.legend(loc=place, title=title, fontsize="small", title_fontsize="small", ncols=columns, edgecolor="none")


def _finish_log_scale(axes: Axes) -> None:
    """Show whole decades. The scale is linear near 0, which a perfect filter reaches."""
    low, high = axes.dataLim.intervaly
    axes.set_ylim(
        10 ** math.floor(math.log10(low)) if low > 0 else 0, 10 ** math.ceil(math.log10(max(high, 0.1)) + 0.01)
    )
    axes.yaxis.set_major_formatter("{x:,g}")


def _logit_share(counts: Any, total: int) -> Floats:
    return np.asarray(logit(np.clip(counts, 0.5, total - 0.5) / total))


def _percent_ticks(axes: Axes) -> None:
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(logit(_PERCENT_TICKS / 100), [f"{percent:g}" for percent in _PERCENT_TICKS])

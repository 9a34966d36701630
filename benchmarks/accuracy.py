"""The default model's accuracy, beside bogofilter's."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean

import click
import numpy as np

from benchmarks import bogofilter
from benchmarks.common import Benchmark, grid, heading, on_every_core, sections_argument, table
from benchmarks.corpora import ARRIVAL, SHUFFLED, Corpora, Corpus, Labelled, corpora_argument, split
from benchmarks.rewriting import body_words, common_ham_words, pad
from benchmarks.trials import (
    Sizes,
    bounded,
    called,
    error,
    geometric_mean,
    ham_lost,
    held_out,
    ratio,
    spam_caught,
    thinly_trained,
)
from spamfilter.evaluation.bogofilter import replay as replay_bogofilter
from spamfilter.evaluation.examples import prepare
from spamfilter.evaluation.habits import Habit
from spamfilter.evaluation.metrics import errors_at
from spamfilter.evaluation.replay import Trial, replay
from spamfilter.settings import Settings

COST_RATIOS = (1, 9, 99)
WARM_UP = 500
PADDING = 200
THIN: dict[str, Sizes] = {
    "25 + 25": (25, 25),
    "300 + 25": (300, 25),
    "200 + 200": (200, 200),
    "all + 30": (None, 30),
    "30 + all": (30, None),
}
BOUNDS = (250, 500, 1000, 2000, Settings().keep)

_VERDICT_COLUMNS = ("Ham as spam", "Ham unsure", "Spam as ham", "Spam unsure", "Spam caught", "(1-ROCA)%")


class Study:
    """Each public method prints one section."""

    def __init__(self, corpora: Corpora, draws: int) -> None:
        self._corpora, self._seeds = corpora, range(draws)
        self._replays: dict[tuple[Callable[[Corpus], Trial], Corpus], Trial] = {}

    def online(self) -> None:
        heading("Online", "(1-ROCA)% when each message is scored and then learned. Lower is better.")
        ours, theirs = (list(map(error, self._replayed(way, *self._corpora))) for way in (_ours, _theirs))
        gains = list(map(ratio, theirs, ours))
        rows = [
            [name, f"{own:.4f}", f"{peer:.4f}", f"{gain:.2f}"]
            for name, own, peer, gain in zip(self._corpora, ours, theirs, gains, strict=True)
        ]
        overall = ["geometric mean", "", "", f"{geometric_mean(gains):.2f}"]
        table(["Corpus", "spamfilter", "bogofilter", "Times fewer"], [*rows, overall])

    def calibration(self) -> None:
        heading(
            "Calibration",
            "The cost of cutting online scores at ln L, over the cost of the best cut in hindsight, where a lost ham "
            f"costs L missed spam. The first {WARM_UP} messages, or tenth if that is fewer, are left out.",
        )
        trials = self._replayed(_ours, *self._corpora)
        excess = [[excess_cost(trial, cost_ratio) for cost_ratio in COST_RATIOS] for trial in trials]
        excess.append([geometric_mean(column) for column in zip(*excess, strict=True)])
        rows = (
            [name, *(f"{figure:.2f}" for figure in (*row, geometric_mean(row)))]
            for name, row in zip([*self._corpora, "geometric mean"], excess, strict=True)
        )
        table(["Corpus", *(f"L = {cost_ratio}" for cost_ratio in COST_RATIOS), "Geometric mean"], rows)

    def verdicts(self) -> None:
        training, test = split(self._corpora[SHUFFLED].messages)
        spam = sum(message.is_spam for message in test)
        heading(
            "Verdicts",
            f"The split: every other message of shuffled SpamAssassin is learned, and the remaining "
            f"{len(test) - spam:,} ham and {spam:,} spam are scored. Both filters are at their defaults.",
        )
        table(["Filter", *_VERDICT_COLUMNS], (_verdict_cells([trial]) for trial in _both(training, test)))

    def padding(self) -> None:
        training, test = split(self._corpora[SHUFFLED].messages)
        heading(
            "Padded spam",
            f"The split, with {PADDING} words at the end of the decoded text of each scored spam: those that most "
            "learned ham holds, or the same among words five times commoner in ham than in spam. Neither filter has "
            "learned padded spam. Reached is the spam in whose body spamfilter then finds nine tenths of the words.",
        )
        paddings = {
            "none": [],
            "common in ham": common_ham_words(training, PADDING),
            "and rare in spam": common_ham_words(training, PADDING, times_commoner=5),
        }

        def rows(name: str) -> list[list[str]]:
            words = paddings[name]
            padded = [Labelled(True, pad(message.raw, words)) if message.is_spam else message for message in test]
            found = [len(body_words(message.raw).intersection(words)) for message in padded if message.is_spam]
            reached = f"{mean(number >= 0.9 * len(words) for number in found):.1%}" if words else ""
            return [[name, *_verdict_cells([trial]), reached] for trial in _both(training, padded)]

        pairs = on_every_core(rows, paddings)
        table(["Words", "Filter", *_VERDICT_COLUMNS, "Reached"], (row for pair in pairs for row in pair), labels=2)

    def thin(self) -> None:
        heading(
            "Thin training",
            f"Learned gives the numbers of ham and spam drawn from one half. The other half is scored; "
            f"{len(self._seeds)} draws.",
        )

        def rows(name: str) -> Iterator[list[str]]:
            examples = self._corpora[name].examples
            drawn = grid(lambda sizes, seed: thinly_trained(examples, sizes, seed), THIN.values(), self._seeds)
            for sizes, trials in zip(THIN, drawn, strict=True):
                lost, caught = list(map(ham_lost, trials)), list(map(spam_caught, trials))
                yield [
                    name,
                    sizes,
                    f"{mean(lost):.2%}",
                    f"{max(lost):.2%}",
                    f"{mean(caught):.1%}",
                    f"{min(caught):.1%}",
                ]

        columns = ["Corpus", "Learned", "Ham lost", "At worst", "Spam caught", "At worst"]
        table(columns, [*rows(SHUFFLED), *rows("enron1")], labels=2)

    def unlabelled(self) -> None:
        heading(
            "Unlabelled mail",
            "25 ham and 25 spam are drawn from one half, and the other half is scored before and after the rest of the "
            f"first is learned without labels; means of {len(self._seeds)} draws, geometric for the gain.",
        )

        def row(name: str) -> list[str]:
            examples = self._corpora[name].examples
            before, after = grid(
                lambda more, seed: thinly_trained(examples, (25, 25), seed, more), (False, True), self._seeds
            )
            gains = list(map(ratio, map(error, before), map(error, after)))
            changes = (
                f"{mean(map(measure, before)):{style}} → {mean(map(measure, after)):{style}}"
                for measure, style in ((error, ".3f"), (ham_lost, ".2%"), (spam_caught, ".1%"))
            )
            worst = f"{max(map(ham_lost, before)):.2%} → {max(map(ham_lost, after)):.2%}"
            return [name, f"{geometric_mean(gains):.2f}", f"{min(gains):.2f}", *changes, worst]

        columns = ["Corpus", "Gain", "Least gain", "(1-ROCA)%", "Ham lost", "Spam caught", "Most ham lost"]
        table(columns, (row(name) for name in self._corpora if name != ARRIVAL))

    def bound(self) -> None:
        heading(
            "A bounded store",
            "Online (1-ROCA)% when only the last `keep` messages of each class are kept. The last column is the "
            "geometric mean of each figure over the one at the default.",
        )
        errors = grid(lambda keep, examples: error(bounded(examples, keep)), BOUNDS, self._corpora.examples().values())
        rows = (
            [f"{keep:,}", *(f"{e:.4f}" for e in row), f"{geometric_mean(list(map(ratio, row, errors[-1]))):.2f}"]
            for keep, row in zip(BOUNDS, errors, strict=True)
        )
        table(["`keep`", *self._corpora, "Times the default"], rows)

    def plot(self, path: Path) -> None:
        from spamfilter.evaluation import plots

        trials = [trial for way in (_ours, _theirs) for trial in self._replayed(way, ARRIVAL)]
        path.write_bytes(plots.render(plots.roc(trials), path.suffix[1:].lower()))

    def _replayed(self, way: Callable[[Corpus], Trial], *names: str) -> list[Trial]:
        keys = [(way, self._corpora[name]) for name in names]
        missing = [key for key in keys if key not in self._replays]
        self._replays.update(zip(missing, on_every_core(lambda key: way(key[1]), missing), strict=True))
        return [self._replays[key] for key in keys]


def _ours(corpus: Corpus) -> Trial:
    return replay(corpus.examples)._replace(name="spamfilter")


def _theirs(corpus: Corpus) -> Trial:
    return replay_bogofilter(corpus.examples, Habit())


def _both(training: Sequence[Labelled], test: Sequence[Labelled]) -> tuple[Trial, Trial]:
    return held_out(prepare(training), prepare(test)), bogofilter.held_out(training, test)


def _verdict_cells(draws: Sequence[Trial]) -> list[str]:
    counts = [
        [called(t, False, "spam"), called(t, False, "unsure"), called(t, True, "ham"), called(t, True, "unsure")]
        for t in draws
    ]
    means = (f"{count:g}" for count in np.mean(counts, axis=0).round(1))
    return [draws[0].name, *means, f"{mean(map(spam_caught, draws)):.1%}", f"{mean(map(error, draws)):.4f}"]


def excess_cost(trial: Trial, cost_ratio: float) -> float:
    first = min(WARM_UP, len(trial.is_spam) // 10)
    is_spam, log_odds = trial.is_spam[first:], trial.log_odds[first:]
    lost, missed = errors_at(is_spam, log_odds, np.append([math.log(cost_ratio), -np.inf], log_odds))
    costs = cost_ratio * lost + missed
    return ratio(float(costs[0]), float(costs.min()))


SECTIONS = {
    section.__name__: section
    for section in (
        *(Study.online, Study.calibration, Study.verdicts, Study.padding, Study.thin),
        *(Study.unlabelled, Study.bound),
    )
}


@click.command(cls=Benchmark)
@corpora_argument
@sections_argument(SECTIONS)
@click.option("--draws", type=click.IntRange(1), default=10, show_default=True, help="Where training is drawn by lot.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="FILE.png|svg",
    help="Draw both filters' online ROC on SpamAssassin in order of arrival.",
)
def main(corpora: Corpora, sections: Sequence[str], draws: int, plot: Path | None) -> None:
    """Measure accuracy on the corpora in a folder, beside bogofilter. Name sections to run only those.

    \b
      python -m benchmarks.accuracy corpora
      python -m benchmarks.accuracy corpora verdicts padding --plot roc.png
    """
    study = Study(corpora, draws)
    if plot:
        if plot.suffix.lower() not in (".png", ".svg") or not plot.parent.is_dir():
            raise click.UsageError("--plot takes a .png or .svg file in a folder that exists")
        study.plot(plot)
    for name in sections:
        SECTIONS[name](study)


if __name__ == "__main__":
    main()

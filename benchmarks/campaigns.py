"""How well `campaigns` sets real mail apart from junk.

\b
    python -m benchmarks.campaigns corpora

Each trial groups spam and a few ham, drawn at random from the SpamAssassin corpus.
"""

import random
from statistics import mean

import click

from benchmarks.common import Benchmark, heading, table
from benchmarks.corpora import ARRIVAL, Corpora, Corpus, corpora_argument
from spamfilter.campaigns import content, group

FOLDERS = ((2000, 20), (300, 5))  # the most spam, and the ham


def row(corpus: Corpus, most_spam: int, ham_count: int, trials: int) -> list[object]:
    ham, spam = ([content(e.vector) for e in corpus.examples if e.is_spam == label] for label in (False, True))
    spam_count, results = min(most_spam, len(spam)), []
    for chance in map(random.Random, range(trials)):
        grouping = group(chance.sample(ham, ham_count) + chance.sample(spam, spam_count))
        ham_apart = sum(place < ham_count for place in grouping.misfits)
        results.append((ham_apart, (len(grouping.misfits) - ham_apart) / spam_count, len(grouping.campaigns)))
    apart, spam_apart, campaigns = zip(*results, strict=True)
    folder = f"{spam_count:,} spam and {ham_count} ham"
    return [folder, f"{sum(apart)} of {trials * ham_count}", f"{mean(spam_apart):.0%}", f"{mean(campaigns):.0f}"]


@click.command(cls=Benchmark, help=__doc__)
@corpora_argument
@click.option("--trials", type=click.IntRange(1), default=10, show_default=True)
def main(corpora: Corpora, trials: int) -> None:
    heading("Campaigns", f"{trials} trials of each folder; the last two columns are means.")
    rows = (row(corpora[ARRIVAL], spam, ham, trials) for spam, ham in FOLDERS)
    table(["Folder", "Ham in no campaign", "Spam in no campaign", "Campaigns"], rows)


if __name__ == "__main__":
    main()

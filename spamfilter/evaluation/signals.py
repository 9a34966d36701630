"""What separates ham from spam in a corpus as a whole: Fisher's line through the fields, and a network of tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.bayes import FisherProjection, search_structure
from spamfilter.evaluation.examples import Example
from spamfilter.evaluation.metrics import Floats, Labels
from spamfilter.evaluation.replay import ReplayFilter
from spamfilter.features.extract import extract
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES
from spamfilter.models.dependence import Columns, most_informative
from spamfilter.models.gaussian import blurred, held_out_sample
from spamfilter.settings import Settings

SIGNALS = 12
_CANDIDATES = 300
_ALIKE = 0.7  # correlation


class Projection(NamedTuple):
    positions: Floats  # of messages on the line, spam to the right
    is_spam: Labels
    separation: float


class Signal(NamedTuple):
    field: str
    token: str
    ham_share: float  # of the ham, how much holds it
    spam_share: float


class Network(NamedTuple):
    signals: list[Signal]
    links: list[tuple[int, int]]  # between rows: 0 is the label, and the signals follow


def project(examples: Sequence[Example]) -> Projection | None:
    """Project evidence that leaves each message out. Return None if the distinct messages are all of one class."""
    replayed = ReplayFilter(Settings())
    replayed.learn_all(example.entry for example in examples)
    if not replayed.engine.known().ready:
        return None
    sample = held_out_sample(replayed.engine.ledger)
    fisher = FisherProjection().fit(*blurred(sample))
    return Projection(fisher.transform(sample.evidence), sample.is_spam, fisher.separation_)


def dependencies(examples: Sequence[Example], default_charset: str) -> Network:
    """Search for the Bayesian network of lowest BIC over the label and the most informative tokens."""
    is_spam = np.array([example.is_spam for example in examples])
    ham, spam = ([example.vector for example in examples if example.is_spam == label] for label in (False, True))
    ids = most_informative(ham, spam, _CANDIDATES)
    columns = Columns(ids)
    rows = np.array([columns.row(example.vector) for example in examples])
    chosen = _unalike(rows)
    signals = []
    for column in chosen:
        key, held = ids[column], rows[:, column]
        reread = examples[int(held.argmax())].reread
        assert reread
        token = extract(reread(), default_charset, spelled=True).spellings.get(key, "")
        signals.append(Signal(FIELD_NAMES[key & FIELD_MASK], token, held[~is_spam].mean(), held[is_spam].mean()))
    parents = search_structure(np.column_stack([is_spam, rows[:, chosen]]), max_parents=2)
    links = [(min(child, parent), max(child, parent)) for child, some in enumerate(parents) for parent in some]
    return Network(signals, sorted(links))


def _unalike(rows: NDArray[np.uint8]) -> list[int]:
    """Take columns in order, passing over near copies: one mailing list's headers would fill the picture."""
    chosen: list[int] = []
    for column in np.flatnonzero(np.ptp(rows, axis=0)).tolist():
        if all(abs(np.corrcoef(rows[:, column], rows[:, other])[0, 1]) < _ALIKE for other in chosen):
            chosen.append(column)
            if len(chosen) == SIGNALS:
                break
    return chosen

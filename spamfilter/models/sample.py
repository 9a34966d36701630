"""The evidence that the default model is fitted on, as arrays for the general estimators."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.counts import HAM, SPAM, Knowledge
from spamfilter.models.excerpt import sample_with_counts
from spamfilter.models.fieldwise import Fieldwise


class Sample(NamedTuple):
    evidence: NDArray[np.float64]  # a row a message, a column a term
    is_spam: NDArray[np.bool_]


def held_out_sample(knowledge: Knowledge, alpha: float = Fieldwise.default_alpha) -> Sample:
    ham, spam, excerpt = sample_with_counts(knowledge)
    rows = excerpt.held_out(ham, HAM, alpha) + excerpt.held_out(spam, SPAM, alpha)
    return Sample(np.array(rows), np.arange(len(rows)) >= len(ham))

"""The evidence that the default model is fitted on, as arrays for the general estimators."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.counts import Knowledge
from spamfilter.models.fieldwise import Fieldwise
from spamfilter.models.fitting import held_out_rows


class Sample(NamedTuple):
    evidence: NDArray[np.float64]  # a row a message, a column a term
    is_spam: NDArray[np.bool_]


def held_out_sample(knowledge: Knowledge, alpha: float = Fieldwise.default_alpha) -> Sample:
    ham, spam = held_out_rows(knowledge, alpha)
    return Sample(np.array(ham + spam), np.arange(len(ham) + len(spam)) >= len(ham))

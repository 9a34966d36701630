"""The evidence that the default model is fitted on, as arrays for the general estimators."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamfilter.counts import Knowledge
from spamfilter.models.excerpt import Excerpt, first_messages
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING


class Sample(NamedTuple):
    evidence: NDArray[np.float64]  # a row a message, a column a term
    is_spam: NDArray[np.bool_]


def held_out_sample(knowledge: Knowledge, alpha: float = TUNING.alpha) -> Sample:
    ham, spam = first_messages(knowledge)
    excerpt = Excerpt(knowledge, [message.vector for message in ham + spam])
    rows = excerpt.evidence(Scorer(excerpt.state, alpha), ham, spam)
    return Sample(np.array(rows), np.arange(len(rows)) >= len(ham))

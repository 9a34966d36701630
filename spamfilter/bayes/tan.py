"""Tree-augmented naive Bayes."""

import numpy as np

from spamfilter.bayes._arrays import Ints
from spamfilter.bayes._pairs import TreeAugmented


class TAN(TreeAugmented):
    """Features form the spanning tree of greatest mutual information given the class, rooted at column 0."""

    def _choose_parents(self) -> Ints:
        # Prim's algorithm. `best` is each column's strongest link into the tree, and -inf once it has joined.
        information = self._information()
        parents, best = np.zeros(len(information), dtype=np.intp), np.full(len(information), -np.inf)
        newest = 0
        for _ in range(len(information) - 1):
            information[:, newest] = best[newest] = -np.inf
            parents[information[newest] > best] = newest
            np.maximum(best, information[newest], out=best)
            newest = int(best.argmax())
        return parents

"""What the five kinds of naive Bayes share."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from spamfilter.bayes._arrays import Floats, Ints, Labels, Seed
from spamfilter.bayes._estimates import Estimate
from spamfilter.bayes._generative import Generative


@dataclass(eq=False, kw_only=True)
class NaiveBayes(Generative):
    """Features are independent given the class. Only sums are kept; the prior is applied on reading."""

    alpha: float = 1.0
    estimate: Estimate = "mean"

    @abstractmethod
    def _draw_rows(self, targets: Ints, rng: np.random.Generator) -> Floats | Ints:
        """One row from each of these classes."""

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> tuple[Floats, Labels]:
        """Draw rows and their labels from the fitted model."""
        rng = np.random.default_rng(random_state)
        targets = self._draw_classes(n_samples, rng)
        return self._draw_rows(targets, rng).astype(np.float64), self.classes_[targets]

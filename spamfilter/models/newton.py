"""The posterior mode of a small logistic regression. Compiled; the C types are in newton.pxd.

`bayes.LogisticRegression` gives the same answer, and a test holds the two together. Every correction ends in this fit,
and loading numpy for it would take thirty times as long as the fit does.
"""

import math
from array import array
from collections.abc import Sequence
from itertools import chain

_STEPS, _HALVINGS = 100, 60
_TOLERANCE = 1e-10

Numbers = Sequence[float]


class Posterior:
    def __init__(self, rows: Sequence[Numbers], weights: Numbers, means: Numbers, precisions: Numbers) -> None:
        """`weights` are those of the rows. Precisions are above 0."""
        self._rows, self._weights = array("d", list(chain.from_iterable(rows))), array("d", weights)
        self._means, self._precisions = array("d", means), array("d", precisions)
        self._size = len(means)

    def mode(self, targets: Numbers, start: Numbers = ()) -> list[float]:
        """Fit to each row's probability of the second class.

        Each Newton step is halved until it lowers the loss: full ones diverge where the classes separate.
        """
        self._targets = array("d", targets)
        point = list(start or self._means)
        loss = self._loss(array("d", point))
        for _ in range(_STEPS):
            step, slope = self._newton_step(array("d", point))
            for halvings in range(_HALVINGS):
                length = 0.5**halvings
                trial = [value + length * change for value, change in zip(point, step, strict=True)]
                if (trial_loss := self._loss(array("d", trial))) <= loss - 1e-4 * length * slope:
                    break
            else:
                break
            point, loss = trial, trial_loss
            if slope <= _TOLERANCE * (1 + loss):
                break
        return point

    def _margin(self, row: int, point: Numbers) -> float:
        margin = 0.0
        for column in range(self._size):
            margin += self._rows[row * self._size + column] * point[column]
        return margin

    def _loss(self, point: Numbers) -> float:
        loss = 0.0
        for row in range(len(self._weights)):
            margin = self._margin(row, point)
            loss += self._weights[row] * (_softplus(margin) - self._targets[row] * margin)
        for column in range(self._size):
            loss += 0.5 * self._precisions[column] * (point[column] - self._means[column]) ** 2
        return loss

    def _newton_step(self, point: Numbers) -> tuple[list[float], float]:
        """Return the full step, and the rate at which the loss falls along it."""
        size = self._size
        downhill, hessian = array("d", [0.0]) * size, array("d", [0.0]) * (size * size)
        for i in range(size):
            downhill[i] = self._precisions[i] * (self._means[i] - point[i])
            hessian[i * size + i] = self._precisions[i]
        for row in range(len(self._weights)):
            chance = math.exp(-_softplus(-self._margin(row, point)))
            for i in range(size):
                pull = self._weights[row] * self._rows[row * size + i]
                downhill[i] += pull * (self._targets[row] - chance)
                for j in range(i, size):
                    hessian[i * size + j] += pull * chance * (1 - chance) * self._rows[row * size + j]
        gradient = list(downhill)
        step = _solve(hessian, downhill)
        return step, sum([first * second for first, second in zip(gradient, step, strict=True)])


def _softplus(value: float) -> float:
    return max(value, 0.0) + math.log1p(math.exp(-math.fabs(value)))


def _solve(upper: "array[float]", right: "array[float]") -> list[float]:
    """Solve a positive definite system, given by its upper half, by elimination. It overwrites both arguments."""
    size = len(right)
    for pivot in range(size):
        for i in range(pivot + 1, size):
            factor = upper[pivot * size + i] / upper[pivot * size + pivot]
            right[i] -= factor * right[pivot]
            for j in range(i, size):
                upper[i * size + j] -= factor * upper[pivot * size + j]
    for i in reversed(range(size)):
        for j in range(i + 1, size):
            right[i] -= upper[i * size + j] * right[j]
        right[i] /= upper[i * size + i]
    return list(right)

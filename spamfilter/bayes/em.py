"""Expectation-maximisation, for any model that supplies the two steps."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

Parameters = TypeVar("Parameters")
Expected = TypeVar("Expected")


@dataclass(frozen=True)
class EMResult(Generic[Parameters]):
    """`objectives` has the start's value and one for each round kept. The last is that of `parameters`."""

    parameters: Parameters
    objectives: tuple[float, ...]
    converged: bool


def run_em(
    starts: Iterable[Parameters],
    e_step: Callable[[Parameters], tuple[Expected, float]],
    m_step: Callable[[Expected], Parameters],
    *,
    max_rounds: int = 100,
    tol: float = 1e-6,
) -> EMResult[Parameters]:
    """Climb from each start, and return the run that ends highest.

    `e_step(parameters)` returns the expected statistics and the objective at those parameters. `m_step(statistics)`
    returns new parameters, and must not change earlier ones. A run ends when a round gains less than `tol`, and a
    round that lowers the objective is discarded.
    """

    def expect(parameters: Parameters) -> tuple[Expected, float]:
        expected, objective = e_step(parameters)
        if math.isnan(objective):
            raise ValueError("the E step gave an objective of NaN")
        return expected, objective

    def climb(parameters: Parameters) -> EMResult[Parameters]:
        expected, objective = expect(parameters)
        objectives, converged = [objective], False
        while not converged and len(objectives) <= max_rounds:
            candidate = m_step(expected)
            expected, objective = expect(candidate)
            converged = objective < objectives[-1] + tol
            if objective >= objectives[-1]:
                parameters = candidate
                objectives.append(objective)
        return EMResult(parameters, tuple(objectives), converged)

    if max_rounds < 0 or not tol >= 0:
        raise ValueError("max_rounds and tol must not be negative")
    best = max(map(climb, starts), key=lambda run: run.objectives[-1], default=None)
    if best is None:
        raise ValueError("EM needs at least one start")
    return best

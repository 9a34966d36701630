"""Sampling from a Bayesian network, given as one factor for each variable: its parents, then itself."""

from collections.abc import Iterator

import numpy as np

from spamfilter.bayes._arrays import Floats, Ints, draw
from spamfilter.bayes._elimination import Factor

CHAINS = 100
_PROPOSALS = 100 * CHAINS


def sample_forward(
    factors: list[Factor], evidence: dict[int, int], count: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Draw rows with the evidence held fixed, and the log chance of the evidence in each. Parents must come first."""
    rows, log_weights = np.zeros((count, len(factors)), dtype=np.intp), np.zeros(count)
    for factor in factors:
        variable = factor.variables[-1]
        logs = _along(factor, variable, rows)
        if variable in evidence:
            rows[:, variable] = evidence[variable]
            log_weights += logs[:, evidence[variable]]
        else:
            rows[:, variable] = draw(np.exp(logs), rng)
    return rows, log_weights


def gibbs_sweeps(factors: list[Factor], evidence: dict[int, int], rng: np.random.Generator) -> Iterator[Ints]:
    """Run CHAINS chains side by side, and yield their states after each sweep."""
    rows = _weighted_starts(factors, evidence, rng)
    blankets = {v: [f for f in factors if v in f.variables] for v in range(len(factors)) if v not in evidence}
    while True:
        for variable, blanket in blankets.items():
            logs = np.sum([_along(factor, variable, rows) for factor in blanket], axis=0)
            rows[:, variable] = draw(np.exp(logs - logs.max(axis=1, keepdims=True)), rng)
        yield rows.copy()


def _weighted_starts(factors: list[Factor], evidence: dict[int, int], rng: np.random.Generator) -> Ints:
    """Zeros in the tables can trap a chain where it starts, so the starts are drawn roughly from the posterior."""
    rows, log_weights = sample_forward(factors, evidence, _PROPOSALS, rng)
    if np.isneginf(log_weights).all():
        raise ValueError("the evidence is impossible in this network, or too unlikely to sample")
    weights = np.exp(log_weights - log_weights.max())
    return rows[rng.choice(len(rows), CHAINS, p=weights / weights.sum())]


def _along(factor: Factor, variable: int, rows: Ints) -> Floats:
    """As rows by values, the factor for each value of one variable, with the others as in the row."""
    table = np.moveaxis(factor.table, factor.variables.index(variable), -1)
    cells = tuple(rows[:, other] for other in factor.variables if other != variable)
    return np.broadcast_to(table[cells], (len(rows), table.shape[-1]))

"""Exact inference by variable elimination, in log space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spamfilter.bayes._arrays import Floats, log_sum_exp

MAX_CELLS = 2**24


@dataclass(frozen=True)
class Factor:
    """A table of logarithms with an axis for each variable."""

    variables: tuple[int, ...]
    table: Floats

    def given(self, evidence: dict[int, int]) -> "Factor":
        cell = tuple(evidence.get(variable, slice(None)) for variable in self.variables)
        return Factor(tuple(v for v in self.variables if v not in evidence), np.asarray(self.table[cell]))

    def spread_over(self, variables: Sequence[int]) -> Floats:
        """The table with its axes in this order, and an axis of length 1 for each variable that it lacks."""
        order = [self.variables.index(variable) for variable in variables if variable in self.variables]
        lacking = [axis for axis, variable in enumerate(variables) if variable not in self.variables]
        return np.expand_dims(self.table.transpose(order), lacking)


def eliminate(factors: list[Factor], kept: Sequence[int], sizes: Sequence[int]) -> Floats:
    """Sum every other variable out of the product of the factors, always the one that needs the smallest table."""
    cliques: dict[int, set[int]] = {}
    for factor in factors:
        for variable in set(factor.variables).difference(kept):
            cliques.setdefault(variable, set()).update(factor.variables)
    while cliques:
        variable = min(cliques, key=lambda candidate: math.prod(sizes[v] for v in cliques[candidate]))
        others = tuple(cliques.pop(variable) - {variable})
        product = _multiply([f for f in factors if variable in f.variables], (*others, variable), sizes)
        factors = [f for f in factors if variable not in f.variables] + [Factor(others, log_sum_exp(product))]
        for other in cliques.keys() & others:
            cliques[other] = cliques[other].union(others) - {variable}
    return _multiply(factors, kept, sizes)


def _multiply(factors: list[Factor], variables: Sequence[int], sizes: Sequence[int]) -> Floats:
    shape = [sizes[variable] for variable in variables]
    if math.prod(shape) > MAX_CELLS:
        raise ValueError(f"exact inference needs a table of {math.prod(shape):,} cells here: use gibbs instead")
    product = np.zeros(shape)
    for factor in factors:
        product += factor.spread_over(variables)
    return product

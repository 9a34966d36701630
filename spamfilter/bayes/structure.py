"""The search for a Bayesian network's structure."""

from collections.abc import Iterator
from functools import cache
from itertools import permutations
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Ints, normalise
from spamfilter.bayes._codes import as_codes, count_categories, count_table

_Graph: TypeAlias = tuple[frozenset[int], ...]

# Steps without a better graph before giving up. Turning a chain of edges round takes several that gain nothing.
_PATIENCE = 100


def search_structure(X: ArrayLike, max_parents: int = 3) -> list[tuple[int, ...]]:
    """The parents of each column, in the graph of lowest BIC that a tabu search finds.

    Each step adds, removes or reverses an edge, and never returns to a graph. Data alone cannot tell the direction of
    every edge, so do not read them as causes.
    """
    codes = as_codes(X)
    if not len(codes) or max_parents < 0:
        raise ValueError("the search needs at least one row, and max_parents must not be negative")
    sizes = count_categories(codes, 1)
    patterns, counts = np.unique(codes, axis=0, return_counts=True)
    patterns, weights = np.asfortranarray(patterns), counts.astype(np.float64)

    @cache
    def family_bic(child: int, parents: frozenset[int]) -> float:
        family = [*parents, child]
        return _family_bic(patterns[:, family], sizes[family], weights)

    def bic(graph: _Graph) -> float:
        # Rounded so that equivalent graphs tie, and the choice among them is the same on every machine.
        return round(sum(map(family_bic, range(len(graph)), graph)), 6)

    # A constant column would be a free parent of everything.
    varying = np.flatnonzero(np.ptp(codes, axis=0)).tolist()
    graph: _Graph = (frozenset(),) * len(sizes)
    best, visited, stale = graph, {graph}, 0
    while stale < _PATIENCE and (moves := [g for g in _neighbours(graph, varying, max_parents) if g not in visited]):
        graph = min(moves, key=bic)
        visited.add(graph)
        best, stale = (graph, 0) if bic(graph) < bic(best) else (best, stale + 1)
    return [tuple(sorted(parents)) for parents in best]


def _family_bic(codes: Ints, sizes: Ints, weights: Floats) -> float:
    """What the last column, given the others, adds to the BIC."""
    counts = count_table(codes, tuple(sizes), weights)
    seen = counts > 0
    log_likelihood = counts[seen] @ np.log(normalise(counts)[seen])
    return float(sizes[:-1].prod() * (sizes[-1] - 1) * np.log(weights.sum()) - 2 * log_likelihood)


def _neighbours(graph: _Graph, variables: list[int], max_parents: int) -> Iterator[_Graph]:
    """Every acyclic graph that differs in one edge."""

    @cache
    def ancestors(variable: int) -> frozenset[int]:
        return graph[variable].union(*map(ancestors, graph[variable]))

    for parent, child in permutations(variables, 2):
        if parent in graph[child]:
            removed = _toggle(graph, parent, child)
            yield removed
            if len(graph[parent]) < max_parents and not any(parent in ancestors(other) for other in graph[child]):
                yield _toggle(removed, child, parent)
        elif len(graph[child]) < max_parents and child not in ancestors(parent):
            yield _toggle(graph, parent, child)


def _toggle(graph: _Graph, parent: int, child: int) -> _Graph:
    return (*graph[:child], graph[child] ^ {parent}, *graph[child + 1 :])

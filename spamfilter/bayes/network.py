"""A Bayesian network over discrete variables."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Ints, Seed, as_weights, check_not_negative, log, normalise
from spamfilter.bayes._base import Estimator, check_fitted
from spamfilter.bayes._codes import as_codes, count_categories, count_table
from spamfilter.bayes._elimination import Factor, eliminate
from spamfilter.bayes._estimates import Estimate, pseudo_count
from spamfilter.bayes._gibbs import CHAINS, gibbs_sweeps, sample_forward


@dataclass(eq=False)
class BayesianNetwork(Estimator):
    """Variable `v` is column `v`, and `parents[v]` lists the variables that it depends on.

    `tables_[v]` holds P(v | parents), with an axis for each parent in that order and then one for `v`. Each of its
    distributions has a Dirichlet(alpha) prior.
    """

    parents: Sequence[Sequence[int]]
    _: KW_ONLY
    alpha: float = 1.0
    estimate: Estimate = "mean"
    min_categories: ArrayLike = 2

    _estimator_type = "density_estimator"
    _accepts = ("categorical", "allow_nan", "positive_only")

    @classmethod
    def from_tables(cls, parents: Sequence[Sequence[int]], tables: Sequence[ArrayLike]) -> Self:
        """A network whose tables are known."""
        network = cls(parents)
        network._set_tables([np.array(table, dtype=np.float64, ndmin=1) for table in tables])
        return network

    def fit(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate each table from the rows in which the variable and its parents are not missing."""
        codes = as_codes(X, len(self.parents), missing=True)
        weights, sizes = as_weights(sample_weight, len(codes)), count_categories(codes, self.min_categories)
        counts = [count_table(codes[:, family], tuple(sizes[family]), weights) for family in self._families()]
        self._set_tables([normalise(count + pseudo_count(self.estimate, self.alpha)) for count in counts])
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log chance of each complete row."""
        check_fitted(self)
        codes = as_codes(X, self.n_features_in_)
        if (codes >= self.n_categories_).any():
            raise ValueError("X holds a value that the network does not have: raise min_categories and fit again")
        return np.asarray(np.sum([f.table[tuple(codes[:, f.variables].T)] for f in self._factors], axis=0))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log chance."""
        return float(self.score_samples(X).mean())

    def query(self, variables: int | Sequence[int], evidence: Mapping[int, int] | None = None) -> Floats:
        """P(variables | evidence), exactly, with an axis for each variable asked for."""
        logs = self._log_joint(*self._question(variables, evidence))
        if np.isneginf(logs).all():
            raise ValueError("the evidence is impossible in this network")
        chances = np.exp(logs - logs.max())
        return np.asarray(chances / chances.sum())

    def gibbs(
        self,
        variables: int | Sequence[int],
        evidence: Mapping[int, int] | None = None,
        *,
        n_samples: int = 10_000,
        burn_in: int = 50,
        random_state: Seed = None,
    ) -> Floats:
        """Estimate what `query` computes, by Gibbs sampling. Each chain first discards `burn_in` sweeps."""
        asked, known = self._question(variables, evidence)
        if n_samples < 1 or burn_in < 0:
            raise ValueError("n_samples must be at least 1, and burn_in at least 0")
        sweeps = gibbs_sweeps(self._factors, known, np.random.default_rng(random_state))
        kept = islice(sweeps, burn_in, burn_in + n_samples // CHAINS + 1)
        samples = np.concatenate([rows[:, asked] for rows in kept])[:n_samples]
        return count_table(samples, tuple(self.n_categories_[asked])) / n_samples

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> Ints:
        """Draw complete rows."""
        check_fitted(self)
        return sample_forward(self._factors, {}, n_samples, np.random.default_rng(random_state))[0]

    def _log_joint(self, asked: list[int], known: dict[int, int]) -> Floats:
        # A variable with no descendant in the question sums to 1.
        needed = {*asked, *known}
        for factor in reversed(self._factors):
            if factor.variables[-1] in needed:
                needed.update(factor.variables)
        factors = [factor.given(known) for factor in self._factors if factor.variables[-1] in needed]
        return eliminate(factors, asked, self.n_categories_.tolist())

    def _question(
        self, variables: int | Sequence[int], evidence: Mapping[int, int] | None
    ) -> tuple[list[int], dict[int, int]]:
        check_fitted(self)
        asked, known = np.atleast_1d(variables).tolist(), dict(evidence or {})
        named = [*asked, *known]
        if not asked or len(set(named)) < len(named) or not set(named) <= set(range(self.n_features_in_)):
            raise ValueError(f"ask for variables from 0 to {self.n_features_in_ - 1}, each once and not as evidence")
        for variable, value in known.items():
            if value not in range(self.n_categories_[variable]):
                raise ValueError(f"variable {variable} has no value {value!r}")
        return [int(variable) for variable in asked], {variable: int(value) for variable, value in known.items()}

    def _families(self) -> list[list[int]]:
        families = [[*parents, variable] for variable, parents in enumerate(self.parents)]
        for family in families:
            if len(set(family)) < len(family) or min(family) < 0 or max(family) >= len(families):
                raise ValueError(f"the parents of variable {family[-1]} must be other variables, each named once")
        return families

    def _parents_first(self) -> list[int]:
        try:
            return list(TopologicalSorter(dict(enumerate(self.parents))).static_order())
        except CycleError as error:
            raise ValueError(f"the network has a cycle: {error.args[1]}") from None

    def _set_tables(self, tables: list[Floats]) -> None:
        families, sizes = self._families(), np.array([table.shape[-1] for table in tables])
        if len(tables) != len(families):
            raise ValueError(f"there must be a table for each of the {len(families)} variables")
        for family, table in zip(families, tables, strict=True):
            check_not_negative("every chance", table)
            shape = tuple(sizes[family].tolist())
            if table.shape != shape or np.abs(table.sum(axis=-1) - 1).max() > 1e-6:
                raise ValueError(f"table {family[-1]} must have the shape {shape} and sum to 1 along its last axis")
        self._factors = [Factor(tuple(families[v]), log(tables[v])) for v in self._parents_first()]
        self.tables_, self.n_categories_, self.n_features_in_ = tables, sizes, len(tables)

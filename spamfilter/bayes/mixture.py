"""A mixture of Gaussians, fitted by EM from a start by k-means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Ints, Seed, as_matrix, log_sum_exp
from spamfilter.bayes._base import Estimator, check_fitted
from spamfilter.bayes.em import EMResult, run_em

_K_MEANS_ROUNDS = 20


@dataclass(frozen=True)
class _Components:
    """Each covariance is its `variances` along its `axes`, which are the columns themselves if None."""

    weights: Floats
    means: Floats
    variances: Floats
    axes: Floats | None

    def log_joint(self, rows: Floats) -> Floats:
        """Log P(component, row), as components by rows."""
        distances = np.empty((len(self.weights), len(rows)))
        for index, mean in enumerate(self.means):
            deviations = rows - mean if self.axes is None else (rows - mean) @ self.axes[index]
            distances[index] = np.square(deviations, out=deviations) @ (1 / self.variances[index])
        constants = np.log(self.weights) - np.log(2 * np.pi * self.variances).sum(axis=1) / 2
        return np.asarray(constants[:, None] - distances / 2)

    def bic(self, rows: Floats) -> float:
        count, columns = self.means.shape
        spreads = columns if self.axes is None else columns * (columns + 1) // 2
        parameters = count * (1 + columns + spreads) - 1
        return float(parameters * np.log(len(rows)) - 2 * log_sum_exp(self.log_joint(rows), axis=0).sum())


@dataclass(eq=False)
class GaussianMixture(Estimator):
    """Given several values of `n_components`, fits each and keeps the one of lowest BIC.

    Each fit is the best of `n_init` runs from k-means. No component is narrower than `min_variance` in any direction:
    unlike a constant added to the diagonal, a floor keeps the M step exact, so that the likelihood never falls.
    """

    n_components: int | Sequence[int] = 1
    covariance_type: Literal["full", "diag"] = "full"
    n_init: int = 3
    min_variance: float = 1e-6
    max_iter: int = 100
    tol: float = 1e-3
    random_state: Seed = 0

    _estimator_type = "density_estimator"

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rows, sizes = as_matrix(X), np.atleast_1d(self.n_components)
        self._check(len(rows), sizes)
        rng = np.random.default_rng(self.random_state)
        # Centred, because k-means expands its squares, which loses the digits of data far from the origin.
        centre = rows.mean(axis=0)
        rows = rows - centre
        runs = (self._run(rows, size, rng) for size in np.unique(np.minimum(sizes, len(rows))))
        best = min(runs, key=lambda run: run.parameters.bic(rows))
        self._components = replace(best.parameters, means=best.parameters.means + centre)
        self.weights_, self.means_ = self._components.weights, self._components.means
        self.n_components_, self.n_features_in_ = self.means_.shape
        self.converged_ = best.converged
        return self

    @property
    def covariances_(self) -> Floats:
        """A matrix for each component, or a row of variances if diagonal."""
        variances, axes = self._components.variances, self._components.axes
        return variances if axes is None else (axes * variances[:, None]) @ axes.transpose(0, 2, 1)

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log density of each row."""
        return log_sum_exp(self._log_joint(X), axis=0)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log density."""
        return float(self.score_samples(X).mean())

    def predict_proba(self, X: ArrayLike) -> Floats:
        """P(component | row), as rows by components."""
        return _responsibilities(self._log_joint(X))[0].T

    def predict(self, X: ArrayLike) -> Ints:
        """The most probable component of each row."""
        return np.asarray(self._log_joint(X).argmax(axis=0))

    def bic(self, X: ArrayLike) -> float:
        """The Bayesian information criterion. Lower is better."""
        check_fitted(self)
        return self._components.bic(as_matrix(X, self.n_features_in_))

    def _log_joint(self, X: ArrayLike) -> Floats:
        check_fitted(self)
        return self._components.log_joint(as_matrix(X, self.n_features_in_))

    def _check(self, rows: int, sizes: Ints) -> None:
        if not rows:
            raise ValueError("there are no rows to learn from")
        if not sizes.size or sizes.min() < 1 or self.n_init < 1:
            raise ValueError("n_components and n_init must be at least 1")
        if self.covariance_type not in ("full", "diag"):
            raise ValueError(f"covariance_type must be 'full' or 'diag', not {self.covariance_type!r}")
        if not 0 < self.min_variance < np.inf:
            raise ValueError("min_variance must be finite and above 0")

    def _run(self, rows: Floats, size: int, rng: np.random.Generator) -> EMResult[_Components]:
        def e_step(components: _Components) -> tuple[Floats, float]:
            shares, log_densities = _responsibilities(components.log_joint(rows))
            return shares, float(log_densities.mean())

        m_step = partial(self._maximise, rows)
        starts = (m_step(_k_means(rows, size, rng)) for _ in range(self.n_init if size > 1 else 1))
        return run_em(starts, e_step, m_step, max_rounds=self.max_iter, tol=self.tol)

    def _maximise(self, rows: Floats, shares: Floats) -> _Components:
        # A component that has lost all its rows has no mean, and is dropped.
        shares = shares[shares.sum(axis=1) > 1e-10]
        masses = shares.sum(axis=1)
        shares /= masses[:, None]
        means = shares @ rows
        groups = ((share, rows - mean) for share, mean in zip(shares, means, strict=True))
        if self.covariance_type == "diag":
            variances, axes = np.array([share @ np.square(gaps, out=gaps) for share, gaps in groups]), None
        else:
            variances, axes = np.linalg.eigh(np.array([(gaps.T * share) @ gaps for share, gaps in groups]))
        return _Components(masses / masses.sum(), means, np.maximum(variances, self.min_variance), axes)


def _responsibilities(log_joint: Floats) -> tuple[Floats, Floats]:
    """P(component | row) as components by rows, and each row's log density."""
    log_densities = log_sum_exp(log_joint, axis=0)
    log_shares = log_joint - log_densities
    # Subnormal shares would slow every later product many times over.
    return np.exp(log_shares, out=np.zeros_like(log_shares), where=log_shares > -300), log_densities


def _k_means(rows: Floats, clusters: int, rng: np.random.Generator) -> Floats:
    """Memberships of 0 or 1, as clusters by rows. There are fewer clusters if there are too few distinct rows."""
    nearest = _nearest(rows, _spread_seeds(rows, clusters, rng))
    for _ in range(_K_MEANS_ROUNDS):
        members = _memberships(nearest)
        previous, nearest = nearest, _nearest(rows, members @ rows / members.sum(axis=1, keepdims=True))
        if np.array_equal(previous, nearest):
            break
    return _memberships(nearest)


def _spread_seeds(rows: Floats, clusters: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++: of a few rows drawn by squared distance from the seeds so far, keep the one that helps most."""
    seeds = [rng.integers(len(rows))]
    gaps = ((rows - rows[seeds[0]]) ** 2).sum(axis=1)
    while len(seeds) < clusters and gaps.any():
        candidates = rng.choice(len(rows), 2 + int(np.log(clusters)), p=gaps / gaps.sum())
        trials = np.minimum(gaps, [((rows - rows[candidate]) ** 2).sum(axis=1) for candidate in candidates])
        best = trials.sum(axis=1).argmin()
        seeds.append(candidates[best])
        gaps = trials[best]
    return rows[np.array(seeds)]


def _nearest(rows: Floats, centres: Floats) -> Ints:
    return np.asarray(((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1))


def _memberships(nearest: Ints) -> Floats:
    return np.asarray(np.unique(nearest)[:, None] == nearest, dtype=np.float64)

"""k-means, as a start for a mixture."""

import numpy as np

from spamfilter.bayes._arrays import Floats, Ints

_ROUNDS = 20


def k_means(rows: Floats, clusters: int, rng: np.random.Generator) -> Floats:
    """Memberships of 0 or 1, as clusters by rows. There are fewer clusters if there are too few distinct rows."""
    nearest = _nearest(rows, _spread_seeds(rows, clusters, rng))
    for _ in range(_ROUNDS):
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

"""Group junk into campaigns, and set apart the messages that fit none.

1. A message is the set of its content tokens, weighted by rarity and scaled to length 1. An image gives none.
2. The vectors are projected onto their leading singular directions, where a Gaussian mixture is chosen by BIC.
3. Unrelated small campaigns fall together in so few dimensions, so each component is parted into sets that are ALIKE.
4. A member stays only if it FITS the rest of its set. A set of two or more is a campaign.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from spamfilter._primitives.ints import zeros
from spamfilter.bayes.mixture import GaussianMixture
from spamfilter.features.matrix import to_matrix
from spamfilter.features.vector import FIELD_MASK, Field, Vector

# Headers tell how mail reached this mailbox, which real mail shares with junk. So only content counts.
_WORDS = (Field.SUBJECT, Field.BODY, Field.URL)
_CONTENT = (*_WORDS, Field.PAIRS)
ALIKE = 0.35  # the cosine at which two messages are versions of one another
FITS = 0.55  # the least cosine between a member and the rest of its campaign
_RAREST = 5  # one message in this many; rarer tokens weigh no more, or random padding would hide a campaign
_DIMENSIONS = 40
_COMPONENTS = (1, 2, 4, 8, 16, 32, 64, 128)
_NARROWEST = 0.2 / _DIMENSIONS  # variance; without a floor every set of exact copies would claim a component
SAMPLE = 2000  # messages that the projection and the mixture are fitted on
ANCHORS = 1000  # members of a component that each of the others is compared with

Places = NDArray[np.intp]


class Campaign(NamedTuple):
    members: list[int]  # places among the messages, in order
    typical: int  # the member nearest the centre
    telling: list[int]  # ids of the typical member's words, the most telling first


class Grouping(NamedTuple):
    campaigns: list[Campaign]  # the largest first
    misfits: list[int]


def content(vector: Vector) -> Vector:
    """Keep what the grouping reads: the presence of each token of the content."""
    ids, kept = np.frombuffer(vector.ids, np.uint64), zeros(0)
    kept.frombytes(ids[np.isin(ids & np.uint64(FIELD_MASK), _CONTENT)].tobytes())
    return Vector(kept, b"\1" * len(kept))


def group(contents: Sequence[Vector]) -> Grouping:
    rows, ids = _weighted(contents)
    if not rows.nnz:
        return Grouping([], list(range(len(contents))))
    sets = [members for component in _split(_components(rows)) for members in _versions(rows, component)]
    groups = [tight for members in sets for tight in _tighten(rows, members)]
    holders = np.bincount(rows.indices, minlength=len(ids))
    campaigns = [_describe(rows, ids, holders, members) for members in groups if len(members) > 1]
    campaigns.sort(key=lambda campaign: (-len(campaign.members), campaign.members[0]))
    return Grouping(campaigns, sorted(int(members[0]) for members in groups if len(members) == 1))


def _weighted(contents: Sequence[Vector]) -> tuple[csr_array, NDArray[np.uint64]]:
    """Weigh tokens by rarity, in rows of length 1. Then drop those of one message alone, which match nothing."""
    present, ids = to_matrix(contents)
    holders = present.sum(axis=0)
    rarity = 1 + np.log(np.minimum(len(contents) / holders, _RAREST))
    lengths = np.sqrt(present @ rarity**2)
    shared = np.flatnonzero(holders > 1)
    rows = present[:, shared]
    rows.data = rarity[shared][rows.indices] / np.repeat(lengths, np.diff(rows.indptr))
    return rows, np.array(ids, np.uint64)[shared]


def _components(rows: csr_array) -> Places:
    """Project rows onto their leading singular directions, and give each its component of a Gaussian mixture."""
    chosen = _spread(rows.shape[0], SAMPLE)
    used = rows[:, np.unique(rows[chosen].indices)]
    sample, size = used[chosen], len(chosen)
    squares, axes = eigh((sample @ sample.T).toarray(), subset_by_index=(max(size - _DIMENSIONS, 0), size - 1))
    points = used @ (sample.T @ (axes / np.sqrt(np.maximum(squares, 1e-6))))
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
    mixture = GaussianMixture(_COMPONENTS, "diag", n_init=1, min_variance=_NARROWEST, max_iter=20, tol=0.01)
    return mixture.fit(points[chosen]).predict(points)


def _versions(rows: csr_array, component: Places) -> Iterator[Places]:
    """Part a component into sets of like messages: in few dimensions, unrelated small campaigns fall together."""
    size, anchors = len(component), _spread(len(component), ANCHORS)
    against, links = rows[component[anchors]].T.tocsr(), []
    for start in range(0, size, ANCHORS):
        member, anchor = (rows[component[start : start + ANCHORS]] @ against >= ALIKE).nonzero()
        links.append(np.stack([start + member, anchors[anchor]]).astype(np.int32))
    first, second = np.concatenate(links, axis=1)
    _, sets = connected_components(coo_array((np.ones(len(first), bool), (first, second)), (size, size)), False)
    return (component[members] for members in _split(sets))


def _tighten(rows: csr_array, members: Places) -> Iterator[Places]:
    """Set apart those that only hang on to a set, as a short letter does by a mailing list's footer."""
    if len(members) > 1:
        close = _fit(rows[members]) >= FITS
        if close.any():
            yield members[close]
        members = members[~close]
    yield from members[:, None]


def _fit(own: csr_array) -> NDArray[np.float64]:
    """Return the cosine between each row and the sum of the others."""
    own = own[:, np.unique(own.indices)]
    total, shared = own.sum(axis=0), (own * own).sum(axis=1)
    overlap = own @ total - shared
    # Each row has length 1, with the tokens that were dropped; they add to no product but its own.
    others = total @ total - shared.sum() - 2 * overlap + own.shape[0] - 1
    return np.asarray(overlap / np.sqrt(others))


def _describe(rows: csr_array, ids: NDArray[np.uint64], holders: Places, members: Places) -> Campaign:
    typical = int(members[_fit(rows[members]).argmax()])
    columns = rows[[typical]].indices
    columns = columns[np.isin(ids[columns] & np.uint64(FIELD_MASK), _WORDS)]
    inside = (rows[members][:, columns] > 0).sum(axis=0)
    # The F-measure of each word as a test for the campaign.
    order = np.argsort(-inside / (len(members) + holders[columns]), kind="stable")
    return Campaign(members.tolist(), typical, ids[columns[order[inside[order] > 1]]].tolist())


def _split(labels: Places) -> list[Places]:
    """List the places of each label."""
    places = np.argsort(labels, kind="stable")
    return np.split(places, np.flatnonzero(np.diff(labels[places])) + 1)


def _spread(size: int, most: int) -> Places:
    return np.sort(np.random.default_rng(0).permutation(size)[:most])

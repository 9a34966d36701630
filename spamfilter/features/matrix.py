"""Many vectors as one scipy.sparse matrix."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from spamfilter._primitives.ints import Ints, zeros
from spamfilter._primitives.table import Table
from spamfilter.features.vector import Vector


def to_matrix(vectors: Sequence[Vector], columns: Iterable[int] | None = None) -> tuple[csr_array, list[int]]:
    """Return the counts and each column's id. The columns are those given, else every id, ascending."""
    ids, from_one = zeros(0), Table()
    for vector in vectors:
        ids += vector.ids
    column_ids = Ints("Q", np.unique(np.frombuffer(ids, np.uint64)).tolist() if columns is None else columns)
    from_one.put(column_ids, Ints("Q", range(1, len(column_ids) + 1)))
    column = np.frombuffer(from_one.get(ids), np.int64) - 1
    row = np.repeat(np.arange(len(vectors)), [len(vector.ids) for vector in vectors])
    counts = np.frombuffer(b"".join(vector.repeats for vector in vectors), np.uint8).astype(np.int32)
    kept = column >= 0
    where = row[kept].astype(np.int32), column[kept].astype(np.int32)
    return csr_array((counts[kept], where), shape=(len(vectors), len(column_ids))), column_ids.tolist()

"""Discrete values, coded 0, 1, 2 and so on in each column."""

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.bayes._arrays import Floats, Ints, as_matrix

MISSING = -1
# Tables are dense, so a column of identifiers passed by mistake would fill the memory.
MAX_CATEGORIES = 10_000


def as_codes(X: ArrayLike, columns: int | None = None, *, missing: bool = False) -> Ints:
    """Check a matrix of codes. With `missing`, NaN is allowed and becomes MISSING."""
    values = as_matrix(X, columns, missing=missing)
    if ((values < 0) | (values >= MAX_CATEGORIES) | (values > np.floor(values))).any():
        fault = "Negative values in data. " * bool((values < 0).any())
        raise ValueError(f"{fault}X must hold category codes: whole numbers from 0 to {MAX_CATEGORIES - 1}")
    return np.fmax(values, MISSING).astype(np.intp)


def count_categories(codes: Ints, at_least: ArrayLike) -> Ints:
    """How many values each column takes."""
    floor = np.asarray(at_least, dtype=np.intp)
    if floor.shape not in ((), (codes.shape[1],)) or (floor < 1).any():
        raise ValueError(f"min_categories must be at least 1: one number, or one for each of {codes.shape[1]} columns")
    return np.asarray(np.maximum(codes.max(axis=0, initial=0) + 1, floor))


def without_unseen(codes: Ints, categories: Ints) -> Ints:
    """A value beyond a column's known ones says nothing about the class, so it counts as missing."""
    return np.where(codes < categories, codes, MISSING)


def support(categories: Ints) -> Floats:
    """As columns by values, a 1 where the column has that value. Tables are padded to the widest column."""
    return np.asarray(np.arange(categories.max()) < categories[:, None], dtype=np.float64)


def one_hot(codes: Ints, width: int) -> Floats:
    """As rows by (column, value). A missing value is all zeros."""
    return np.take(np.eye(width + 1, width), codes, axis=0).reshape(len(codes), codes.shape[1] * width)


def count_table(codes: Ints, shape: tuple[int, ...], weights: Floats | None = None) -> Floats:
    """Count each combination of values in these columns, leaving out the rows where one is missing."""
    complete = (codes != MISSING).all(axis=1)
    cells = np.ravel_multi_index(tuple(np.maximum(codes, 0).T), shape)
    counts = np.bincount(cells, complete if weights is None else complete * weights, int(np.prod(shape)))
    return counts.reshape(shape).astype(np.float64)

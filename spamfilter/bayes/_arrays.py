"""Input checks and log-space arithmetic that every estimator shares. Imports numpy only."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Labels: TypeAlias = NDArray[Any]
Seed: TypeAlias = "int | np.random.Generator | None"


def is_sparse(X: object) -> bool:
    """Recognise a scipy.sparse matrix without importing scipy."""
    return hasattr(X, "tocsr")


def check_shape(shape: tuple[int, ...], columns: int | None) -> None:
    """scikit-learn's checks look for certain words in these errors, and in those below."""
    if len(shape) != 2:
        raise ValueError(f"Reshape your data: X must have a row for each sample, not the shape {shape}")
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if columns is not None and shape[1] != columns:
        raise ValueError(f"X has {shape[1]} features, but it is expecting {columns} features as input")


def as_matrix(X: ArrayLike, columns: int | None = None, *, missing: bool = False) -> Floats:
    """Check a dense matrix of numbers. With `missing`, NaN is allowed."""
    if is_sparse(X):
        raise ValueError("X must be dense here, not sparse: pass X.toarray()")
    if np.iscomplexobj(given := np.asarray(X)):
        raise ValueError("Complex data not supported")
    matrix = np.asarray(given, dtype=np.float64)
    check_shape(matrix.shape, columns)
    if not np.isfinite(matrix).all():
        if np.isinf(matrix).any():
            raise ValueError("X holds an infinite value")
        if not missing:
            raise ValueError("X holds NaN, and missing values are not allowed here")
    return matrix


def as_labels(y: ArrayLike, rows: int) -> Labels:
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    labels = np.asarray(y)
    labels = labels[:, 0] if labels.shape == (rows, 1) else labels
    if labels.shape != (rows,):
        raise ValueError(f"y must have one label for each of the {rows} rows, not the shape {labels.shape}")
    if rows == 0:
        raise ValueError("there are no rows to learn from")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("y holds NaN or an infinite value")
    if labels.dtype.kind == "f" and (labels % 1).any() and len(np.unique(labels)) > max(rows / 2, 20):
        raise ValueError("y must hold classes, and it is continuous")
    return labels


def as_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have one weight for each of the {rows} rows")
    check_not_negative("sample_weight", weights)
    return weights


def check_not_negative(name: str, value: ArrayLike) -> None:
    values = np.asarray(value, dtype=np.float64)
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError(f"{name} must be finite and not negative")


def class_indices(labels: Labels, classes: Labels) -> Ints:
    matches = labels[:, None] == classes
    known = matches.any(axis=1)
    if not known.all():
        raise ValueError(f"the label {labels[~known].tolist()[0]!r} is not among the classes {classes.tolist()}")
    return np.asarray(matches.argmax(axis=1))


def log(values: ArrayLike) -> Floats:
    """The logarithm, where a chance of zero is an ordinary -inf and no cause for a warning."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(values, dtype=np.float64))


def log_sum_exp(values: Floats, axis: int = -1) -> Floats:
    """As scipy.special.logsumexp, which takes 0.2 s to import and ten times as long on one row."""
    peak = values.max(axis=axis, keepdims=True)
    peak[np.isneginf(peak)] = 0.0
    return np.asarray(log(np.exp(values - peak).sum(axis=axis)) + peak.squeeze(axis))


def normalise(counts: Floats, support: ArrayLike = 1.0) -> Floats:
    """Chances along the last axis, zero outside `support`. With no counts at all, they are uniform."""
    allowed = np.asarray(support, dtype=np.float64)
    counts = counts * allowed
    counts = np.where(counts.sum(axis=-1, keepdims=True) > 0, counts, allowed)
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def draw(chances: Floats, rng: "np.random.Generator") -> Ints:
    """Draw one index from each distribution along the last axis."""
    cumulative = chances.cumsum(axis=-1)
    return np.asarray((cumulative <= rng.random((*chances.shape[:-1], 1)) * cumulative[..., -1:]).sum(axis=-1))


def ratio(numerator: Floats, denominator: ArrayLike) -> Floats:
    """Divide, giving 0 where the denominator is 0."""
    return np.asarray(np.divide(numerator, denominator, out=np.zeros_like(numerator), where=np.greater(denominator, 0)))


def varies(mean: Floats, variance: Floats) -> NDArray[np.bool_]:
    """Which columns vary by more than the rounding of their mean."""
    return np.sqrt(variance) > 1e-12 * np.abs(mean)

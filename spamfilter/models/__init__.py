"""Counts to log-odds to a verdict. A model does no I/O of its own: it asks a `CountSource`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spamfilter.counts import CountSource
    from spamfilter.models.base import Model

DEFAULT_MODEL = "fieldwise"

# Imported when asked for, so that the default never waits for numpy.
_CLASSES = {
    "fieldwise": "fieldwise.Fieldwise",
    "multinomial": "textbook.Multinomial",
    "bernoulli": "textbook.Bernoulli",
    "poisson": "textbook.Poisson",
    "logistic": "logistic.Logistic",
    "spode": "dependence.Spode",
    "aode": "dependence.Aode",
    "tan": "dependence.Tan",
    "gaussian-nb": "gaussian.GaussianNaive",
    "lda": "gaussian.Linear",
    "qda": "gaussian.Quadratic",
    "centroid": "gaussian.Centroid",
}
MODEL_NAMES = tuple(_CLASSES)


def make_model(name: str, source: "CountSource", alpha: float | None = None) -> "Model":
    module, _, title = _CLASSES[name].partition(".")
    model: Model = getattr(import_module(f"{__name__}.{module}"), title)(source, alpha)
    return model

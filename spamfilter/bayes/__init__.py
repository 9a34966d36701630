"""Bayesian estimators on plain arrays, with scikit-learn's method names.

Names are imported on first use, so that one estimator does not pay for the others or for scipy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spamfilter.bayes.aode import AODE
    from spamfilter.bayes.bernoulli import BernoulliNB
    from spamfilter.bayes.categorical import CategoricalNB
    from spamfilter.bayes.centroid import NearestCentroid
    from spamfilter.bayes.decision import least_risk
    from spamfilter.bayes.em import EMResult, run_em
    from spamfilter.bayes.fisher import FisherProjection
    from spamfilter.bayes.gaussian import GaussianNB
    from spamfilter.bayes.lda import LinearDiscriminant
    from spamfilter.bayes.logistic import LogisticRegression
    from spamfilter.bayes.mixture import GaussianMixture
    from spamfilter.bayes.multinomial import MultinomialNB
    from spamfilter.bayes.network import BayesianNetwork
    from spamfilter.bayes.poisson import PoissonNB
    from spamfilter.bayes.qda import QuadraticDiscriminant
    from spamfilter.bayes.spode import SPODE
    from spamfilter.bayes.structure import search_structure
    from spamfilter.bayes.tan import TAN

__all__ = [
    "AODE",
    "SPODE",
    "TAN",
    "BayesianNetwork",
    "BernoulliNB",
    "CategoricalNB",
    "EMResult",
    "FisherProjection",
    "GaussianMixture",
    "GaussianNB",
    "LinearDiscriminant",
    "LogisticRegression",
    "MultinomialNB",
    "NearestCentroid",
    "PoissonNB",
    "QuadraticDiscriminant",
    "least_risk",
    "run_em",
    "search_structure",
]

_MODULES = {
    "AODE": "aode",
    "SPODE": "spode",
    "TAN": "tan",
    "BayesianNetwork": "network",
    "BernoulliNB": "bernoulli",
    "CategoricalNB": "categorical",
    "EMResult": "em",
    "FisherProjection": "fisher",
    "GaussianMixture": "mixture",
    "GaussianNB": "gaussian",
    "LinearDiscriminant": "lda",
    "LogisticRegression": "logistic",
    "MultinomialNB": "multinomial",
    "NearestCentroid": "centroid",
    "PoissonNB": "poisson",
    "QuadraticDiscriminant": "qda",
    "least_risk": "decision",
    "run_em": "em",
    "search_structure": "structure",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

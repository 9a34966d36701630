"""Bayesian estimators on plain arrays, with scikit-learn's method names.

Names are imported on first use, so that one estimator does not pay for the others or for scipy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spamfilter.bayes.aode import AODE as AODE
    from spamfilter.bayes.bernoulli import BernoulliNB as BernoulliNB
    from spamfilter.bayes.categorical import CategoricalNB as CategoricalNB
    from spamfilter.bayes.centroid import NearestCentroid as NearestCentroid
    from spamfilter.bayes.decision import least_risk as least_risk
    from spamfilter.bayes.em import EMResult as EMResult
    from spamfilter.bayes.em import run_em as run_em
    from spamfilter.bayes.fisher import FisherProjection as FisherProjection
    from spamfilter.bayes.gaussian import GaussianNB as GaussianNB
    from spamfilter.bayes.lda import LinearDiscriminant as LinearDiscriminant
    from spamfilter.bayes.logistic import LogisticRegression as LogisticRegression
    from spamfilter.bayes.mixture import GaussianMixture as GaussianMixture
    from spamfilter.bayes.multinomial import MultinomialNB as MultinomialNB
    from spamfilter.bayes.network import BayesianNetwork as BayesianNetwork
    from spamfilter.bayes.poisson import PoissonNB as PoissonNB
    from spamfilter.bayes.qda import QuadraticDiscriminant as QuadraticDiscriminant
    from spamfilter.bayes.spode import SPODE as SPODE
    from spamfilter.bayes.structure import search_structure as search_structure
    from spamfilter.bayes.tan import TAN as TAN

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
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})

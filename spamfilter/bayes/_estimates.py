"""The ways to turn counts and a conjugate prior into parameters."""

from typing import Literal, TypeAlias, get_args

from spamfilter.bayes._arrays import check_not_negative

Estimate: TypeAlias = Literal["mle", "map", "mean", "predictive"]


def check_estimate(estimate: Estimate, alpha: float) -> None:
    if estimate not in get_args(Estimate):
        raise ValueError(f"estimate must be one of {get_args(Estimate)}, not {estimate!r}")
    check_not_negative("alpha", alpha)
    if estimate == "predictive" and alpha == 0:
        raise ValueError("the posterior predictive needs alpha above 0")


def pseudo_count(estimate: Estimate, alpha: float) -> float:
    """What a Dirichlet or gamma prior of shape `alpha` adds to each count."""
    check_estimate(estimate, alpha)
    if estimate == "map" and alpha < 1:
        raise ValueError("the MAP estimate needs alpha of at least 1, or the posterior may have no mode")
    return {"mle": 0.0, "map": alpha - 1}.get(estimate, alpha)

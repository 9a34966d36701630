"""What every model offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from spamfilter.counts import CountSource, Totals
from spamfilter.features.vector import Vector


class Assessment(NamedTuple):
    totals: Totals  # what had been learned at the time
    shares: dict[str, float]  # parts of the log-odds, by field where the model can tell

    @property
    def log_odds(self) -> float:
        return sum(self.shares.values())


class Model(ABC):
    default_alpha: ClassVar[float] = 1.0

    def __init__(self, source: CountSource, alpha: float | None = None) -> None:
        self.source = source
        self.alpha = self.default_alpha if alpha is None else alpha

    @abstractmethod
    def assess(self, vector: Vector) -> Assessment:
        """Weigh a message against what is known now."""

    def assess_all(self, vectors: Sequence[Vector]) -> list[Assessment]:
        return [self.assess(vector) for vector in vectors]

    def observe(self, vector: Vector, is_spam: bool) -> None:  # noqa: B027
        """Note a message that a replay has just learned. Only models with state beyond the counts need this."""

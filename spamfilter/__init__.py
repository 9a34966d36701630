"""A streaming naive Bayes spam filter. These names and `spamfilter.bayes` are the public API; the rest may change."""

from typing import TYPE_CHECKING

from spamfilter.errors import SettingsError, SourceError, SpamfilterError, StoreError
from spamfilter.filter import Filter, matrix, read_mail, tokens
from spamfilter.results import Clue, Explanation, Outcome, Score, Status

if TYPE_CHECKING:
    from spamfilter.classifier import SpamClassifier
else:

    def __getattr__(name: str) -> object:
        """The classifier is loaded on first use, because it needs numpy."""
        if name != "SpamClassifier":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from spamfilter.classifier import SpamClassifier

        return SpamClassifier


__version__ = "0.1.0"
__all__ = [
    "Clue",
    "Explanation",
    "Filter",
    "Outcome",
    "Score",
    "SettingsError",
    "SourceError",
    "SpamClassifier",
    "SpamfilterError",
    "Status",
    "StoreError",
    "matrix",
    "read_mail",
    "tokens",
]

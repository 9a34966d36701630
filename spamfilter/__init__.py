"""A streaming naive Bayes spam filter. These names and `spamfilter.bayes` are the public API; the rest may change."""

from spamfilter.errors import SettingsError, SourceError, SpamfilterError, StoreError
from spamfilter.filter import Filter, matrix, read_mail, tokens
from spamfilter.results import Clue, Explanation, Outcome, Score, Status

__version__ = "0.1.0"
__all__ = [
    "Clue",
    "Explanation",
    "Filter",
    "Outcome",
    "Score",
    "SettingsError",
    "SourceError",
    "SpamfilterError",
    "Status",
    "StoreError",
    "matrix",
    "read_mail",
    "tokens",
]

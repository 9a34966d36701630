"""A streaming naive Bayes spam filter. These names and `spamfilter.bayes` are the public API; the rest may change."""

from importlib import import_module
from typing import TYPE_CHECKING

from spamfilter.errors import SettingsError, SourceError, SpamfilterError, StoreError

if TYPE_CHECKING:
    from spamfilter.classifier import SpamClassifier
    from spamfilter.filter import Filter, matrix, read_mail, tokens
    from spamfilter.results import Clue, Explanation, Outcome, Score, Status
else:
    # Each is loaded on first use: the classifier needs numpy, and the process that opens attachments needs none.
    _HOMES = {
        "SpamClassifier": "classifier",
        **dict.fromkeys(["Filter", "matrix", "read_mail", "tokens"], "filter"),
        **dict.fromkeys(["Clue", "Explanation", "Outcome", "Score", "Status"], "results"),
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__} - {"SpamClassifier"})  # listing the names must not need numpy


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

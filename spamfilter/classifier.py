"""The filter as a scikit-learn classifier of raw texts or mails."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from spamfilter.actions.correct import teach
from spamfilter.bayes._arrays import Floats, Labels, as_labels, class_indices
from spamfilter.bayes._base import Classifier, not_fitted
from spamfilter.counts import HAM, SPAM
from spamfilter.engine import Engine
from spamfilter.mail.objects import Message, content_of, is_message
from spamfilter.models import DEFAULT_MODEL
from spamfilter.settings import Settings, checked_settings
from spamfilter.store import IN_MEMORY


@dataclass(eq=False, kw_only=True)
class SpamClassifier(Classifier):
    """Classifies a list of `str` (plain text) or of mail. It learns in memory, and reads no config file.

    Of the two classes, `spam_label` is spam; unless it is set, the one that sorts last, as "spam", 1 and True do.
    `predict` gives it where the odds pass `cost_ratio`.
    """

    cost_ratio: float = 1.0
    model: str = DEFAULT_MODEL
    alpha: float | None = None
    default_charset: str = "utf-8"
    spam_label: Any = None

    _accepts = ("one_d_array", "string")
    _is_binary = True

    def fit(self, X: Iterable[Message], y: ArrayLike) -> Self:
        """Forget everything, then learn these messages. One that is repeated counts once."""
        vars(self).pop("classes_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Iterable[Message], y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn more messages. The first call must hold both classes, or name them in `classes`."""
        messages = _messages(X)
        labels = as_labels(y, len(messages))
        if not hasattr(self, "classes_"):
            self._begin(np.unique(labels if classes is None else np.asarray(classes)))
        targets = zip(messages, class_indices(labels, self.classes_), strict=True)
        teach(self._engine, (self._engine.entry(raw, SPAM if at == self._spam else HAM) for raw, at in targets), "fit")
        return self

    def decision_function(self, X: Iterable[Message]) -> Floats:
        """The log-odds of `classes_[1]`."""
        self._check_fitted()
        vectors = [self._engine.read(message).features.vector for message in _messages(X)]
        log_odds = np.array([each.log_odds for each in self._engine.model.assess_all(vectors)], dtype=np.float64)
        return log_odds if self._spam else -log_odds

    def predict(self, X: Any) -> Labels:
        log_odds = self.decision_function(X) * (1 if self._spam else -1)
        is_spam = log_odds > np.log(self._settings().cost_ratio)
        return np.asarray(self.classes_[np.where(is_spam, self._spam, 1 - self._spam)])

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the store as its records and counts, which later releases read too."""
        state = dict(vars(self))
        if engine := state.pop("_engine", None):
            state["_stored"] = [tuple(change) for change in engine.site.dump()]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        from spamfilter.store.base import SITE, Change

        vars(self).update(state)
        if (stored := vars(self).pop("_stored", None)) is not None:
            self._engine = Engine(self._settings())
            self._engine.site.replace([(SITE, Change(*change)) for change in stored], force=True)

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise not_fitted(self)

    def _log_scores(self, X: Any) -> Floats:
        log_odds = self.decision_function(X)
        return np.column_stack([np.zeros_like(log_odds), log_odds])

    def _begin(self, classes: Labels) -> None:
        if len(classes) != 2:
            raise ValueError(f"Only binary classification is supported, and the classes are {classes.tolist()}")
        self._spam = 1 if self.spam_label is None else int(class_indices(np.array([self.spam_label]), classes)[0])
        self._engine, self.classes_ = Engine(self._settings()), classes

    def _settings(self) -> Settings:
        given = {name: getattr(self, name) for name in ("cost_ratio", "model", "alpha", "default_charset")}
        return checked_settings(db=IN_MEMORY, keep=0, **given)


def _messages(X: Any) -> list[bytes | str]:
    """Return X as a list of messages. A table of one column will do."""
    if isinstance(X, Mapping):
        raise TypeError("X must be a list of messages, not a dict")
    if is_message(X):
        raise ValueError("X must be a list of messages, not one message")
    is_column = getattr(X, "ndim", 1) == 2 and X.shape[1] == 1
    messages = list(np.asarray(X, dtype=object)[:, 0] if is_column else X)
    if getattr(X, "ndim", 1) > 1 + is_column or not all(map(is_message, messages)):
        raise ValueError("X must be one column of str (plain text) or bytes (mail), with no missing values")
    return list(map(content_of, messages))

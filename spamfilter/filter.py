"""The library's front door. Throughout, `bytes` or an `email.message.Message` is mail, and `str` is plain text."""

import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from spamfilter import scoring
from spamfilter.actions.status import status
from spamfilter.counts import LABELS, Label
from spamfilter.engine import Engine
from spamfilter.features.extract import extract
from spamfilter.mail.objects import Message, Messages, content_of, contents_of
from spamfilter.mail.sources import Reader
from spamfilter.results import Explanation, Outcome, Score, Status
from spamfilter.settings import load_settings

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BATCH = 200


class Filter:
    """A spam filter on a store: a file, a `redis://` URL or `":memory:"`. Threads that share one take turns.

    A setting that is left out comes from the environment or the config file, as on the command line.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        user: str = "",
        model: str | None = None,
        alpha: float | None = None,
        cost_ratio: float | None = None,
        unsure_above: float | None = None,
        default_charset: str | None = None,
        keep: int | None = None,
        authserv_ids: str | list[str] | tuple[str, ...] | None = None,
    ) -> None:
        settings = load_settings(
            db=None if db is None else os.fspath(db),
            model=model,
            alpha=alpha,
            cost_ratio=cost_ratio,
            unsure_above=unsure_above,
            default_charset=default_charset,
            keep=keep,
            authserv_ids=authserv_ids,
        )
        self._engine = Engine(settings, user)
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._engine.close()

    def score(self, message: Message) -> Score:
        with self._lock:
            return scoring.score(self._engine, content_of(message))

    def score_many(self, messages: Messages) -> list[Score]:
        """Score any number of messages, in order. It is quicker than a call for each."""
        each, scores = contents_of(messages), []
        while batch := list(islice(each, _BATCH)):
            with self._lock:
                scores += scoring.score_batch(self._engine, batch)
        return scores

    def explain(self, message: Message) -> Explanation:
        with self._lock:
            return scoring.explain(self._engine, content_of(message))

    def learn(self, messages: Messages, label: Label) -> Outcome:
        """Set the label of one message or many. Each call ends in a refit, so pass many at once where you can."""
        from spamfilter.actions.correct import teach

        if label not in LABELS:
            raise ValueError(f"the label must be one of {', '.join(LABELS)}, not {label!r}")
        label = LABELS[LABELS.index(label)]  # a member of a string Enum is equal to it, but is spelled otherwise
        lessons = (self._engine.entry(message, label) for message in self._unlocked(contents_of(messages)))
        with self._lock:
            return teach(self._engine, lessons, f"learn --{label}, by a program").outcome

    def forget(self, messages: Messages) -> Outcome:
        """Remove messages, as if they had never been learned."""
        from spamfilter.actions.correct import teach

        named = map(self._engine.identify, self._unlocked(contents_of(messages)))
        with self._lock:
            return teach(self._engine, named, "forget, by a program").outcome

    def undo(self) -> None:
        """Take back the last run, whoever made it, and move back any mail that it moved."""
        self._reverse(is_undo=True)

    def redo(self) -> None:
        """Bring back the run that was undone last."""
        self._reverse(is_undo=False)

    def status(self) -> Status:
        with self._lock:
            return status(self._engine)

    def check(self) -> list[str]:
        """List the ways in which the counts differ from the ledger's sum; none in a sound store."""
        from spamfilter.actions.maintain import check

        with self._lock:
            problems = check(self._engine, every_user=False).problems
        return [problem for found in problems.values() for problem in found]

    def _reverse(self, is_undo: bool) -> None:
        from spamfilter.actions import undo

        with self._lock:
            moved = undo.reverse(self._engine, undo.plan(self._engine, is_undo)).moved
        if moved.failures:
            warnings.warn(str(moved), stacklevel=3)

    def _unlocked(self, messages: Iterator[bytes | str]) -> Iterator[bytes | str]:
        """Yield the caller's messages, and give up the lock while each comes: it may wait for another thread."""
        while True:
            self._lock.release()
            try:
                message = next(messages, None)
            finally:
                self._lock.acquire()
            if message is None:
                return
            yield message


def read_mail(*sources: str | os.PathLike[str]) -> Iterator[Any]:
    """Yield the `bytes` of each mail in files and folders, or the `str` in the `text` column of each row of a table."""
    return (mail.raw for mail in Reader(warn=warnings.warn).messages([os.fspath(path) for path in sources]))


def tokens(message: Message, *, default_charset: str | None = None) -> dict[str, list[str]]:
    """Return a message's tokens by field, each as often as it is counted."""
    charset = load_settings(default_charset=default_charset).default_charset
    return extract(content_of(message), charset, spelled=True).tokens()


def matrix(
    messages: Messages, *, columns: Iterable[int] | None = None, default_charset: str | None = None
) -> "tuple[csr_array, list[int]]":
    """Return a sparse matrix of counts, a row a message, and the feature id of each column.

    Pass the ids from an earlier call as `columns` to get the same columns again; other features are then left out.
    """
    from spamfilter.features.matrix import to_matrix

    charset = load_settings(default_charset=default_charset).default_charset
    return to_matrix([extract(message, charset).vector for message in contents_of(messages)], columns)

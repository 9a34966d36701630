"""The library's front door. Throughout, `bytes` is mail and `str` is plain text that is not mail."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

from spamfilter.counts import LABELS, Label
from spamfilter.engine import Engine, digest
from spamfilter.features.extract import extract
from spamfilter.mail.sources import Reader
from spamfilter.results import Explanation, Outcome, Score, Status
from spamfilter.settings import load_settings
from spamfilter.store.ledger import Ledger

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Messages = bytes | str | Iterable[bytes | str]


class Filter:
    """A spam filter on a store: a file, a `redis://` URL or `":memory:"`. Use one in each thread.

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
    ) -> None:
        settings = load_settings(
            db=None if db is None else os.fspath(db),
            model=model,
            alpha=alpha,
            cost_ratio=cost_ratio,
            unsure_above=unsure_above,
            default_charset=default_charset,
            keep=keep,
        )
        self._engine = Engine(settings, user)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.close()

    def score(self, message: bytes | str) -> Score:
        return self._engine.score(_checked(message))

    def explain(self, message: bytes | str) -> Explanation:
        return self._engine.explain(_checked(message))

    def learn(self, messages: Messages, label: Label) -> Outcome:
        """Set the label of one message or many. Each call ends in a refit, so pass many at once where you can."""
        if label not in LABELS:
            raise ValueError(f"the label must be one of {', '.join(LABELS)}, not {label!r}")
        label = LABELS[LABELS.index(label)]  # a member of a string Enum is equal to it, but is spelled otherwise
        with self._engine.learning(f"learn --{label}, by a program") as learning:
            for message in _each(messages):
                learning.teach(self._engine.entry(message, label))
        return learning.outcome

    def forget(self, messages: Messages) -> Outcome:
        """Remove messages, as if they had never been learned."""
        with self._engine.learning("forget, by a program") as learning:
            for message in _each(messages):
                learning.forget(digest(message))
        return learning.outcome

    def undo(self) -> None:
        """Take back the last run of learning or forgetting, whoever made it."""
        from spamfilter.learning.history import undo

        undo(self._engine.ledger)

    def status(self) -> Status:
        state = self._engine.ledger.state()
        totals = state.totals
        return Status(
            location=self._engine.site.location,
            ham=totals.ham,
            spam=totals.spam,
            unlabelled=totals.unlabelled,
            features=totals.features,
            doubted=len(state.fit.doubted),
            advice=self._engine.advice(),
        )

    def check(self) -> list[str]:
        """List the ways in which the counts differ from the ledger's sum; none in a sound store."""
        from spamfilter.store.audit import audit

        with self._engine.ledger.store.snapshot() as still:
            return audit(Ledger(still))


def read_mail(*sources: str | os.PathLike[str]) -> Iterator[bytes]:
    """Yield each message in mboxes, Maildirs, folders and single files. Warn of a file in a folder that is not mail."""
    import warnings

    return (mail.raw for mail in Reader(warn=warnings.warn).messages([os.fspath(path) for path in sources]))


def tokens(message: bytes | str, *, default_charset: str | None = None) -> dict[str, list[str]]:
    """Return a message's tokens by field, each as often as it is counted."""
    charset = load_settings(default_charset=default_charset).default_charset
    return extract(_checked(message), charset, spelled=True).tokens()


def matrix(
    messages: Messages, *, columns: Iterable[int] | None = None, default_charset: str | None = None
) -> "tuple[csr_array, list[int]]":
    """Return a sparse matrix of counts, a row a message, and the feature id of each column.

    Pass the ids from an earlier call as `columns` to get the same columns again; other features are then left out.
    """
    from spamfilter.features.matrix import to_matrix

    charset = load_settings(default_charset=default_charset).default_charset
    return to_matrix([extract(message, charset).vector for message in _each(messages)], columns)


def _each(messages: Messages) -> Iterator[bytes | str]:
    return map(_checked, [messages] if isinstance(messages, bytes | str) else messages)


def _checked(message: object) -> bytes | str:
    if not isinstance(message, bytes | str):
        raise TypeError(f"a message is bytes (mail) or str (plain text), not {type(message).__name__}")
    return bytes(message) if isinstance(message, bytes) else message  # compiled code takes no subclass

"""The made-up mailboxes of `examples/`. Real spam is so unlike them that a store which has learned them misses it."""

import os
from collections.abc import Callable

from spamfilter.engine import Engine, digest
from spamfilter.mail.sources import Reader


def path(name: str) -> str:
    """Return the path of the mailbox `ham`, `spam` or `inbox`."""
    return os.path.join(os.path.dirname(__file__), f"{name}.mbox")


def messages(*names: str) -> list[bytes]:
    return [mail.raw for mail in Reader().messages(map(path, names)) if isinstance(mail.raw, bytes)]


def warn_of_samples(engine: Engine, warn: Callable[[str], object], is_for_real_mail: bool = False) -> None:
    """Warn if a store for real mail has learned the samples. One that has learned other mail too is for real mail."""
    learned, totals = (
        len(engine.ledger.labels(list(map(digest, messages("ham", "spam"))))),
        engine.ledger.state().totals,
    )
    if learned and (is_for_real_mail or totals.ham + totals.spam > learned):
        warn(
            f"{engine.location} has learned the made-up sample mail, which makes it miss real spam; keep the samples "
            f"to a store of their own, and take them out with `spamfilter forget {path('ham')} {path('spam')}`"
        )

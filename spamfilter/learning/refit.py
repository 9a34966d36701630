"""Bring what is derived from the labelled messages up to date."""

from spamfilter.models.fitting import fit_weights
from spamfilter.store.ledger import Ledger
from spamfilter.store.transaction import Transaction, transact


def refit(ledger: Ledger) -> None:
    """Fit the default model's weights if labels have changed. Others may score and learn meanwhile."""
    before = ledger.state()
    if before.fitted:
        return
    weights = fit_weights(ledger)

    def keep(transaction: Transaction) -> None:
        now = transaction.state
        if not now.fitted:  # else a later refit has finished first
            transaction.state = now._replace(weights=weights, fitted=now.revision == before.revision)

    transact(ledger, keep)

"""Bring what is derived from the labelled messages up to date: guesses at unlabelled mail, then the fit."""

from contextlib import suppress
from itertools import islice

from spamfilter.counts import UNLABELLED, Fit, State
from spamfilter.models.languages.names import are_one
from spamfilter.models.scorer import is_outdated
from spamfilter.models.tuning import TUNING
from spamfilter.store.base import SITE, DamageError
from spamfilter.store.ledger import Ledger
from spamfilter.store.transaction import Transaction, transact


def refit(ledger: Ledger) -> None:
    """Fit the weights again if labels have changed. Others may score and learn meanwhile."""
    before = ledger.state()
    if before.fitted and not is_outdated(before.fit):
        return
    if before.totals.unlabelled:
        _guess_again(ledger, before.totals.ready)
    site = Ledger(ledger.store.for_user(SITE))
    if ledger.store.user and is_outdated(site.state().fit):
        refit(site)
    fit = _fit_again(ledger, site, before)
    if not ledger.store.user and _has_more_languages(fit, before.fit):
        _refit_users(site, fit)


def _refit_users(site: Ledger, fit: Fit) -> None:
    """Have each user's ham counted in the site's new languages. A damaged namespace is left to `check`."""
    for namespace in (Ledger(site.store.for_user(user)) for user in site.store.users() if user != SITE):
        with suppress(DamageError):
            if (state := namespace.state()).totals.ham and _has_more_languages(fit, state.fit):
                _fit_again(namespace, site, state)


def _fit_again(ledger: Ledger, site: Ledger, before: State) -> Fit:
    from spamfilter.models import fitting

    fit = fitting.fit_for_user(site, ledger) if ledger.store.user else fitting.fit(ledger)

    def keep(transaction: Transaction) -> None:
        now = transaction.state
        if now.revision == before.revision:
            transaction.state = now._replace(fit=fit, fitted=True, fit_damaged=False)
        elif not now.fitted:  # else a later refit has finished first
            transaction.state = now._replace(fit=ledger.still_doubted(fit))

    transact(ledger, keep)
    return fit


def _has_more_languages(fit: Fit, other: Fit) -> bool:
    new = [language for language in fit.languages if not any(are_one(language, each) for each in other.languages)]
    return len(fit.languages) > 1 and bool(new)


def _guess_again(ledger: Ledger, ready: bool) -> None:
    from spamfilter.models.guessing import guess_spam_shares

    pool = list(islice(ledger.all_entries(UNLABELLED), TUNING.guess_pool)) if ready else []
    guessed = guess_spam_shares(ledger, [entry.vector for entry in pool]) if pool else []
    shares = {entry.digest: spam for entry, spam in zip(pool, guessed, strict=True)}

    def keep(transaction: Transaction) -> None:
        if transaction.state.fitted:
            return
        entries = ledger.labels(ledger.by_age(UNLABELLED, 1 << 31))
        stale = [digest for digest, entry in entries.items() if entry.spam_shares != shares.get(digest)]
        for digest, entry in ledger.entries(stale).items():
            if entry.label == UNLABELLED:
                transaction.move(entry, entry._replace(spam_shares=shares.get(digest)))

    transact(ledger, keep)

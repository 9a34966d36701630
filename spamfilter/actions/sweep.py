"""Sync every user's mailbox on a mail server.

Only root can open them, but root should neither read what strangers send nor write beside the daemon's store. So each
gets a process of its own, which opens it and then becomes the store's owner. One that fails or dies stops no other.
"""

import multiprocessing
import os
import sys
from collections.abc import Callable
from functools import partial

from spamfilter._primitives.owner import become_owner
from spamfilter.accounts.saved import DOVECOT, AccountSettings, mailboxes_of, saved_name
from spamfilter.accounts.state import is_synced, sole_sync
from spamfilter.accounts.trouble import Alarm
from spamfilter.display import plural
from spamfilter.engine import Engine
from spamfilter.errors import SourceError, describe
from spamfilter.learning.refit import refit

Warn = Callable[[str], object]


def sweep(
    engine: Engine, server: AccountSettings, sync_one: Callable[[AccountSettings], object], warn: Warn, is_real: bool
) -> bool:
    """Sync each mailbox, and say whether all went well. `sync_one` must call `give_up_root` once it has opened it."""
    return _in_a_process(partial(_sweep, engine, server, sync_one, warn, is_real), warn)


def give_up_root(engine: Engine) -> None:
    become_owner(os.path.dirname(os.path.realpath(engine.location)) if os.path.isabs(engine.location) else "")


def login_of(engine: Engine, address: str) -> str:
    """Return the name that an address's mailbox is synced under. A user of the system has no domain in theirs."""
    name = address.partition("@")[0]
    is_system = is_synced(engine, DOVECOT + name, name) and not is_synced(engine, DOVECOT + address, address)
    return name if is_system else address


def _sweep(
    engine: Engine, server: AccountSettings, sync_one: Callable[[AccountSettings], object], warn: Warn, is_real: bool
) -> None:
    mailboxes, failure, name = [], None, saved_name(DOVECOT) or ""
    try:
        mailboxes = mailboxes_of(server)
    except SourceError as error:
        failure = error
    failed = [each.login for each in mailboxes if not _in_a_process(partial(sync_one, each), warn)]
    give_up_root(engine)  # what follows writes beside the store
    is_whole = is_real and not server.login
    with Alarm(engine.location, server, name, is_on=is_whole) as alarm:
        if failure:
            raise failure
        if is_real:
            with sole_sync(engine.location, DOVECOT, is_a_pass=is_whole):
                refit(engine.ledger)
        if failed:
            raise SourceError(
                f"skipped the mail of {len(failed)} of {plural(len(mailboxes), 'user')}: {', '.join(failed)}"
            )
        alarm.clear()


def _in_a_process(work: Callable[[], object], warn: Warn) -> bool:
    def run() -> None:
        try:
            work()
        except Exception as error:
            warn(describe(error))
            sys.exit(1)
        except KeyboardInterrupt:
            sys.exit(130)

    (process := multiprocessing.get_context("fork").Process(target=run)).start()
    process.join()
    return process.exitcode == 0

"""Check that mail is being filtered and that lessons arrive. It changes nothing."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spamfilter.accounts import marks
from spamfilter.accounts.account import Account
from spamfilter.accounts.placement import DAY
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import DOVECOT, AccountSettings, saved_accounts, saved_name
from spamfilter.accounts.state import last_synced
from spamfilter.accounts.survey import Listing
from spamfilter.accounts.sync import look_at
from spamfilter.accounts.trouble import HELD, Trouble, troubles_of
from spamfilter.actions import doctor_server, maintain, report
from spamfilter.actions.doctor_server import Level, Said
from spamfilter.actions.status import models_in_words, own_models, status
from spamfilter.display import ago
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError, describe
from spamfilter.history.history import Query
from spamfilter.presence import daemon_of
from spamfilter.samples import warn_of_samples
from spamfilter.settings import configured_store
from spamfilter.setup.autostart import own_autostart
from spamfilter.store import open_store

LEVELS: tuple[Level, ...] = ("ok", "warning", "problem")  # by exit code

_MOST_SUMMED = 10_000  # messages; summing more would take too long for a monitor
_LESSON_DAYS = 30
_NEWEST = 5  # messages of an inbox, whose stamps are looked at
_OWN = "~/.procmailrc", "~/.mailfilter"  # they run with the user's config file, but not the user's environment
OF_THE_SYSTEM = "/etc/systemd/system/spamfilter.service", "/etc/dovecot/sieve/spamfilter"
_STORE = r"""(?:--db[ =]|SPAMFILTER_DB=)["']?([^\s"']+)"""


class Finding(NamedTuple):
    topic: str
    level: Level
    text: str
    remedy: str = ""


def examine(engine: Engine, quiet_days: float, thorough: bool = True) -> Iterator[Finding]:
    """Run every check. With `thorough` off, connect to no account and do not sum the store."""
    accounts = saved_accounts()
    store = list(examine_store(engine, thorough))
    yield from store
    troubles: list[Trouble] = []
    with suppress(SpamfilterError, OSError):  # the store's own finding has said so
        troubles = troubles_of(engine)
    for name, account in accounts.items():
        own = [each for each in troubles if each.topic != HELD and each.account == account.place]
        troubles = [each for each in troubles if each not in own]
        check = partial(_account, engine, name, account, thorough, own)
        yield from _guarded(f"account {name}", check, "mend that, or run `spamfilter setup` for the account again")
    yield from (Finding(t.topic, "warning" if t.topic == HELD else "problem", t.text, t.remedy) for t in troubles)
    has_own = any(not account.is_dovecot for account in accounts.values())
    yield from _guarded("service", partial(_service, has_own), "run `spamfilter setup` again")
    if served := daemon_of(engine.location):
        check = partial(doctor_server.daemon, engine, served)
        yield from _guarded("daemon", check, "restart `spamfilter serve`, and read its log")
        yield from _guarded("milters", partial(doctor_server.milters, served), "mend Postfix's settings")
    elif saved_name(DOVECOT):
        yield Finding("daemon", "problem", "it has never served this store", "run `systemctl start spamfilter`")
    if saved_name(DOVECOT) and os.geteuid() == 0:
        yield from _guarded("filing", doctor_server.filing, "mend Dovecot's settings")
    yield from _guarded("delivery", partial(_delivery, engine, has_own), "mend the recipe")
    if not any(finding.level == "problem" for finding in store):
        yield from _guarded("verdicts", partial(_verdicts, engine, quiet_days), "mend the history")
        yield from _guarded("lessons", partial(_lessons, engine), "mend the store")
        if served:
            yield from _guarded("DMARC", partial(doctor_server.dmarc, engine), "mend the history")
            yield from _guarded("real mail", partial(doctor_server.real_mail, engine), "mend the store")


def examine_store(engine: Engine, thorough: bool = False) -> Iterator[Finding]:
    return _guarded("store", partial(_store, engine, thorough), "mail cannot be filtered until that is mended")


def _guarded(topic: str, check: Callable[[], Iterator[Said]], remedy: str) -> Iterator[Finding]:
    try:
        yield from (Finding(topic, *said) for said in check())
    except (SpamfilterError, OSError) as error:
        yield Finding(topic, "problem", describe(error), remedy)


def _store(engine: Engine, thorough: bool) -> Iterator[Said]:
    learned, warnings = status(engine), list[str]()
    if not engine.known().ready and (own := own_models(engine)):
        yield "ok", f"{engine.location} has a model for each user: {models_in_words(own)}", ""
        return
    if not engine.known().ready and saved_name(DOVECOT):
        yield "warning", "it files nothing yet", "it starts once users have read real mail and dragged spam into Junk"
        return
    if not engine.known().ready:
        yield "problem", *_split(learned.advice)
        return
    is_summed = thorough and learned.ham + learned.spam <= _MOST_SUMMED
    if engine.ledger.state().fit_damaged or (is_summed and maintain.check(engine, every_user=False).problems):
        yield "problem", f"{engine.location} is damaged", "run `spamfilter check`, which says how to mend it"
        return
    yield "ok", f"{engine.location} has {learned.ham:,} ham and {learned.spam:,} spam{', and is whole' * is_summed}", ""
    warn_of_samples(engine, warnings.append)
    yield from (("warning", *_split(text)) for text in filter(None, [learned.advice, *warnings]))


def _account(
    engine: Engine, name: str, settings: AccountSettings, thorough: bool, troubles: list[Trouble]
) -> Iterator[Said]:
    if thorough and not settings.is_dovecot:
        with closing(settings.open(lambda _: None, waits=False)) as account:
            found = look_at(engine.for_user(settings.user), account, settings.choices)
            if not found.first(Role.JUNK):
                yield "problem", f"{account.location} has no Junk folder", "make one in your mail program"
            inbox = next(listing for listing in found.listings.values() if listing.role == Role.INBOX)
            yield from _stamps(engine, account, inbox)
    if troubles:
        yield "problem", troubles[0].text, troubles[0].remedy
    elif last := last_synced(engine.location, settings.place):
        yield (
            "ok",
            f"{settings.place} was synced {ago(last)}{', and answers' * (thorough and not settings.is_dovecot)}",
            "",
        )
    else:
        remedy = f"run `spamfilter sync {name}`, and see that a service runs it"
        yield "problem", f"{settings.place} has never been synced to this store", remedy


def _stamps(engine: Engine, account: Account, inbox: Listing) -> Iterator[Said]:
    """Warn of new mail that the filter stamped and this store's history lacks: another store has judged it."""
    copies = account.fetch(inbox.folder, list(inbox.read)[-_NEWEST:]) if engine.history.is_on else ()
    recent = [copy.raw for copy in copies if time.time() - marks.arrival(copy.raw, copy.arrived) < DAY]
    known = [marks.is_in_history(raw, engine) for raw in recent if marks.is_stamped(raw)]
    if False in known and True not in known:
        text = "today's mail was stamped at delivery, but this store's history does not have it"
        yield "warning", text, "give delivery the same --db, and let it write beside the store"


def _service(has_accounts: bool) -> Iterator[Said]:
    service = own_autostart()
    if not service.path.exists():
        if has_accounts:
            yield "ok", "none is installed, so `spamfilter sync` must be run by hand or by cron", ""
    elif not os.access(program := service.program(), os.X_OK):
        yield "problem", f"{service.path} runs {program}, which is gone", "run `spamfilter setup` again"
    elif not service.is_running():
        remedy = f"start it with `{service.how_to_start}`; `{service.how_to_see_log}` shows its log"
        yield "problem", f"the {service.kind} is installed, but is not running", remedy
    else:
        yield "ok", f"the {service.kind} is running", ""


def _delivery(engine: Engine, has_accounts: bool) -> Iterator[Said]:
    service = own_autostart().path
    users = [(str(service), configured_store())] if has_accounts and service.exists() else []
    for path, db in [*users, *_delivery_stores()]:
        store = open_store(db).location
        if os.path.realpath(store) == os.path.realpath(engine.location):
            yield "ok", f"{path} uses this store", ""
        else:
            remedy = "teach that store, or name the same one everywhere, best as `db` in the config file"
            yield "problem", f"{path} uses {store}, and not {engine.location}", remedy


def _verdicts(engine: Engine, quiet_days: float) -> Iterator[Said]:
    if not engine.history.is_on:
        yield "ok", "no history is kept, so there is no telling when mail was last filtered", ""
        return
    newest = next(engine.history.search(Query(since=1)), None)
    if newest and time.time() - newest.time / 1e6 <= quiet_days * DAY:
        yield "ok", f"the last was given {ago(newest.time / 1e6)}, by {newest.route}", ""
    else:
        text = f"the last was given {ago(newest.time / 1e6)}" if newest else "none has been given with this store"
        remedy = "send yourself a mail; if `spamfilter history` does not show it, delivery is not using this store"
        yield "warning", text, remedy


def _lessons(engine: Engine) -> Iterator[Said]:
    last = report.last_learned(engine, by_anyone=True) / 1e6
    if not last:  # the store's own finding has said so
        return
    if time.time() - last <= _LESSON_DAYS * DAY:
        yield "ok", f"the last was learned {ago(last)}", ""
    else:
        remedy = "drag a spam into Junk; if `spamfilter log` does not show it, lessons are not reaching this store"
        yield "warning", f"the last was learned {ago(last)}", remedy


def _split(advice: str) -> tuple[str, str]:
    text, _, remedy = advice.partition("; ")
    return text, remedy


def _delivery_stores() -> Iterator[tuple[str, str]]:
    """Yield the path of each delivery recipe on this machine that calls the filter, and the store that it uses."""
    for path in map(os.path.expanduser, _OWN + OF_THE_SYSTEM):
        with suppress(OSError):
            text = re.sub(r"(?m)^\s*#.*", "", Path(path).read_text("utf-8", "replace"))
            if "spamfilter" not in text:
                continue
            if named := re.findall(_STORE, text):
                yield path, os.path.expanduser(os.path.expandvars(named[-1]))
            elif path not in OF_THE_SYSTEM:
                yield path, configured_store()

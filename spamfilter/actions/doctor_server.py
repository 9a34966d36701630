"""The checks of `doctor` for a store that a daemon serves. Each yields a level, a text and a remedy."""

import os
import re
import socket
import time
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from spamfilter._primitives.programs import find
from spamfilter.accounts.placement import DAY
from spamfilter.accounts.saved import DOVECOT, saved_name
from spamfilter.counts import HAM
from spamfilter.display import ago
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError, describe
from spamfilter.history.history import Query
from spamfilter.presence import PROBE, Daemon
from spamfilter.setup import postfix
from spamfilter.sockets import connect, parse_address

Level = Literal["ok", "warning", "problem"]
Said = tuple[Level, str, str]

ANSWER_SECONDS = 5
_HAM_DAYS = 14
_FEWEST_ROWS, _MOST_ROWS = 5, 50
_AGAIN = "run `spamfilter setup --server`"
_MILTER = b"O\0\0\0\6\0\0\0\x11\0\0\0\0", b"M<>\0", b"R<%s>\0" % PROBE.encode(), b"LSubject\0probe\0", b"Eprobe", b"Q"
_PROBES = {
    "spamd": b"SYMBOLS SPAMC/1.5\r\nUser: %s\r\n\r\nSubject: probe\n\nprobe\n" % PROBE.encode(),
    "milter": b"".join(len(packet).to_bytes(4) + packet for packet in _MILTER),
}


def daemon(engine: Engine, served: Daemon) -> Iterator[Said]:
    if not served.is_running:
        text = f"it served this store ({', '.join(served.addresses)}), but is not running"
        yield "problem", text, f"start it again; if it is no longer wanted, delete {served.file}"
        return
    user = os.stat(served.file).st_uid
    if (
        user
        and os.path.exists(engine.location)
        and (store := os.stat(engine.location)).st_uid != user
        and not store.st_mode & 0o020
    ):
        yield "problem", f"it runs as user {user}, who does not own the store", f"run `chown {user} {engine.location}*`"
        return
    for protocol, _, address in (each.partition(" ") for each in served.addresses):
        if _scores(protocol, address):
            yield "ok", f"{protocol} answers on {address}, and scored a probe", ""
        else:
            yield "problem", f"{protocol} answers on {address}, but could not score a probe", "its log says why"


def milters(served: Daemon) -> Iterator[Said]:
    """Check that Postfix asks the milter, and only after the others have added their results."""
    addresses = [each.partition(" ")[2] for each in served.addresses if each.startswith("milter ")]
    if not addresses or not find("postconf"):
        return
    listed = postfix.milters(expanded=True)
    places = [at for at, entry in enumerate(listed) for address in addresses if postfix.is_entry_for(entry, address)]
    if not places:
        if saved_name(DOVECOT):  # else it may serve another mail server
            yield "problem", f"Postfix does not ask the milter on {addresses[0]}", _AGAIN
    elif later := listed[places[0] + 1 :]:
        text = f"ours comes before {' '.join(later)}, so it cannot see a failed DMARC check of theirs"
        yield "warning", text, f"put ours last in {postfix.MILTERS}, or {_AGAIN}"
    elif lines := postfix.passing_by(addresses[0]):
        yield "problem", f"mail from outside misses ours, since master.cf has `{lines[0]}`", "add $smtpd_milters there"
    else:
        yield "ok", "Postfix asks ours last", ""


def filing() -> Iterator[Said]:
    """Check that Dovecot files what the daemon flags. The timer does not, since such mail may have been rescued."""
    from spamfilter.setup.server_files import runs_our_script

    if runs_our_script():
        yield "ok", "Dovecot runs our Sieve script", ""
    else:
        yield "problem", "Dovecot does not run spamfilter.sieve, so flagged spam stays in the inbox", _AGAIN


def dmarc(engine: Engine) -> Iterator[Said]:
    newest = islice(engine.history.search(Query(since=1)), 20 * _MOST_ROWS)
    rows = [row for row in newest if row.route in ("milter", "spamd")][:_MOST_ROWS]
    if any(result.startswith("dmarc=") for row in rows for result in engine.history.detail(row).authentication):
        yield "ok", "a result reaches the filter", ""
    elif len(rows) >= _FEWEST_ROWS:
        text = f"none of the last {len(rows)} mails came with a result, so a forged sender passes for an allowed one"
        yield "warning", text, "have OpenDMARC check mail before the filter sees it; docs/guides/server.md says how"


def real_mail(engine: Engine) -> Iterator[Said]:
    last = max((engine.ledger_of(user).last_learned(HAM) for user in engine.site.users()), default=0) / 1e6
    if time.time() - last <= _HAM_DAYS * DAY:
        yield "ok", f"the last was learned {ago(last)}", ""
    else:
        text = f"the last was learned {ago(last)}" if last else "none has been learned"
        remedy = "it learns mail that has been read and kept for some days" if saved_name(DOVECOT) else _AGAIN
        yield "warning", f"{text}, so new kinds of it may be taken for spam", remedy


def _scores(protocol: str, address: str) -> bool:
    """Hand the daemon a message as a mail server would, and say whether it got a verdict. Raise if nothing answers."""
    try:
        with connect(parse_address(address), ANSWER_SECONDS) as peer, peer.makefile("rb") as replies:
            peer.sendall(_PROBES[protocol])
            peer.shutdown(socket.SHUT_WR)
            if not (reply := replies.read(1 << 16)):
                raise ConnectionError(0, "it refused the request")
    except OSError as error:
        raise SpamfilterError(f"{protocol} does not answer on {address}: {describe(error)}") from error
    return bool(re.search(rb"SPAMFILTER_(HAM|UNSURE|SPAM)", reply))

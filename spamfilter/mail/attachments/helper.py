"""The process that opens attachments. It answers requests on its standard input, a socket, until that closes."""

import marshal
import math
import resource
import signal
import socket
from contextlib import suppress

from spamfilter.mail.attachments.formats import READERS
from spamfilter.mail.attachments.kinds import TEXT, UNREAD, Finding
from spamfilter.mail.limits import MAX_ATTACHMENT_MEMORY, MAX_ATTACHMENT_SECONDS, MAX_EXPANDED_BYTES, MAX_TEXT
from spamfilter.mail.plain import squeezed

_MOST_FINDINGS = 20_000


def read(kind: str, data: bytes, charset: str) -> list[Finding]:
    """Return what a file holds. A broken one gives what came before the fault, as it would to its reader."""
    findings: list[Finding] = []
    room = MAX_EXPANDED_BYTES
    try:
        for what, value, note in READERS[kind](data, charset):
            value = squeezed(value, MAX_TEXT) if what == TEXT else value
            room -= len(value or "")
            if room < 0 or len(findings) == _MOST_FINDINGS:
                return [*findings, (UNREAD, None, "")]
            findings.append((what, value, note))
    except (MemoryError, RecursionError, ImportError):
        findings.append((UNREAD, None, ""))
    except Exception:  # the libraries raise all kinds on broken files
        pass
    return findings


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # the limit is lower already, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (MAX_ATTACHMENT_MEMORY, MAX_ATTACHMENT_MEMORY))
    with socket.socket(fileno=0) as link, link.makefile("rb") as requests, suppress(EOFError, OSError):
        while True:
            kind, data, charset = marshal.load(requests)
            signal.alarm(math.ceil(2 * MAX_ATTACHMENT_SECONDS))  # in case no one is left to stop it
            answer = marshal.dumps(read(kind, data, charset))
            signal.alarm(0)
            link.sendall(len(answer).to_bytes(8) + answer)
            del data, answer


if __name__ == "__main__":
    main()

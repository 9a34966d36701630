"""What the receiving server found when it checked the sender: Authentication-Results (RFC 8601) and Received-SPF.

Compiled; the C types are in authentication.pxd.
"""

import re

from spamfilter.features.domains import registered
from spamfilter.mail.addresses import clauses
from spamfilter.mail.headers import Header
from spamfilter.mail.route import is_from_outside

_LONGEST, _MOST_HEADERS = 8000, 20
_RESULT = r"\s*+(spf|dkim|dmarc|arc)\s*+(?:/\s*+\d++\s*+)?=\s*+([a-z]{1,20})\b"


def results(headers: list[Header]) -> list[str]:
    """List them as `spf=pass`.

    A sender can write these headers too, but only below the server's. So those count that bear the topmost one's name,
    down to the next hop that came from outside.
    """
    found: list[str] = []
    result = re.compile(_RESULT).match
    hops: list[str] = []  # those met since the last results
    server, spf, read = None, "", 0
    for name, value in headers:
        if name == "authentication-results" and (read := read + 1) <= _MOST_HEADERS:
            if any(map(is_from_outside, hops)):
                break
            hops, said_here = [], clauses(value[:_LONGEST].lower())
            # Microsoft's servers leave their name out.
            writer = "" if "=" in said_here[0] else registered("".join(said_here[0].split()[:1]))
            server = writer if server is None else server
            if writer == server:
                found += [f"{said[1]}={said[2]}" for clause in said_here if (said := result(clause))]
        elif name == "received-spf":
            spf = spf or "".join(value[:20].lower().split()[:1])
        elif name == "received" and server is not None:
            hops.append(value)
    if spf and "spf=" not in "".join(found):
        found.append(f"spf={spf}")
    return found

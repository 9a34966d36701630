"""Read what servers report of DMARC in Authentication-Results (RFC 8601), to decide whether to trust a From.

A sender can write these headers too. So what counts against a message is taken from any of them, however it is
written, and what counts for it only from the receiving server's. The model's features are another matter: they may not
depend on a setting, and `features.signs` reads them.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.mail.addresses import clauses, is_from_outside
from spamfilter.mail.headers import Header

_NAME = "authentication-results"
_LONGEST, _MOST_HEADERS, _LONGEST_DOMAIN = 8000, 20, 253
_SERVER = r'(?a)\s*+(?:\([^()\\]*+\)\s*+)?("?)([^\s;()"]++)\1[\s;(]'
_NEEDLESS_QUOTES = r'(?<==)"([\w.@-]++)"'
_RESULT = r';dmarc(?:/\d++)?="?(pass|fail|reject|quarantine|)'
_DOMAIN = r"[^\s=]++(?:\n\s++[^\s=]++\s*+$)?(?!=)"  # QQ folds a header in the middle of a word
_CHECK = rf"(?as)\s*+dmarc\s*+(?:/\s*+\d++\s*+)?=\s*+(\w++).*?\sheader\.from\s*+=\s*+({_DOMAIN})"


class Check(NamedTuple):
    """A DMARC result that names the domain that was checked."""

    domain: str
    vouches: bool  # a pass in a trusted header


def all_results(headers: list[Header]) -> set[str]:
    """Return the DMARC results in all the headers, as "pass", "fail", or "" for any other.

    A server may copy a sender's `(` or `"` without escaping it, so what looks like a comment is searched too.
    """
    values = [value.lower() for name, value in headers if name == _NAME]
    uncommented = ";".join(clause for value in values for clause in clauses(value[:_LONGEST]))
    text = ";".join(["", *values, re.sub(r"\sdmarc", ";dmarc", uncommented)])  # some leave the semicolons out
    return {said if said in ("pass", "") else "fail" for said in re.findall(_RESULT, "".join(text.split()))}


def checks(headers: list[Header], authserv_ids: Sequence[str]) -> list[Check]:
    """List the receiving site's checks. The named servers are trusted, or with none named, the topmost header alone."""
    found = []
    for place, value in enumerate(_own_reports(headers, authserv_ids)):
        for clause in clauses(re.sub(_NEEDLESS_QUOTES, r"\1", value)) if "dmarc" in value else ():
            if check := re.match(_CHECK, clause):
                is_trusted = bool(authserv_ids) or place == 0
                found.append(Check(_domain(check[2]), is_trusted and check[1] == "pass"))
    return found


def _own_reports(headers: list[Header], authserv_ids: Sequence[str]) -> list[str]:
    """List the named servers' (or anyone's) Authentication-Results, down to the next hop from outside."""
    reports: list[str] = []
    hops: list[str] = []  # those met since the last report
    for name, value in headers:
        if name == "received" and reports:
            hops.append(value)
        elif name == _NAME and (not authserv_ids or _server(value) in authserv_ids):
            if len(reports) == _MOST_HEADERS or any(map(is_from_outside, hops)):
                break
            # A value that was cut short could end in a part of a domain.
            whole = value if len(value) <= _LONGEST else value[:_LONGEST].rpartition(";")[0]
            reports.append(whole.encode("latin-1").lower().decode("utf-8", "replace"))
            hops = []
    return reports


def _server(value: str) -> str:
    """Return the authserv-id exactly as written, since a server strips only forgeries with that exact name."""
    written = re.match(_SERVER, value)
    return written[2].lower() if written else ""


def _domain(written: str) -> str:
    """Return the domain of a `header.from` in ASCII. No letter is mapped, so it cannot fold into another."""
    domain = re.sub(r"[ \t\n<>]", "", written).rpartition("@")[2].removesuffix(".")
    if domain.isascii() or len(domain) > _LONGEST_DOMAIN:
        return domain
    return ".".join(each if each.isascii() else f"xn--{each.encode('punycode').decode()}" for each in domain.split("."))

"""Read the headers that have comments and quoted strings, in which a sender may write anything.

Compiled; the C types are in addresses.pxd.
"""

import re
from contextlib import suppress

from spamfilter.mail.headers import Header

_LONGEST, _LONGEST_DOMAIN = 1 << 16, 253
_BRACKETED = re.compile(r"<([^<>]*+)>")
_BARE = re.compile(r'[^\s\0<>:()"]++', re.ASCII)
# What the obsolete syntax allows in an address: spaces around a dot or the @, a route, and needless quotes.
_OBSOLETE = r'(?a)(?<!\s)\s++(?=[@.])|(?:(?<=@)|(?<=\s\.))\s++|(?<=<)@[^<>:]*+:|"([\w.+-]++)"(?=@)'
_MAY_BE_OBSOLETE = re.compile(r'[@.](?:(?<=[\s<"].)|(?<=@)\s)', re.ASCII)  # a quicker search, to go first
_CLIENT = r"(?is)\s*+from\s(.{0,1000}?)(?:\sby\s(?![^()]*+\))|$)"
_ADDRESS = r"(?i)[\[( ](?:IPv6:)?(?:::ffff:)?(\d++(?:\.\d++){3}|[0-9a-f]*+:[0-9a-f]*+:[0-9a-f:]*+)[\])]"
_PRIVATE = r"(?i)(?:10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.|::1$|f[cde]\w\w:"


def clauses(value: str) -> list[str]:
    """Split at semicolons, leaving out comments and quoted strings."""
    found, clause = [], ""
    at = kept = depth = 0
    quoted = False
    while at < len(value):
        char = value[at]
        if char == "\\":
            at += 1
        elif char in '();"':
            if not quoted and not depth:
                clause += value[kept:at]
            kept = at + 1
            if quoted or (char == '"' and not depth):
                quoted ^= char == '"'
            elif char in "()":
                depth = depth + 1 if char == "(" else max(0, depth - 1)
            elif not depth:
                found.append(clause)
                clause = ""
        at += 1
    return [*found, clause if quoted or depth else clause + value[kept:]]


def mailboxes(headers: list[Header], names: tuple[str, ...], most: int, idna_2003: bool = False) -> list[str]:
    """List the first addresses in the named headers, which are undecoded. What a name or a comment says is left out."""
    found: list[str] = []
    for name, value in headers:
        if name in names and len(found) < most and "@" in value:
            value = value[:_LONGEST]
            if _MAY_BE_OBSOLETE.search(value):
                value = re.sub(_OBSOLETE, r"\1", value)
            pieces, written = clauses(value + " ;end"), []
            for item in ",".join(pieces).split(","):
                written += _words(item)
            if pieces[-1] != "end":  # a name has left a quote or a comment open, as Big5 does by chance
                written += _words(value)
            found += dict.fromkeys([word for word in written if "@" in word])
    decoded = [word.encode("latin-1").decode("utf-8", "replace") for word in found[:most]]
    return list(dict.fromkeys([spelled_plainly(word, idna_2003) for word in decoded]))


def _words(text: str) -> list[str]:
    """Split what is in angle brackets, or the whole text if they hold no address."""
    bracketed = " ".join(_BRACKETED.findall(text))
    return _BARE.findall(bracketed if "@" in bracketed else text)


def spelled_plainly(address: str, idna_2003: bool = False) -> str:
    """Give an address one spelling: in lower case, with its domain in ASCII.

    That is by IDNA 2008. Earlier releases stored the spelling of IDNA 2003, which folds straße into strasse.
    """
    local, _, domain = address.rpartition("@")
    if not domain.isascii() and len(domain) <= _LONGEST_DOMAIN:
        domain = _in_ascii(domain.strip(), idna_2003)
    return f"{local.strip()}@{domain.strip().rstrip('.')}".lower()


def _in_ascii(domain: str, idna_2003: bool) -> str:
    if not idna_2003:
        import idna

        with suppress(UnicodeError):
            return idna.encode(domain, uts46=True).decode()
    with suppress(UnicodeError):  # some names that are in use, such as those with emoji, have no newer spelling
        return domain.lower().encode("idna").decode()
    return domain


def without_tag(address: str) -> str:
    """Turn name+tag@example.org into name@example.org."""
    return re.sub(r"(?<=.)\+[^@]*", "", address, count=1) if "+" in address else address


def message_ids(headers: list[Header], names: tuple[str, ...]) -> list[str]:
    """List the Message-IDs in the named headers, without their angle brackets."""
    values = [value[:_LONGEST] for name, value in headers if name in names]
    return ["".join(each.split()) for value in values for each in _BRACKETED.findall(value) or value.split()[:1]]


def is_from_outside(received: str) -> bool:
    """Tell a hop over the internet from one within the receiving site, by its Received header.

    A client chooses its own greeting, which may be an address, so every address must be private.
    """
    client = re.match(_CLIENT, received[:1000])
    if not client:
        return False
    if addresses := re.findall(_ADDRESS, client[1]):
        return not all(re.match(_PRIVATE, address) for address in addresses)
    return not client[1].lstrip().lower().startswith("localhost")

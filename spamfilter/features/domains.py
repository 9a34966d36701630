"""Which domain a host is registered under, by the public suffix list. Compiled; the C types are in domains.pxd."""

from spamfilter._primitives import package_data
from spamfilter._primitives.memo import Memo

_LONGEST_HOST = 253
_RULES: set[bytes] = set()  # in UTF-8, since decoding the list would double the time that it takes to load
_WILD: set[bytes] = set()  # every name directly under one of these is a public suffix


def registered(name: str) -> str:
    """Return the registered domain of a host or an address, such as example.co.uk. A public suffix gives itself."""
    domain: str = _DOMAINS.get(name[max(name.rfind("@") + 1, len(name) - _LONGEST_HOST) :])
    return domain


def _look_up(name: str) -> str:
    if not _RULES:
        _read_rules()
    host = name.lower().rstrip(".")
    dot = suffix_dot = _dot_before(host, len(host))
    suffix = _as_listed(host[dot + 1 :])
    while dot >= 0:
        before, is_wild = _dot_before(host, dot), suffix in _WILD
        suffix = _as_listed(host[before + 1 : dot]) + b"." + suffix
        if is_wild and b"!" + suffix in _RULES:
            return host[before + 1 :]
        if is_wild or suffix in _RULES:
            suffix_dot = before
        dot = before
    return host[_dot_before(host, suffix_dot) + 1 :]


def _dot_before(host: str, end: int) -> int:
    end -= 1
    while end >= 0 and host[end] != ".":
        end -= 1
    return max(end, -1)


def _as_listed(label: str) -> bytes:
    return _in_unicode(label).encode("utf-8", "surrogatepass")


def _in_unicode(label: str) -> str:
    try:
        return label[4:].encode().decode("punycode") if label.startswith("xn--") else label
    except UnicodeError:
        return label


def _read_rules() -> None:
    data = package_data.read_bytes("publicsuffixlist", "public_suffix_list.dat")
    _WILD.update([piece.partition(b"\n")[0].rstrip() for piece in data.split(b"\n*.")[1:]])
    _RULES.update(filter(None, data.splitlines()))


_DOMAINS = Memo(_look_up, 20_000)

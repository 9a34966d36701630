"""Which domain a host is registered under, by the public suffix list. Compiled; the C types are in domains.pxd."""

import os
from importlib.util import find_spec

from spamfilter._primitives.memo import Memo

_LONGEST_HOST = 253
_RULES: set[str] = set()


def registered(name: str) -> str:
    """Return the registered domain of a host or an address, such as example.co.uk. A public suffix gives itself."""
    domain: str = _DOMAINS.get(name[max(name.rfind("@") + 1, len(name) - _LONGEST_HOST) :])
    return domain


def _look_up(name: str) -> str:
    if not _RULES:
        _RULES.update(_read_rules())
    host = name.lower().rstrip(".")
    dot = suffix_dot = _dot_before(host, len(host))
    is_encoded = "xn--" in host
    suffix = _in_unicode(host[dot + 1 :]) if is_encoded else host[dot + 1 :]
    while dot >= 0:
        before, is_wild = _dot_before(host, dot), "*." + suffix in _RULES
        suffix = _in_unicode(host[before + 1 :]) if is_encoded else host[before + 1 :]
        if is_wild and "!" + suffix in _RULES:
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


def _in_unicode(host: str) -> str:
    try:
        labels = [each[4:].encode().decode("punycode") if each.startswith("xn--") else each for each in host.split(".")]
    except UnicodeError:
        return host
    return ".".join(labels)


def _read_rules() -> list[str]:
    """Take the list from the package that keeps it. Its own reader would slow a single verdict by a third."""
    package = find_spec("publicsuffixlist")
    assert package and package.origin
    with open(os.path.join(os.path.dirname(package.origin), "public_suffix_list.dat"), encoding="utf-8") as file:
        return list(filter(None, file.read().split("\n")))


_DOMAINS = Memo(_look_up)

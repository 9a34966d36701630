"""A message's links: where each leads, and what is odd about it. Compiled; the C types are in links.pxd."""

import re

from spamfilter.features.domains import registered
from spamfilter.mail.budget import Budget

_LONGEST_WRITTEN = 2000
_LONGEST_PATH = 100  # what follows is mostly a code that tracks the reader
_MOST_WRAPPINGS = 4
# In steps: for a link, for each character of its host, and for each of a wrapped one, which Python has to search.
_PER_LINK, _PER_HOST_LETTER, _PER_WRAPPED_LETTER = 500, 30, 100
_SHOWN_HOST = r"(?ai)(?:https?://)?((?:[a-z0-9-]++\.|(?!))++[a-z]{2,}+)(?:[/:?]|$)"

# Mail gateways rewrite each link to pass through their own scanner. Their hosts, or domains that hold them.
_HOSTS = """safelinks.protection.outlook.com safelinks.protection.office365.us safelinks.protection.partner.outlook.cn
    urldefense.com urldefense.us urldefense.proofpoint.com linkprotect.cudasvc.com secure-web.cisco.com
    clicktime.symantec.com trendmicro.com protection.sophos.com protect2.fireeye.com checkpoint.com avanan.click
    mimecast.com linkscan.io atpscan.global.hornetsecurity.com scanmail.trustwave.com google.com""".split()
_ENDINGS = tuple("." + host for host in _HOSTS)
# The same products on a customer's own domain.
_LABELS = frozenset({"safelinks", "urldefense", "linkprotect", "secure-web", "clicktime", "urlprotect"})
_IN_QUERY = r"(?i)[?&](?:url|u|a|q|target|dest|destination|link)=(https?(?::|%3a|%253a)[^&#]*+)"
_IN_PATH = r"(?i)/(https?%3a[^/?#]*+)"
_BETWEEN_UNDERSCORES = r"(?is)(?>.*?/___?(https?:))/*+(.*?)___?(?:[;.]|$)"  # if the first has no end, none has
_WITH_DASHES = r"(?i)[?&]u=(https?-3A[^&#]*+)"
_LONGEST_WRAPPED = 4000
_NO, _KNOWN, _LIKELY = 0, 1, 2

# Anyone's redirector carries a link within its own: as it is, percent-encoded any number of times, or in base64.
_CARRIED_HOST = (
    r"(?i)(?:(?:https?(?::|%(?:25|(?!))*+3a)|=)(?:/|%(?:25|(?!))*+2f){2}|=(?=www\.))"
    r"(?:(?:[\w.:-]|%3a|(?!))*+(?:@|%40))?((?:[\w.-]++|%(?:2[de]|[89a-f][0-9a-f])|(?!))++)"
)
_LONGEST_CARRIED, _PER_CARRIED = 320, 5000  # characters up to the end of its host, and steps


class Links:
    """Dictionaries stand for sets that keep their order."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.hosts: dict[str, None] = {}
        self.paths: dict[str, None] = {}
        self.signs: dict[str, None] = {}

    def add_written(self, text: str) -> str:
        """Add the links that a text spells out. Return the text with each wrapped one as its sender wrote it."""
        pieces: list[str] = []
        end, kept, length = 0, 0, len(text)
        while (colon := text.find("://", end)) >= 0:
            start, end = colon, colon + 3
            while start > max(kept, colon - len("https")) and text[start - 1].isalpha():
                start -= 1
            while end < min(length, colon + _LONGEST_WRITTEN) and text[end] not in " \t\n\r<>\"'":
                end += 1
            written = text[start:end]
            if (target := self.add(written, "")) != written:
                pieces += text[kept:start], target
                kept = end
        return "".join([*pieces, text[kept:]]) if pieces else text

    def add(self, link: str, shown: str) -> str:
        """Add a link and the text shown for it. Return the link without any gateway's wrapping."""
        if not self._budget.spend(_PER_LINK):
            return link
        link = self._unwrapped(link)
        if not self._host:
            if not link.startswith(("data:", "#")):
                self.paths[link[:_LONGEST_PATH]] = None
            return link
        host = self._host
        self._budget.spend(_PER_HOST_LETTER * len(host))
        self.hosts[host] = self.paths[link[self._path : self._path + _LONGEST_PATH]] = None
        self._add_carried(link)
        if self._has_user:
            self.signs["link:user-before-host"] = None
        if host[-1].isdigit():
            self.signs["link:numeric-host"] = None
        if "xn--" in host:
            self.signs["link:punycode"] = None
        if "." in shown and " " not in shown and (claimed := re.match(_SHOWN_HOST, self._unwrapped(shown))):
            same = registered(claimed[1]) == registered(host)
            self.signs["link:shows-same-domain" if same else "link:shows-other-domain"] = None
        return link

    def _add_carried(self, link: str) -> None:
        """Add the hosts of the links within this one. Its own host stays, since it may not redirect at all."""
        for at in range(self._path, min(len(link), _LONGEST_WRAPPED) - 4):
            if _may_open_link(link, at) and self._budget.spend(_PER_CARRIED) and (host := _carried_host(link, at)):
                self.hosts[host] = None

    def _unwrapped(self, link: str) -> str:
        self._cut(link)
        for _ in range(_MOST_WRAPPINGS):
            gateway = link.find("http", self._path) >= 0 and _is_gateway(self._host)
            if not gateway or not self._budget.spend(_PER_WRAPPED_LETTER * min(len(link), _LONGEST_WRAPPED)):
                break
            if not (target := _target_of(link)):
                break
            if gateway == _LIKELY:  # anyone can give a host such a name
                self.signs["link:through:" + registered(self._host)] = None
            self._cut(link := target)
        return link

    def _cut(self, link: str) -> None:
        """Find the host, and where the path begins."""
        start = end = link.find("//", 0, len("https://")) + 2
        sign = port = -1
        while 2 <= end < len(link) and (char := link[end]) not in "/?#\\":
            if char == "@":
                sign, port = end, -1
            elif char == ":" and port < 0:
                port = end
            end += 1
        start, end_of_host = max(start, sign + 1), end if port < 0 else port
        start = max(start, end_of_host - 255)
        while end_of_host > start and link[end_of_host - 1] in ".,;)":
            end_of_host -= 1
        self._host, self._has_user, self._path = link[start:end_of_host].lower(), sign >= 0, end


def _may_open_link(link: str, at: int) -> bool:
    char, following = link[at], link[at + 1]
    if char == "=":
        return following in "/%w"
    if char == "a":  # "http" in base64 is aHR0c
        return following == "H" and link[at + 2] == "R" and link[at + 3] == "0"
    return char in "hH" and following in "tT" and link[at + 2] in "tT" and link[at + 3] in "pP"


def _carried_host(link: str, at: int) -> str:
    """Return the host of the link that opens there, or ""."""
    text = link[at : at + _LONGEST_CARRIED]
    if text[0] == "a":
        from binascii import a2b_base64

        digits = re.split(r"(?a)[^\w+/-]", text)[0].replace("-", "+").replace("_", "/")
        text = a2b_base64((digits + "AAA")[: (len(digits) + 3) // 4 * 4]).decode(errors="replace")
    elif text.startswith("=%68"):  # even its letters are encoded
        text = _unquoted(text[1:])
    found = re.match(_CARRIED_HOST, text)
    host = _unquoted(found[1]).lower().strip(".") if found else ""
    return host if "." in host else ""


def _unquoted(text: str) -> str:
    if "%" not in text:
        return text
    from urllib.parse import unquote

    return unquote(text)


def _is_gateway(host: str) -> int:
    if ("." + host).endswith(_ENDINGS):
        return _KNOWN
    return _NO if _LABELS.isdisjoint(host.split(".")) else _LIKELY


def _target_of(link: str) -> str:
    """Return what a gateway's link leads to, or "" if it does not say."""
    link = link[:_LONGEST_WRAPPED]
    if found := re.match(_BETWEEN_UNDERSCORES, link):
        return f"{found[1]}//{found[2]}"
    if found := re.search(_WITH_DASHES, link):
        return _unquoted(found[1].replace("-", "%").replace("_", "/"))
    if found := re.search(_IN_QUERY, link) or re.search(_IN_PATH, link):
        target = _unquoted(found[1])
        return target if "://" in target[:8] else _unquoted(target)
    return ""

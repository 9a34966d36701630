"""A message's links: where each leads, and what is odd about it. Compiled; the C types are in links.pxd."""

import re

from spamfilter.features.domains import registered
from spamfilter.mail.budget import Budget

_LONGEST_WRITTEN = 2000
_LONGEST_PATH = 100  # what follows is mostly a code that tracks the reader
_MOST_WRAPPINGS = 4
# In steps: for a link, for each character of its host, and for each of a wrapped one, which Python has to search.
_PER_LINK, _PER_HOST_LETTER, _PER_WRAPPED_LETTER = 500, 30, 100
_SHOWN_HOST = r"(?ai)(?:https?://)?((?:[a-z0-9-]++\.)++[a-z]{2,}+)(?:[/:?]|$)"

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


def _is_gateway(host: str) -> int:
    if ("." + host).endswith(_ENDINGS):
        return _KNOWN
    return _NO if _LABELS.isdisjoint(host.split(".")) else _LIKELY


def _target_of(link: str) -> str:
    """Return what a gateway's link leads to, or "" if it does not say."""
    from urllib.parse import unquote

    link = link[:_LONGEST_WRAPPED]
    if found := re.match(_BETWEEN_UNDERSCORES, link):
        return f"{found[1]}//{found[2]}"
    if found := re.search(_WITH_DASHES, link):
        return unquote(found[1].replace("-", "%").replace("_", "/"))
    if found := re.search(_IN_QUERY, link) or re.search(_IN_PATH, link):
        target = unquote(found[1])
        return target if "://" in target[:8] else unquote(target)
    return ""

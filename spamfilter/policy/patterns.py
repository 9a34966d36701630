"""Parse and match rule patterns: an address, or `@DOMAIN` for a domain with its subdomains."""

import re

from spamfilter.errors import SettingsError
from spamfilter.features.domains import registered
from spamfilter.mail.addresses import spelled_plainly, without_tag

ALLOW, BLOCK = "allow", "block"
_LONGEST = 320
_LOCAL_PART = r"""[^\s@<>()\[\],;:"\\*?]*"""
_DOMAIN = r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}"


def parse_pattern(text: str) -> str:
    """Return a pattern in the spelling that is stored. SpamAssassin's `*@DOMAIN` and `*.DOMAIN` are understood."""
    written = re.sub(r"^(?:\*?@\*\.|\*@|\*\.)", "@", re.sub(r"^[^<>@]*<(.*)>$", r"\1", text.strip()[: _LONGEST + 1]))
    local, _, domain = (pattern := spelled_plainly(written)).rpartition("@")
    is_sound = re.fullmatch(_LOCAL_PART, local) and re.fullmatch(_DOMAIN, domain) and local.isprintable()
    if not is_sound or len(text) > _LONGEST or ("@" not in written and "." not in domain):
        raise SettingsError(f"{text[:80]!r} is no pattern; write an address, or @DOMAIN with no wildcards")
    if not local and registered(f"any.{domain}") != registered(domain):
        raise SettingsError(f"{domain} is a public suffix, under which anyone can have a domain; name one of those")
    if "@" not in written:
        raise SettingsError(f"{text!r} is no pattern; for that domain, write {pattern}")
    return pattern


def patterns_for(address: str) -> list[str]:
    """List the patterns that fit an address, the most exact first."""
    local, _, domain = (address := address[-_LONGEST:]).rpartition("@")
    labels = domain.split(".")
    addresses = [address, without_tag(address)] if local else []
    return [*dict.fromkeys(addresses), *("@" + ".".join(labels[at:]) for at in range(len(labels) - 1))]

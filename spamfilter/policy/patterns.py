"""How rules are written. A pattern is an address, or `@DOMAIN` for a domain with its subdomains.

A list has lines as `rules list` prints them, bare patterns, or SpamAssassin's configuration.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from spamfilter.errors import SettingsError
from spamfilter.features.domains import registered
from spamfilter.mail.addresses import spelled_plainly, without_tag

ALLOW, BLOCK = "allow", "block"
_LONGEST = 320
_LOCAL_PART = r"""[^\s@<>()\[\],;:"\\*?]*"""
_DOMAIN = r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}"
_ACTIONS = {"allow": ALLOW, "welcomelist": ALLOW, "whitelist": ALLOW} | dict.fromkeys(
    ("block", "blocklist", "blacklist"), BLOCK
)
_DIRECTIVE = (
    r"(?P<undo>un)?(?:def_)?(?P<action>allow|block|(?:welcome|white|block|black)list(?=_))"
    r"(?:_from|(?P<proof>_auth|_from_spf|(?P<then_host>_from_rcvd|_from_dkim)))?"
)


def parse_pattern(text: str, action: str | None = ALLOW) -> str:
    """Return a pattern in the spelling that is stored. SpamAssassin's `*@DOMAIN` and `*.DOMAIN` are understood.

    `action` is what its rule is to do, or None to remove it. A public suffix cannot be allowed.
    """
    written = re.sub(
        r"^(?:\*?@\*\.|\*@|\*\.|@?\.(?!.*@))", "@", re.sub(r"^[^<>@]*<(.*)>$", r"\1", text.strip()[: _LONGEST + 1])
    )
    local, _, domain = (pattern := spelled_plainly(written)).rpartition("@")
    is_sound = re.fullmatch(_LOCAL_PART, local) and re.fullmatch(_DOMAIN, domain) and local.isprintable()
    if not is_sound or len(text) > _LONGEST or ("@" not in written and "." not in domain):
        raise SettingsError(f"{text[:80]!r} is no pattern; write an address, or @DOMAIN with no wildcards")
    if action == ALLOW and not local and registered(f"any.{domain}") != registered(domain):
        raise SettingsError(f"{domain} is a public suffix, under which anyone can have a domain; allow one of those")
    if "@" not in written:
        raise SettingsError(f"{text!r} is no pattern; for that domain, write {pattern}")
    return pattern


def patterns_for(address: str) -> list[str]:
    """List the patterns that fit an address, the most exact first."""
    local, _, domain = (address := address[-_LONGEST:]).rpartition("@")
    labels = domain.split(".")
    addresses = [address, without_tag(address)] if local else []
    return [*dict.fromkeys(addresses), *("@" + ".".join(labels[at:]) for at in range(len(labels)))]


@dataclass
class RuleList:
    rules: dict[str, str | None] = field(default_factory=dict)  # the action for each pattern; None removes its rule
    problems: list[str] = field(default_factory=list)
    other_lines: int = 0  # settings other than rules
    loosened: int = 0  # lines that also ask for proof of the sender, which a rule here does not


def read_rules(lines: Iterable[str], bare_action: str | None = None) -> RuleList:
    found = RuleList()
    for number, line in enumerate(lines, 1):
        line = line.partition("#")[0]
        words = line.replace(",", " ").split()
        if not words:
            continue
        if directive := re.fullmatch(_DIRECTIVE, words[0].lower()):
            action = None if directive["undo"] else _ACTIONS[directive["action"]]
            words = words[1:2] if directive["then_host"] else words[1:]
            found.loosened += bool(directive["proof"] and action)
        elif "<" not in line and "@" not in words[0] and "." not in words[0]:
            found.other_lines += 1
            continue
        elif not (action := bare_action):
            raise SettingsError(f"line {number} does not say whether to allow or block; give --allow or --block")
        for word in re.findall(r"<([^<>]*)>", line) or words:
            try:
                found.rules[parse_pattern(word, action)] = action
            except SettingsError as error:
                found.problems.append(f"line {number}: {error}")
    return found

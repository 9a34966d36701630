"""Read a list of rules: lines as `rules list` prints them, bare patterns, or SpamAssassin's configuration."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from spamfilter.errors import SettingsError
from spamfilter.policy.patterns import ALLOW, BLOCK, parse_pattern

_ACTIONS = {"allow": ALLOW, "welcomelist": ALLOW, "whitelist": ALLOW} | dict.fromkeys(
    ("block", "blocklist", "blacklist"), BLOCK
)
_DIRECTIVE = (
    r"(?P<undo>un)?(?:def_)?(?P<action>allow|block|(?:welcome|white|block|black)list(?=_))"
    r"(?:_from|(?P<proof>_auth|_from_spf|(?P<then_host>_from_rcvd|_from_dkim)))?"
)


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
                found.rules[parse_pattern(word)] = action
            except SettingsError as error:
                found.problems.append(f"line {number}: {error}")
    return found

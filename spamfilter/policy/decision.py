"""Rules come first, then correspondents, then the model. It changes no log-odds, and teaches nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.models.decision import Verdict

ALLOW, BLOCK = "allow", "block"
# Why a sender's mail is not to be junked.
CORRESPONDENT, REPLY, RESCUED = "correspondent", "reply", "rescued"


class Standing(NamedTuple):
    """What is known of a message's sender."""

    rules: Sequence[tuple[str, str]] = ()  # action and pattern: the user's before the site's, the most exact first
    tie: str = ""  # CORRESPONDENT, REPLY, RESCUED or none
    may_be_forged: bool = False


STRANGER = Standing()


def overrule(verdict: Verdict, standing: Standing) -> tuple[Verdict, str]:
    """Return the final verdict, and what decided it if the model did not."""
    for action, pattern in standing.rules:
        if action == BLOCK:
            return "spam", f"{action} {pattern}"
        if not standing.may_be_forged:
            return "ham", f"{action} {pattern}"
    if verdict == "spam" and standing.tie and not standing.may_be_forged:
        return "unsure", standing.tie
    return verdict, ""

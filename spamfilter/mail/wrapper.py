"""Find the mail inside the report that SpamAssassin's `report_safe` wraps it in."""

from spamfilter.mail.mime import Walk
from spamfilter.mail.route import is_from_outside

_MARK = "x-spam-type"


def original_in(walk: Walk) -> bytes:
    """Return the wrapped mail, or nothing if this is no wrapper.

    A sender could put spam in the report and something harmless in the original. So a wrapper counts only if it was
    made here: it has come over no network but ours.
    """
    whole = walk.parts[0]
    if len(whole.children) != 2 or whole.children[1].options.get(_MARK) != "original":
        return b""
    if any(name == "received" and is_from_outside(value) for name, value in whole.headers):
        return b""
    return whole.children[1].decoded()


def is_checked(wrapper: Walk) -> bool:
    """Say whether a server has checked the wrapper's own sender. To a milter, a forged wrapper shows no hop yet."""
    return any(name == "authentication-results" for name, _ in wrapper.parts[0].headers)

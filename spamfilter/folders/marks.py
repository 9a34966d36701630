"""Recognise mail that this filter called spam when it was delivered."""

from spamfilter.mail.headers import read_head
from spamfilter.mail.identity import canonical
from spamfilter.mail.limits import MAX_HEADER_BYTES

_SPAM_VERDICTS = {"x-spam-flag": "yes", "x-spam-status": "yes", "x-bogosity": "spam"}
_BOGOFILTER_ITSELF = tuple(f"version=1.2.{patch}" for patch in range(6))  # ours gives its own version


def is_flagged(raw: bytes, has_judged: bool) -> bool:
    """Behind Exim a bare flag is all that shows. It counts as ours if it can be, unless another has signed it."""
    head = canonical(raw[:MAX_HEADER_BYTES])
    headers = [(name, value.lower()) for name, value in read_head(head, 0, len(head), MAX_HEADER_BYTES)[0]]
    if ("x-spam-verdict", "spam") in headers:
        return True
    if any(name == "x-spam-checker-version" and value.startswith("spamassassin") for name, value in headers):
        return False
    headers = [(name, value) for name, value in headers if not value.endswith(_BOGOFILTER_ITSELF)]
    flags = (value.startswith(_SPAM_VERDICTS[name]) for name, value in headers if name in _SPAM_VERDICTS)
    return has_judged and any(flags)

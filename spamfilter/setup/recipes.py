"""Find the delivery recipes on this machine that call the filter, and the store that each will use."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from spamfilter.settings import configured_store

_OWN = "~/.procmailrc", "~/.mailfilter"  # they run with the user's config file, but not the user's environment
OF_THE_SYSTEM = "/etc/systemd/system/spamfilter.service", "/etc/dovecot/sieve/spamfilter"
_STORE = r"""(?:--db[ =]|SPAMFILTER_DB=)["']?([^\s"']+)"""


def delivery_stores() -> Iterator[tuple[str, str]]:
    """Yield each recipe's path and its store."""
    for path in map(os.path.expanduser, _OWN + OF_THE_SYSTEM):
        with suppress(OSError):
            text = re.sub(r"(?m)^\s*#.*", "", Path(path).read_text("utf-8", "replace"))
            if "spamfilter" not in text:
                continue
            if named := re.findall(_STORE, text):
                yield path, os.path.expanduser(os.path.expandvars(named[-1]))
            elif path not in OF_THE_SYSTEM:
                yield path, configured_store()

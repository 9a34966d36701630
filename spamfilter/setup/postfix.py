"""Read and change Postfix's list of milters. Like Postfix's own commands, it follows MAIL_CONFIG."""

import re

from spamfilter._primitives.programs import output_of
from spamfilter.errors import SettingsError

MILTERS = "smtpd_milters"
_DELIVERY = "mailbox_transport", "mailbox_command", "local_transport", "virtual_transport"
_PORT_25 = "smtp/inet/", "smtpd/pass/"


def setting(name: str, expanded: bool = True) -> str:
    return output_of("postconf", "-xh" if expanded else "-h", name)


def milters(expanded: bool = False) -> list[str]:
    return re.findall(r"\{[^}]*\}|[^\s,]+", setting(MILTERS, expanded))


def set_milters(entries: list[str]) -> None:
    output_of("postconf", "-e", f"{MILTERS} = {' '.join(entries)}")


def entry_for(address: str) -> str:
    """Return our entry in the list. While the daemon is down, mail goes through, and `sync` files it."""
    return f"{{ inet:{address}, default_action=accept }}"


def is_entry_for(entry: str, address: str) -> bool:
    return bool(re.search(rf":{re.escape(address)}(?![\w.])", entry.replace("localhost", "127.0.0.1")))


def passing_by(address: str) -> list[str]:
    """List the settings in master.cf by which mail from outside misses the milter."""
    lines = output_of("postconf", "-xP").split("\n")
    return [each for each in lines if each.startswith(_PORT_25) and MILTERS in each and not is_entry_for(each, address)]


def check_delivery() -> None:
    """Raise unless Dovecot delivers the mail, since nothing else runs the Sieve script."""
    if not re.search("lmtp|dovecot", " ".join(map(setting, _DELIVERY))):
        raise SettingsError(
            "Postfix does not hand mail to Dovecot, so spam could not be filed; "
            "set mailbox_transport or virtual_transport to Dovecot's LMTP, as its manual says"
        )

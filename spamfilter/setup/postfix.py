"""Read and change Postfix's list of milters. Like Postfix's own commands, it follows MAIL_CONFIG."""

import re

from spamfilter._primitives.programs import output_of
from spamfilter.errors import SettingsError

MILTERS, LOCAL_MILTERS = "smtpd_milters", "non_smtpd_milters"
_DELIVERY = "mailbox_transport", "mailbox_command", "local_transport", "virtual_transport"
_PORT_25 = r"(\S+:)?(smtp|25)/inet/|smtpd/pass/"


def setting(name: str, expanded: bool = True) -> str:
    return output_of("postconf", "-xh" if expanded else "-h", name)


def milters(expanded: bool = False) -> list[str]:
    return re.findall(r"\{[^}]*\}|[^\s,]+", setting(MILTERS, expanded))


def change(settings: dict[str, str]) -> None:
    output_of("postconf", "-e", *(f"{name} = {value}" for name, value in settings.items()))


def with_ours_last(address: str, earlier_address: str) -> dict[str, str]:
    """Return the settings that put our milter after the others, and keep mail from this machine's programs from it."""

    def is_ours(entry: str) -> bool:
        return is_entry_for(entry, address) or is_entry_for(entry, earlier_address)

    others = [each for each in milters() if not is_ours(each)]
    if sum(map(is_ours, milters(expanded=True))) > len(milters()) - len(others):
        raise SettingsError(f"{MILTERS} names our milter through a variable; take it out of that")
    local = re.sub(rf"\$[{{(]?{MILTERS}[}})]?", lambda _: " ".join(others), setting(LOCAL_MILTERS, expanded=False))
    return {MILTERS: " ".join([*others, entry_for(address)]), LOCAL_MILTERS: local}


def entry_for(address: str) -> str:
    """Return our entry in the list. While the daemon is down, mail goes through, and `sync` files it."""
    return f"{{ inet:{address}, default_action=accept }}"


def is_entry_for(entry: str, address: str) -> bool:
    return bool(re.search(rf":{re.escape(address)}(?![\w.])", entry.replace("localhost", "127.0.0.1")))


def passing_by(address: str) -> list[str]:
    """List the settings in master.cf by which mail from outside misses the milter."""
    lines = [each for each in output_of("postconf", "-xP").split("\n") if re.match(_PORT_25, each)]
    return [each for each in lines if "no_milters" in each or (MILTERS in each and not is_entry_for(each, address))]


def check_delivery() -> None:
    """Raise unless Dovecot delivers the mail, since nothing else runs the Sieve script."""
    if not re.search("lmtp|dovecot", " ".join(map(setting, _DELIVERY))):
        raise SettingsError(
            "Postfix does not hand mail to Dovecot, so spam could not be filed; "
            "set mailbox_transport or virtual_transport to Dovecot's LMTP, as its manual says"
        )

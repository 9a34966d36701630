"""The big mail providers: where their IMAP servers are, and what they take in place of the usual password."""

from typing import NamedTuple


class Provider(NamedTuple):
    name: str
    host: str
    domains: str  # of its addresses; `name.*` stands for the national ones
    secret: str
    how: str  # to get that
    bare_user: bool = False  # the user name is the address without its domain


def _netease(domain: str) -> Provider:
    how = "In its web mail, under Settings (设置), POP3/SMTP/IMAP, turn on IMAP; that shows the code."
    return Provider("NetEase", f"imap.{domain}", domain, "an authorisation code (授权码)", how)


OUTLOOK = Provider(
    "Outlook",
    "outlook.office365.com",
    "outlook.* hotmail.* live.* msn.com",
    "an OAuth2 token",
    "Turn on IMAP under Settings, Mail, Forwarding and IMAP. Then register an application at "
    "https://entra.microsoft.com, for accounts in any organisation and personal accounts, and under Authentication "
    "allow public client flows.",
)
_PROVIDERS = (
    OUTLOOK,
    Provider(
        "Gmail",
        "imap.gmail.com",
        "gmail.com googlemail.com",
        "an app password",
        "Turn on 2-Step Verification, and make one at https://myaccount.google.com/apppasswords.",
    ),
    Provider(
        "iCloud",
        "imap.mail.me.com",
        "icloud.com me.com mac.com",
        "an app-specific password",
        "Make one at https://account.apple.com, under Sign-In and Security.",
        bare_user=True,
    ),
    Provider(
        "Yahoo",
        "imap.mail.yahoo.com",
        "yahoo.* ymail.com rocketmail.com",
        "an app password",
        "Make one at https://login.yahoo.com/account/security.",
    ),
    Provider(
        "Fastmail",
        "imap.fastmail.com",
        "fastmail.*",
        "an app password",
        "Make one under Settings, Privacy & Security, with access to mail.",
    ),
    Provider(
        "QQ Mail",
        "imap.qq.com",
        "qq.com vip.qq.com foxmail.com",
        "an authorisation code (授权码)",
        "In its web mail, under Settings (设置), Account (账号), turn on IMAP/SMTP; that shows the code.",
    ),
    *map(_netease, ("163.com", "126.com", "yeah.net")),
)
_ELSEWHERE = "yahoo.co.jp"  # another company's


def of_address(address: str) -> Provider | None:
    domain = address.rpartition("@")[2].lower()
    name, *ending = domain.split(".")
    is_national = domain != _ELSEWHERE and all(len(label) == 2 or label in ("com", "net") for label in ending)
    names = {domain, f"{name}.*"} if is_national else {domain}
    return next((provider for provider in _PROVIDERS if not names.isdisjoint(provider.domains.split())), None)


def at_host(host: str) -> Provider | None:
    return next((provider for provider in _PROVIDERS if provider.host == host), None)

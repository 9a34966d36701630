"""Check a Redis URL, and name its server without its password.

In a malformed URL any part may be the password, so no part of one is ever shown.
"""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from spamfilter.errors import StoreError

_OPTIONS = {"db", "username", "password", "socket_timeout", "socket_connect_timeout"}
_TLS_OPTIONS = {"ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_password", "ssl_cert_reqs", "ssl_check_hostname"}
_SERVER = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?")
_NUMBERS = {"db": r"[0-9]{1,9}", "socket_timeout": r"(?=.*[1-9])[0-9]{0,6}\.?[0-9]{1,6}"}
_NUMBERS["socket_connect_timeout"] = _NUMBERS["socket_timeout"]


class RedisUrl(NamedTuple):
    text: str
    location: str
    secrets: tuple[str, ...]

    def __repr__(self) -> str:
        return self.location

    def at(self, host: str, port: int) -> str:
        """Return the same URL for another server."""
        parts = urlsplit(self.text)
        login = "".join(parts.netloc.rpartition("@")[:2])
        return parts._replace(netloc=f"{login}[{host}]:{port}" if ":" in host else f"{login}{host}:{port}").geturl()

    def censor(self, message: str) -> str:
        """A server that does not know a command quotes its arguments, perhaps cut short."""
        message = message.partition(", with args beginning")[0]
        for secret in self.secrets:
            message = message.replace(secret, "***")
        return message


def parse_url(url: str) -> RedisUrl:
    try:
        return _parse(url)
    except ValueError:
        pass  # raised below, so that not even a traceback quotes the URL
    raise StoreError(
        "the store's URL is malformed (it is not shown, as it may hold a password). Write "
        "redis://[[USER]:PASSWORD@]HOST[:PORT][/DB], the same with rediss://, or unix://[[USER]:PASSWORD@]/PATH, "
        f"and percent-encode any of @/?#&% in a password. Options after ? are {', '.join(sorted(_OPTIONS))}, "
        f"and with rediss:// {', '.join(sorted(_TLS_OPTIONS))}"
    )


def _parse(url: str) -> RedisUrl:
    parts = urlsplit(url)
    server = parts.netloc.rpartition("@")[2]
    options = dict(parse_qsl(parts.query, strict_parsing=True))
    if parts.scheme == "unix":
        addressed = not server and re.fullmatch("/[^=:]+", parts.path)
    else:
        addressed = _SERVER.fullmatch(server) and parts.port != 0 and re.fullmatch("(/[0-9]{0,9})?/?", parts.path)
    if not (
        addressed
        and url.isprintable()
        and re.fullmatch("(rediss?|unix)://[^#]*", url, re.IGNORECASE)
        and "@" not in parts.path + parts.query  # else an unescaped password has been taken for the host
        and options.keys() <= _OPTIONS | (_TLS_OPTIONS if parts.scheme == "rediss" else set())
        and all(re.fullmatch(number, options[name]) for name, number in _NUMBERS.items() if name in options)
    ):
        raise ValueError
    # Some clients read redis://WORD@HOST as a password, so a name that stands alone is kept secret too.
    secrets = unquote(parts.password or parts.username or ""), options.get("password"), options.get("ssl_password")
    location = f"{parts.scheme}://{server}{parts.path}" + (f"?db={options['db']}" if "db" in options else "")
    return RedisUrl(parts.scheme + url[len(parts.scheme) :], location, tuple(filter(None, secrets)))

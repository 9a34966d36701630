"""Parse addresses, and open TCP and Unix sockets on them."""

import errno
import os
import re
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from spamfilter.errors import SettingsError

Address = str | tuple[str, int]  # a socket's path, or a host and a port


def parse_address(text: str) -> Address:
    """Parse HOST:PORT or a socket's path, with or without Postfix's `inet:` or `unix:`."""
    bare = re.sub(r"^(?:unix|inet):(?!\d+$)", "", text.strip())
    if "/" in bare or bare.endswith((".sock", ".socket")):
        return bare
    match = re.fullmatch(r"(?:\[([^\]]+)\]|([^:\[\]]+)):([0-9]{1,5})", bare)
    if not match or int(match[3]) > 65535:
        raise SettingsError(f"{text!r} is not an address; give HOST:PORT, as in 127.0.0.1:783, or a socket's path")
    return match[1] or match[2], int(match[3])


def show(address: Address) -> str:
    if isinstance(address, str):
        return address
    return f"[{address[0]}]:{address[1]}" if ":" in address[0] else f"{address[0]}:{address[1]}"


def connect(address: Address, seconds: float) -> socket.socket:
    if not isinstance(address, str):
        return socket.create_connection(address, seconds)
    with ExitStack() as stack:
        peer = stack.enter_context(socket.socket(socket.AF_UNIX))
        peer.settimeout(seconds)
        peer.connect(address)
        stack.pop_all()
    return peer


@contextmanager
def listening(address: Address) -> Iterator[list[socket.socket]]:
    """Yield a listening socket for each address that the name resolves to."""
    with ExitStack() as stack:
        try:
            sockets = [_on_path(address, stack)] if isinstance(address, str) else _on_port(*address, stack)
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise SettingsError(f"cannot listen on {show(address)}: {reason.partition(' (while')[0]}") from error
        yield sockets


def _on_port(host: str, port: int, stack: ExitStack) -> list[socket.socket]:
    found = {(family, place) for family, _, _, _, place in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)}
    sockets: list[socket.socket] = []
    for family, place in sorted(found):
        try:
            listener = stack.enter_context(socket.create_server(place, family=family, backlog=socket.SOMAXCONN))
        except OSError as error:
            if sockets and error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                continue  # localhost often names ::1 on a machine without IPv6
            raise
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sockets.append(listener)
    return sockets


def _on_path(path: str, stack: ExitStack) -> socket.socket:
    if _is_abandoned(path):
        os.unlink(path)
    listener = stack.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(path)
    stack.callback(_unlink, path)
    listener.listen(socket.SOMAXCONN)
    return listener


def _is_abandoned(path: str) -> bool:
    """Say whether the path is a stale socket, as a killed daemon leaves."""
    if not os.path.lexists(path) or not stat.S_ISSOCK(os.lstat(path).st_mode):
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(path) == errno.ECONNREFUSED


def _unlink(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)

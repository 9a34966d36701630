"""A proxy on loopback before a real Dovecot, which answers some commands itself, as a provider might."""

import socket
import ssl
import threading
from contextlib import suppress

HANG_UP = object()


class Proxy:
    def __init__(self, server):
        self.commands = []
        self.reply = lambda command: None  # bytes to send in place of the server's answer; TAG stands for the tag
        self.rewrite = lambda data: data  # what to make of a command before the server sees it, and of its answer
        self._server, self._listener = server, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(server.certificate, server.root / "key.pem")
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=[self._listener.accept()[0]], daemon=True).start()

    def _relay(self, connection):
        """Pass on one command and its answer at a time."""
        with (
            suppress(OSError),
            self._tls.wrap_socket(connection, server_side=True) as client,
            socket.create_connection(("127.0.0.1", self._server.plain_port)) as server,
            client.makefile("rb") as commands,
            server.makefile("rb") as answers,
        ):
            client.sendall(answers.readline())
            for command in commands:
                self.commands.append(command)
                tag = command.split()[0]
                if (reply := self.reply(command)) is HANG_UP:
                    return
                if reply:
                    client.sendall(reply.replace(b"TAG", tag) + b"\r\n")
                    continue
                server.sendall(self.rewrite(command))
                lines = []
                for line in answers:
                    lines.append(line)
                    if line.startswith(tag + b" "):
                        break
                client.sendall(self.rewrite(b"".join(lines)))

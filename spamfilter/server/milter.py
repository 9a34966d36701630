"""The milter protocol, versions 2 to 6, as Postfix and Sendmail speak it.

It is written here because the Python libraries for it need libmilter or an event loop of their own.

- A packet is a 32-bit length, a letter for the command, and its data. A connection carries many messages.
- The milter only changes headers. It never rejects or discards mail; when it cannot scan, it may defer it.
- Mail from a user who has logged in is left alone. Its recipients are noted as that user's correspondents.
- A header is deleted by its place among those of its name, so deletion goes from the last to the first.
"""

import re
from collections import Counter
from collections.abc import Iterator

from spamfilter.mail.addresses import spelled_plainly, without_tag
from spamfilter.mail.limits import MAX_MESSAGE_BYTES
from spamfilter.mail.stamp import X_SPAM
from spamfilter.server.service import Service, TryLater, log, quoted
from spamfilter.server.session import ProtocolError, Session, Spool

MAX_PACKET_BYTES = 4 << 20
MAX_FORGED_NAME_BYTES = 4 << 20  # of one message's X-Spam-* header names together
_MOST_RECIPIENTS, _LONGEST_ADDRESS = 1000, 1000
_MOST_USERS = 100  # of one message, whose rules are looked up and who get a row in the history

# What the mail server sends.
NEGOTIATE, MACROS, CONNECT, HELO, MAIL, RECIPIENT, DATA, UNKNOWN = b"O", b"D", b"C", b"H", b"M", b"R", b"T", b"U"
HEADER, END_OF_HEADERS, BODY, END_OF_MESSAGE, ABORT, QUIT, NEXT_CLIENT = b"L", b"N", b"B", b"E", b"A", b"Q", b"K"
# What the milter answers.
CONTINUE, TEMPFAIL, ADD_HEADER, CHANGE_HEADER = b"c", b"t", b"h", b"m"

_VERSION = 6
_ACTIONS = 0x01 | 0x10  # add headers; change and delete them
_LEAVE_OUT = 0x40 | 0x100 | 0x200  # END_OF_HEADERS, UNKNOWN and DATA
# The steps that expect CONTINUE, each with the option that waives the reply, saving a round trip.
_NO_REPLY = {
    HEADER: 0x80,
    CONNECT: 0x1000,
    HELO: 0x2000,
    MAIL: 0x4000,
    RECIPIENT: 0x8000,
    DATA: 0x10000,
    UNKNOWN: 0x20000,
    END_OF_HEADERS: 0x40000,
    BODY: 0x80000,
}
_FORGED = re.compile(X_SPAM, re.IGNORECASE)


class _Mail:
    """One message, put together as the mailbox will hold it."""

    def __init__(self) -> None:
        self.spool = Spool()
        self.queue_id = self.login = b""
        self.sender = ""
        self.forged: Counter[bytes] = Counter()
        self._forged_bytes = 0
        self.recipients: set[str] = set()
        self._in_body = False

    @property
    def users(self) -> list[str]:
        return sorted(set(map(without_tag, self.recipients)))[:_MOST_USERS]

    def add_recipient(self, address: bytes) -> None:
        if len(self.recipients) < _MOST_RECIPIENTS:
            self.recipients.add(_address(address))

    def add_header(self, name: bytes, value: bytes) -> None:
        if not _FORGED.fullmatch(name := name.rstrip()):
            self._write(b"%s: %s\r\n" % (name, value))
            return
        self.forged[name.lower()] += 1
        self._forged_bytes += len(name)
        if self._forged_bytes > MAX_FORGED_NAME_BYTES:
            raise ProtocolError("the message has too many X-Spam-* headers")

    def add_body(self, chunk: bytes) -> None:
        self._write(chunk if self._in_body else b"\r\n" + chunk)
        self._in_body = True

    def _write(self, data: bytes) -> None:
        if self.spool.size <= MAX_MESSAGE_BYTES:
            self.spool.write(data)


class MilterSession(Session):
    name = "milter"
    idle_seconds = 3600  # the mail server is silent for as long as its own client takes to upload

    def __init__(self, service: Service) -> None:
        self._service = service
        self._buffer = bytearray()
        self._options: int | None = None
        self._client = self._helo = self._login = b""
        self._mail = _Mail()

    def receive(self, data: bytes) -> Iterator[bytes]:
        self._buffer += data
        replies: list[bytes] = []
        try:
            while not self.finished and (command := self._next_packet()):
                replies += self._obey(command[:1], command[1:])
        except ProtocolError as error:
            log.warning("milter refused: %s", error)
            self.finished = True
        self.finished = self.finished or not data
        if replies:
            yield b"".join(replies)

    def close(self) -> None:
        self._mail.spool.close()

    def _next_packet(self) -> bytes | None:
        if len(self._buffer) < 4:
            return None
        length = int.from_bytes(self._buffer[:4])
        if not 0 < length <= MAX_PACKET_BYTES:
            raise ProtocolError(f"a packet claims {length} bytes; the most is {MAX_PACKET_BYTES >> 20} MiB")
        if len(self._buffer) < 4 + length:
            return None
        command = bytes(self._buffer[4 : 4 + length])
        del self._buffer[: 4 + length]
        return command

    def _obey(self, command: bytes, data: bytes) -> list[bytes]:
        if command == NEGOTIATE:
            return [self._negotiate(data)]
        if self._options is None:
            raise ProtocolError("the conversation must begin with negotiation")
        if command in _NO_REPLY:
            self._note(command, data)
            return [] if self._options & _NO_REPLY[command] else [packet(CONTINUE)]
        if command == END_OF_MESSAGE:
            self._mail.add_body(data)
            replies = self._judge()
            self._reset()
            return replies
        if command == MACROS:
            words = data[1:].split(b"\0")
            macros = dict(zip(words[::2], words[1::2], strict=False))
            self._mail.queue_id = macros.get(b"i") or macros.get(b"{i}") or self._mail.queue_id
            if data[:1] == MAIL:
                self._login = macros.get(b"{auth_authen}", b"")
        elif command in (ABORT, NEXT_CLIENT, QUIT):
            self._reset()
            self.finished = command == QUIT
        else:
            raise ProtocolError(f"there is no command {command!r}")
        return []

    def _negotiate(self, data: bytes) -> bytes:
        version, actions, offered = (int.from_bytes(data[at : at + 4]) for at in (0, 4, 8))
        if len(data) < 12 or version < 2 or actions & _ACTIONS != _ACTIONS:
            raise ProtocolError("the mail server must speak version 2 or later, and allow changes to headers")
        self._options = offered & (_LEAVE_OUT | sum(_NO_REPLY.values()))
        return packet(NEGOTIATE, *(word.to_bytes(4) for word in (min(version, _VERSION), _ACTIONS, self._options)))

    def _note(self, command: bytes, data: bytes) -> None:
        if command == BODY:
            self._mail.add_body(data)
            return
        first, _, rest = data.partition(b"\0")
        if command == HEADER:
            self.busy = True
            self._mail.add_header(first, rest.removesuffix(b"\0"))
        elif command == CONNECT:  # a host name, then a letter for the family and two bytes of port, then an address
            self._client, self._helo = b"%s [%s]" % (first, rest[3:].rstrip(b"\0")), b""
        elif command == HELO:
            self._helo = first
        elif command == RECIPIENT:
            self._mail.add_recipient(first)
        elif command == MAIL:
            self._begin(first)

    def _begin(self, sender: bytes) -> None:
        """Start a message with Return-Path and Received. Learned mail has them, but a milter is not shown them."""
        queue_id = self._mail.queue_id
        self._reset()
        self.busy, self._mail.queue_id = True, queue_id
        self._mail.sender, self._mail.login, self._login = _address(sender), self._login, b""
        self._mail.add_header(b"Return-Path", b" ".join(sender.split()))
        if self._client:
            self._mail.add_header(b"Received", b" ".join((b"from %s (%s)" % (self._helo, self._client)).split()))

    def _judge(self) -> list[bytes]:
        mail = self._mail
        origin = f"milter queue={quoted(mail.queue_id.decode(errors='replace'))}"
        if mail.login:
            if "@" in mail.sender:  # else it is a bounce
                sender, recipients = spelled_plainly(mail.sender), list(map(spelled_plainly, mail.recipients))
                self._service.note_sent(mail.spool, without_tag(mail.sender), sender, recipients, origin)
            return [packet(CONTINUE)]
        try:
            stamp = self._service.judge(mail.spool, mail.users, origin)
        except TryLater:
            return [packet(TEMPFAIL)]
        deletions = [
            packet(CHANGE_HEADER, place.to_bytes(4), name, b"\0\0")
            for name, count in mail.forged.items()
            for place in range(count, 0, -1)
        ]
        additions = [packet(ADD_HEADER, f"{name}\0{value}\0".encode()) for name, value in stamp.headers()]
        return [*deletions, *additions, packet(CONTINUE)]

    def _reset(self) -> None:
        self.close()
        self.busy, self._mail = False, _Mail()


def _address(written: bytes) -> str:
    return written[:_LONGEST_ADDRESS].strip(b"<> ").decode(errors="surrogateescape").lower()


def packet(command: bytes, *data: bytes) -> bytes:
    content = b"".join([command, *data])
    return len(content).to_bytes(4) + content

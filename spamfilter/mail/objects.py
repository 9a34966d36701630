"""Take the messages that a program passes to the library, and refuse whatever else it passes."""

import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import email.message

Message: TypeAlias = "bytes | str | email.message.Message[Any, Any]"
Messages: TypeAlias = "Message | Iterable[Message]"
_NO_MESSAGES = Mapping, io.RawIOBase, io.BufferedIOBase, bytearray, os.PathLike


def is_message(value: object) -> bool:
    module = sys.modules.get("email.message")  # it is slow to import, and whoever has such a message has done so
    return isinstance(value, bytes | str) or (module is not None and isinstance(value, module.Message))


def content_of(message: object) -> bytes | str:
    """Return the bytes of a mail, or a plain text."""
    if isinstance(message, bytes):
        return bytes(message)  # compiled code takes no subclass
    if isinstance(message, str):
        return str.__str__(message)
    if not is_message(message):
        raise _refusal(message)
    return _flattened(message)


def contents_of(messages: Any) -> Iterator[bytes | str]:
    """Yield the content of one message or many."""
    if is_message(messages):
        messages = [messages]
    # Iterating over these would give keys, the names of columns, or the lines of one mail.
    elif isinstance(messages, _NO_MESSAGES) or getattr(messages, "ndim", 1) != 1:
        raise _refusal(messages)
    return map(content_of, messages)


def _refusal(value: object) -> TypeError:
    return TypeError(
        f"a message is bytes or an email.message.Message (mail), or str (text), not {type(value).__name__}"
    )


def _flattened(message: Any, is_composed: bool | None = None) -> bytes:
    """Write a message as it was parsed. Its `as_bytes` refolds headers, which changes the digest, and can raise."""
    charset = next(filter(None, message.get_charsets()), "utf-8")
    payload = message._payload  # `get_payload` would replace the bytes that do not decode
    if not isinstance(payload, list):
        body = payload if isinstance(payload, bytes) else _encoded(payload or "", charset)
    elif message.get_content_maintype() == "multipart":
        body = _multipart(message, charset, message.epilogue is None if is_composed is None else is_composed)
    else:
        body = b"".join(_flattened(part, is_composed) for part in payload)
    head = [
        _encoded(f"{name}: {value}\n", charset) if type(value) is str else message.policy.fold_binary(name, value)
        for name, value in message.raw_items()
    ]
    return b"".join([*head, b"\n", body])


def _multipart(message: Any, charset: str, is_composed: bool) -> bytes:
    parts = [_flattened(part, is_composed) for part in message.get_payload()]
    if message.get_boundary() is None:  # as any writer does
        message.set_boundary(f"=_{zlib.crc32(b''.join(parts)):08x}_=")
    line = b"\n--" + _encoded(message.get_boundary(), charset)
    body = b"".join(line + b"\n" + part for part in parts) + line + b"--"
    if is_composed or message.epilogue is not None:
        body += b"\n" + _encoded(message.epilogue or "", charset)
    return body[1:] if message.preamble is None else _encoded(message.preamble, charset) + body


def _encoded(text: str, charset: str) -> bytes:
    """Give back the bytes that a parser was given. If it was given text, encode that in the declared charset."""
    for name in ("ascii", charset):
        with suppress(ValueError, LookupError):
            return text.encode(name, "surrogateescape")
    return text.encode(errors="replace")

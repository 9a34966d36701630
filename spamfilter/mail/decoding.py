"""Undo transfer encodings, charsets and encoded words, as leniently as a mail client does. Compiled."""

import binascii
import codecs
import io
import re
import sys
from contextlib import suppress
from functools import lru_cache, partial

import webencodings

from spamfilter._primitives import native
from spamfilter.mail.budget import Budget
from spamfilter.mail.headers import unfold

# Where mail means something other than the web does by a label.
_MAIL_CODECS = {
    "gbk": "gb18030",
    "cp936": "gb18030",
    "cp932": "cp932",
    "cp949": "cp949",
    "cp950": "cp950",
    "utf-7": "utf-7",
    "unicode-1-1-utf-7": "utf-7",
    "hz-gb-2312": "hz",
    "iso-2022-kr": "iso2022_kr",
    "iso-2022-jp": "iso2022_jp_ext",
}
_SAYS_NOTHING = frozenset({"us-ascii", "ascii", "ansi_x3.4-1968", "replacement"})

_SLICE = 1 << 18  # bytes of a long text that are decoded at a time
_PER_REPAIR = 60  # steps for each piece of broken base64

_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="))
_UNPADDED = re.compile(rb"[^=]+")
_PLAIN_FOOTER = re.compile(rb"\n(?:--[ -]*\n|_{4}|\n[A-Za-z0-9+/=]*+[ \t]*+[^A-Za-z0-9+/=\n])")
_PROSE = rb"(?:[^ \n]{1,20}+ ){3}"
_ENCODED_WORD = r"=\?([^?\s*]*+)(?:\*[^?\s]*+)?\?([bBqQ])\?([^?]*+)\?="
_PARAMETER = re.compile(
    r"""[;\s]([\w-]++)(\*\d{1,3})?(\*)?\s*+=\s*+(?:"((?:[^"\\]|\\.|(?!))*+)"?|([^;\s]*+))""", re.ASCII
)


@lru_cache(maxsize=256)
def find_charset(label: str) -> webencodings.Encoding | None:
    """Return what a charset label means in mail, or None if it says nothing of use."""
    label = label.strip("\"' \t").lower()
    known = webencodings.lookup(label) if label.isascii() else None
    name = known.name if known else ""
    if codec := _MAIL_CODECS.get(label) or _MAIL_CODECS.get(name):
        return webencodings.Encoding(codec, codecs.lookup(codec))
    return None if label in _SAYS_NOTHING or name in _SAYS_NOTHING else known


def decode_text(data: bytes, label: str, default: str) -> str:
    """Decode by the label. A byte that does not fit is spelled out as \\xNN, so that it still yields features."""
    text: str = webencodings.decode(data, find_charset(label) or find_charset(default), "backslashreplace")[0]
    return text


def decode_body(data: bytes, label: str, default: str, budget: Budget) -> str:
    """Decode as much of a text as the budget pays for. In memory it may be sixteen times the size of its bytes."""
    if len(data) <= _SLICE:
        text = decode_text(data, label, default) if budget.spend(len(data)) else ""
        return text if budget.spend(_cost_of_text(len(text), _width(text))) else ""
    slices = iter(partial(io.BytesIO(data).read, _SLICE), b"")
    pieces: list[str] = []
    length = width = 0
    for piece in webencodings.iter_decode(slices, find_charset(label) or find_charset(default), "backslashreplace")[0]:
        paid = _cost_of_text(length, width)
        length, width = length + len(piece), max(width, _width(piece))
        cost = _cost_of_text(length, width) - paid
        if not (budget.spare(cost) if pieces else budget.spend(cost)):
            break
        pieces.append(piece)
    return "".join(pieces)


def _width(text: str) -> int:
    """Return the bytes that Python holds each character in: as many as the widest needs."""
    return 1 if text.isascii() else min(sys.getsizeof(text) // len(text), 4)


def _cost_of_text(length: int, width: int) -> int:
    return length * (2 * width + 1)  # it is cut into pieces, and scanned in a narrow copy


def decode_transfer(data: bytes, encoding: str, budget: Budget) -> bytes:
    """Undo a Content-Transfer-Encoding, named in lower case."""
    if "quoted-printable" in encoding:
        return binascii.a2b_qp(data.replace(b"= \n", b"=\n"))
    if "base64" not in encoding:
        return data
    data = data.lstrip()
    if re.match(_PROSE, data):  # never encoded, whatever the header says
        return data
    footer = _plain_footer(data, budget)
    return _decode_base64(data[:footer], budget) + data[footer:]


def _plain_footer(data: bytes, budget: Budget) -> int:
    """Mailing lists append theirs unencoded. Return where it begins, or the length."""
    view, at, end = data, -1, len(data)
    while (at := native.find_byte(view, ord("\n"), at + 1, end)) < end - 1:
        if view[at + 1] in b"-_\n" and (not budget.spend(_PER_REPAIR) or _PLAIN_FOOTER.match(data, at)):
            return at
    return end


def _decode_base64(data: bytes, budget: Budget | None) -> bytes:
    """Decode whatever the padding: missing, or in the middle because each line was encoded alone."""
    if data.find(b"=", 0, max(0, len(data.rstrip()) - 2)) < 0:
        for padding in (b"", b"=="):  # to add any copies it all
            with suppress(binascii.Error):
                return binascii.a2b_base64(data + padding)
    decoded = bytearray()
    for found in _UNPADDED.finditer(data.translate(None, _NOT_BASE64)):
        if budget is not None and not budget.spend(_PER_REPAIR + 2 * (found.end() - found.start())):
            break
        run = found[0]
        decoded += binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==")
    return bytes(decoded)


def decode_header(value: str, charset: str) -> str:
    """Decode a Latin-1 header value: encoded words by their own label, raw bytes by `charset`."""
    value = unfold(value)
    if "=?" not in value:
        return _decode_raw(value, charset)
    # Neighbouring words of one charset are joined as bytes, because senders split characters between them.
    runs: list[tuple[str | None, list[bytes]]] = []
    position = 0
    for word in re.finditer(_ENCODED_WORD, value):
        gap, label, payload = value[position : word.start()], word[1].lower(), word[3].encode("latin-1")
        if gap.strip(" \t"):
            runs.append((None, [gap.encode("latin-1")]))
        if not runs or runs[-1][0] != label:
            runs.append((label, []))
        is_base64 = word[2] in "bB"
        runs[-1][1].append(_decode_base64(payload, None) if is_base64 else binascii.a2b_qp(payload, header=True))
        position = word.end()
    decoded = [decode_text(b"".join(pieces), label or "", charset) for label, pieces in runs]
    return "".join(decoded) + _decode_raw(value[position:], charset)


def _decode_raw(value: str, charset: str) -> str:
    if value.isascii() and "\x1b" not in value:
        return value
    return decode_text(value.encode("latin-1"), "", charset)


def parameters(value: str) -> dict[str, str]:
    """Read the parameters of a Content-* header, joining RFC 2231 sections.

    Values stay in the form that `decode_header` takes, so one with its own charset becomes an encoded word.
    """
    sections: dict[str, dict[int, str]] = {}
    escaped = set()
    for name, section, star, quoted, bare in _PARAMETER.findall(unfold(value)):
        name = name.lower()
        sections.setdefault(name, {}).setdefault(int(section[1:] or 0), quoted or bare)
        if star:
            escaped.add(name)
    found = {name: "".join([parts[number] for number in sorted(parts)]) for name, parts in sections.items()}
    for name in escaped:
        from urllib.parse import unquote_to_bytes

        *labels, text = found[name].split("'", 2)
        data = unquote_to_bytes(text.encode("latin-1"))
        if name in ("name", "filename"):
            found[name] = f"=?{labels[0] if labels else ''}?b?{binascii.b2a_base64(data, newline=False).decode()}?="
        else:
            found[name] = data.decode("latin-1")
    return found

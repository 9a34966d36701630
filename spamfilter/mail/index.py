"""Corpus indexes, as TREC's spam track defined them: one `ham PATH` or `spam PATH` line per message."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from spamfilter.errors import SourceError


class Listed(NamedTuple):
    is_spam: bool
    path: str


def holds_labelled_texts(path: str) -> bool:
    """Say whether a file looks like an index, but has a tab and a text after each label, as UCI's SMS collection."""
    start = b""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            start = os.pread(file.fileno(), 4096, 0)  # /dev/stdin may share its position
    if not start.lstrip(b"\xef\xbb\xbf \r\n").lower().startswith((b"ham\t", b"spam\t")):
        return False
    texts = [os.fsdecode(text.strip()) for text in re.findall(rb"\t(.+)", start)]
    is_index = any(os.path.isfile(os.path.join(os.path.dirname(path), text)) for text in texts)
    return not is_index and any((text.count(" ") > 1 or not text.isascii()) and "/" not in text for text in texts)


def read_index(index: str) -> list[Listed]:
    """Read an index, whose paths are relative to its own folder, and make sure that every message is there."""
    try:
        with open(index, encoding="utf-8-sig") as file:
            lines = [(number, line.split(None, 1)) for number, line in enumerate(file, 1) if line.strip()]
    except OSError as error:
        raise SourceError(f"{index}: {error.strerror}") from error
    except UnicodeError as error:
        raise SourceError(f"{index} is not an index: it is not UTF-8 text") from error
    listed = []
    for number, (label, *rest) in lines:
        if label.startswith("#"):
            continue
        if label.lower() not in ("ham", "spam") or not rest:
            raise SourceError(f"{index}, line {number}: expected `ham PATH` or `spam PATH`")
        path = os.path.join(os.path.dirname(index), rest[0].strip())
        if not os.path.isfile(path):
            raise SourceError(f"{index}, line {number}: no such file: {path}")
        listed.append(Listed(label.lower() == "spam", path))
    if not listed:
        raise SourceError(f"{index} lists no messages")
    return listed

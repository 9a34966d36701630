"""Open a file or standard input, and unpack it if it is compressed."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from spamfilter.errors import SourceError

STDIN = "-"
_COMPRESSED = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
# Dovecot compresses the files of a Maildir without renaming them.
_COMPRESSED_START = {rb"\x1f\x8b": "gzip", rb"BZh[1-9]1AY": "bz2", rb"\xfd7zXZ": "lzma"}


def describe_source(path: str) -> str:
    return "standard input" if path == STDIN else path


def not_in_encoding(where: str, encoding: str) -> SourceError:
    return SourceError(f"{where}: this is not {encoding}; give its --encoding, such as gb18030, windows-1252 or utf-16")


@contextmanager
def opened(path: str, unpack: bool = False) -> Iterator[io.BufferedIOBase]:
    """With `unpack`, a file is decompressed whatever its name."""
    try:
        with _open(path) as stored, _unpacked(stored) if unpack else stored as file:
            yield file
    except SourceError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise SourceError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _open(path: str) -> io.BufferedIOBase:
    if path == STDIN:
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if module := _COMPRESSED.get(os.path.splitext(path)[1].lower()):
        file: io.BufferedIOBase = import_module(module).open(path, "rb")
        return file
    return open(path, "rb")


def _unpacked(file: io.BufferedIOBase) -> io.BufferedIOBase:
    start = file.peek(8) if isinstance(file, io.BufferedReader) else b""
    for mark, module in _COMPRESSED_START.items():
        if re.match(mark, start):
            file = import_module(module).open(file, "rb")
    return file

"""Read CSV, TSV and JSON Lines with a text a row, as they come and as spreadsheets save them."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple

from spamfilter.errors import SourceError
from spamfilter.mail.files import not_in_encoding
from spamfilter.mail.limits import MAX_MESSAGE_BYTES

_LABELS = {"ham": False, "0": False, "0.0": False, "false": False, "spam": True, "1": True, "1.0": True, "true": True}
_DELIMITERS = {"csv": ",;\t|", "tsv": "\t"}
_NO_DELIMITER = "\x1f"
_HEADER_LINES = 50  # among which the header must be
_LISTED = 30  # columns, in a message

_Cells = tuple[int, Sequence[object]]  # a row's number, and its value in each wanted column or None


class Columns(NamedTuple):
    """Their names, in any letter case. Several columns of text are joined."""

    texts: Sequence[str] = ("text",)
    label: str = "label"
    id: str = ""

    def wanted(self) -> list[str]:
        return [_folded(name) for name in (self.label, self.id, *self.texts)]


class TableRow(NamedTuple):
    text: str
    is_spam: bool | None  # None if it has no label that is understood
    id: str | None


def read_table(file: IO[str], name: str, kind: str, columns: Columns, needs_labels: bool) -> Iterator[TableRow]:
    """`file` must spell the bytes that it cannot decode as surrogates, so that the row can be named."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MESSAGE_BYTES))
    lines, unit = _lines(file, name), "line" if kind == "jsonl" else "row"
    needed = [each for each in columns.wanted() if each]
    if not needs_labels:
        # A title may hold the word "text" too. So a row that also names the labels is a better header, if there is one.
        opening = list(islice(lines, _HEADER_LINES if kind != "jsonl" and file.seekable() else 0))
        names_labels = any(set(needed) <= set(names) for line in opening for _, names in _splits(line, kind))
        lines, needed = chain(opening, lines), needed[not names_labels :]
    try:
        found = _objects(lines, columns, needed) if kind == "jsonl" else _rows(lines, kind, columns, needed)
        for number, (label, own_id, *texts) in found:
            is_spam = _LABELS.get(_folded(_text(label)))
            if needs_labels and is_spam is None:
                said = f"the label {_text(label)[:40]!r} is unknown" if _text(label).strip() else "there is no label"
                raise _Fault(f"{unit} {number}: {said}; write ham or spam, 0 or 1, or false or true")
            yield TableRow("\n\n".join(map(_text, texts)), is_spam, _text(own_id) if columns.id else None)
    except _Fault as fault:
        raise SourceError(f"{name}, {fault}" if str(fault).startswith(unit) else f"{name} {fault}") from None


class _Fault(Exception):
    """Its text follows the name of the file."""


def _lines(file: IO[str], name: str) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, MAX_MESSAGE_BYTES + 1), ""), 1):
        if len(line) > MAX_MESSAGE_BYTES:
            raise SourceError(f"{name}, line {number}: it is longer than {MAX_MESSAGE_BYTES >> 20} MiB")
        if (number == 1 and "\0" in line) or (not line.isascii() and re.search("[\ud800-\udfff]", line)):
            raise not_in_encoding(f"{name}, line {number}", file.encoding)  # type: ignore[attr-defined]
        yield line.removeprefix("\ufeff") if number == 1 else line


def _objects(lines: Iterator[str], columns: Columns, needed: list[str]) -> Iterator[_Cells]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            values = {_folded(key): value for key, value in json.loads(line).items()}
        except (ValueError, AttributeError, RecursionError):
            raise _Fault(f"line {number}: it is not a JSON object on one line") from None
        if missing := [name for name in needed if name not in values]:
            raise _Fault(f"line {number}: it {_lacks(missing[0], list(values), columns)}")
        if nested := [name for name in needed if isinstance(values[name], list | dict)]:
            raise _Fault(f"line {number}: {nested[0]} must be text, not a list or an object")
        yield number, [values.get(name) for name in columns.wanted()]


def _rows(lines: Iterator[str], kind: str, columns: Columns, needed: list[str]) -> Iterator[_Cells]:
    if not (found := _header(lines, kind, columns, needed)):
        return
    first, delimiter, header = found
    if twice := [name for name in needed if header.count(name) > 1]:
        raise _Fault(f"has two columns named {twice[0]!r}; rename one")
    places = [header.index(name) if name and name in header else None for name in columns.wanted()]
    for number, cells in _records(lines, delimiter if len(header) > 1 else _NO_DELIMITER, first + 1):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise _Fault(
                f"row {number}: it has more cells than the header; a cell with {delimiter!r} in it needs quotes"
            )
        if any(map(str.strip, cells)):
            yield number, [cells[at] if at is not None and at < len(cells) else None for at in places]


def _header(lines: Iterator[str], kind: str, columns: Columns, needed: list[str]) -> tuple[int, str, list[str]] | None:
    """Find the first row that names the columns, under any delimiter. What is above it is a title."""
    likeliest: list[str] = []

    def likeness(names: list[str]) -> tuple[int, bool]:
        return len(set(needed) & set(names)), sum(map(bool, names)) > 1

    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        for delimiter, names in _splits(line, kind):
            if set(needed) <= set(names):
                return number, delimiter, names
            likeliest = max(likeliest, names, key=likeness)
    if any(likeliest):
        raise _Fault(_lacks(next(name for name in needed if name not in likeliest), likeliest, columns))
    return None


def _splits(line: str, kind: str) -> list[tuple[str, list[str]]]:
    """Split a line by each delimiter. The one that gives the most cells comes first."""
    splits = [(each, list(map(_folded, next(csv.reader([line], delimiter=each), [])))) for each in _DELIMITERS[kind]]
    return sorted(splits, key=lambda split: -len(split[1]))


def _records(lines: Iterator[str], delimiter: str, number: int) -> Iterator[tuple[int, list[str]]]:
    taken: list[str] = []

    def taking() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(taking(), delimiter=delimiter, strict=True)
    while True:
        try:
            rows = [next(reader)]
        except StopIteration:
            return
        except csv.Error:
            if delimiter not in ("\t", _NO_DELIMITER):
                raise _Fault(f"row {number}: a quotation mark is not closed, or not doubled inside a cell") from None
            rows = [line.rstrip("\n").split(delimiter) for line in taken]  # much TSV is written with no quoting
        yield from enumerate(rows, number)
        number += len(rows)
        taken.clear()


def _lacks(name: str, present: list[str], columns: Columns) -> str:
    label, own_id, *_ = columns.wanted()
    flag = {label: "--label-column", own_id: "--id-column"}.get(name, "--text-column")
    listed = ", ".join(repr(each[:30]) for each in islice(filter(None, present), _LISTED))
    return f"has no column named {name!r}; choose one with {flag}. Its columns: {listed}"


def _folded(name: str) -> str:
    return name.strip().casefold()


def _text(value: object) -> str:
    return "" if value is None else str(value).replace("\r\n", "\n")

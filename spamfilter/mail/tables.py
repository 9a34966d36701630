"""Read CSV, TSV and JSON with a text a row, as they are published and as spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, product
from typing import IO, Any, NamedTuple

from spamfilter.errors import SourceError
from spamfilter.mail.files import not_in_encoding
from spamfilter.mail.limits import MAX_MESSAGE_BYTES

_LABELS = {"ham": False, "0": False, "0.0": False, "false": False, "spam": True, "1": True, "1.0": True, "true": True}
_LABEL_SETS = {"ham", "spam"}, {"false", "true"}, {"0", "1", "0.0", "1.0"}  # the likeliest to be labels first
_DELIMITERS = {"csv": ",;\t|", "tsv": "\t"}
_NO_DELIMITER = "\x1f"
_HEADER_LINES = 50  # among which the header must be
_LISTED = 30  # columns, in a message
_LARGEST_ARRAY = 512 << 20  # characters; unlike the other kinds, it is held whole
_UNNAMED = r"(?:unnamed: \d+)?"  # as pandas writes no name

_Cells = tuple[str, Sequence[object]]  # where a row is, and its label, id and texts, each None if it has none
_Doubts = dict[str, tuple[int, int]]  # for each warning, its first row and the number of rows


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


class _Layout(NamedTuple):
    first: int  # the number of the first row of data
    delimiter: str
    is_named: list[bool]  # for each column
    label: int | None
    id: int | None
    texts: list[int]


def read_table(
    file: IO[str], name: str, kind: str, columns: Columns, needs_labels: bool, warn: Callable[[str], object]
) -> Iterator[TableRow]:
    """`file` must spell the bytes that it cannot decode as surrogates, so that the row can be named."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MESSAGE_BYTES))
    lines = _lines(file, name, _LARGEST_ARRAY if kind == "json" else MAX_MESSAGE_BYTES)
    needed = [each for each in columns.wanted() if each]
    doubts: _Doubts = {}
    if not needs_labels:
        # A title may hold the word "text" too. So a row that also names the labels is a better header, if there is one.
        opening = list(islice(lines, _HEADER_LINES if kind in _DELIMITERS and file.seekable() else 0))
        names_labels = any(set(needed) <= set(names) for line in opening for _, names in _splits(line, kind))
        lines, needed = chain(opening, lines), needed[not names_labels :]
    try:
        read = _rows if kind in _DELIMITERS else _json
        for place, (label, own_id, *texts) in read(lines, kind, columns, needed, doubts):
            is_spam = _LABELS.get(_folded(_text(label)))
            if needs_labels and is_spam is None:
                said = f"the label {_text(label)[:40]!r} is unknown" if _text(label).strip() else "there is no label"
                raise _Fault(f"{place}: {said}; write ham or spam, 0 or 1, or false or true")
            yield TableRow("\n\n".join(map(_text, texts)), is_spam, _text(own_id) if columns.id else None)
    except _Fault as fault:
        raise SourceError(f"{name}{',' * str(fault).startswith(('row', 'line'))} {fault}") from None
    for doubt, (first, rows) in doubts.items():
        warn(f"{name}, row {first}{f' and {rows - 1:,} more' * (rows > 1)}: {doubt}")


class _Fault(Exception):
    """Its text follows the name of the file."""


def _note(doubts: _Doubts, number: int, doubt: str) -> None:
    first, rows = doubts.get(doubt, (number, 0))
    doubts[doubt] = first, rows + 1


def _lines(file: IO[str], name: str, longest: int) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), 1):
        if len(line) > longest:
            raise SourceError(f"{name}, line {number}: it is longer than {longest >> 20} MiB")
        if (number == 1 and "\0" in line) or (not line.isascii() and re.search("[\ud800-\udfff]", line)):
            raise not_in_encoding(f"{name}, line {number}", file.encoding)  # type: ignore[attr-defined]
        yield line.removeprefix("\ufeff") if number == 1 else line


def _json(lines: Iterator[str], kind: str, columns: Columns, needed: list[str], doubts: _Doubts) -> Iterator[_Cells]:
    """Read an object a line, or one array. Each is also published under the other's name."""
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    number, line = next(filled, (1, "[]"))
    first = None if line.lstrip().startswith("[") else _parsed(line)
    if isinstance(first, dict) and (kind == "jsonl" or not _wrapped_rows(first, needed)):
        values = ((f"line {number}", _parsed(line)) for number, line in chain([(number, line)], filled))
        return _objects(values, columns, needed)
    rows = _array(chain(["\n" * (number - 1), line], lines), needed)
    if not all(isinstance(row, list) for row in rows):
        objects = ({"text": row} if isinstance(row, str) else row for row in rows)
        return _objects(((f"row {number}", row) for number, row in enumerate(objects, 1)), columns, needed)
    csv.writer(table := io.StringIO(newline=None), quoting=csv.QUOTE_ALL).writerows(rows)
    return _rows(io.StringIO(table.getvalue()), "csv", columns, needed, doubts)


def _parsed(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _array(lines: Iterable[str], needed: list[str]) -> list[Any]:
    """Return the rows of a JSON document."""
    text = io.StringIO()
    for line in lines:
        if text.tell() + text.write(line) > _LARGEST_ARRAY:
            raise _Fault(f"is a JSON array of over {_LARGEST_ARRAY >> 20} MiB; convert it with `jq -c '.[]'`")
    try:
        value = json.loads(text.getvalue())
    except json.JSONDecodeError as error:
        raise _Fault(f"line {error.lineno}: it is not a JSON array, nor an object a line ({error.msg})") from None
    except (ValueError, RecursionError):
        raise _Fault("has a number that is too long, or is nested too deeply") from None
    return value if isinstance(value, list) else _wrapped_rows(value, needed) or [value]


def _wrapped_rows(value: object, needed: list[str]) -> list[Any]:
    """Return the rows in an object such as `{"data": [...]}`, if it is no row itself and has one array of objects."""
    if not isinstance(value, dict) or needed[-1] in map(_folded, value):
        return []
    arrays = [each for each in value.values() if isinstance(each, list) and each and isinstance(each[0], dict)]
    return arrays[0] if len(arrays) == 1 else []


def _objects(rows: Iterable[tuple[str, object]], columns: Columns, needed: list[str]) -> Iterator[_Cells]:
    for place, row in rows:
        if not isinstance(row, dict):
            raise _Fault(f"{place}: it is not a JSON object{' on one line' * place.startswith('line')}")
        values = {_folded(key): value for key, value in row.items()}
        if missing := [name for name in needed if name not in values]:
            raise _Fault(f"{place}: it {_lacks(missing[0], list(values), columns)}")
        if nested := [name for name in needed if isinstance(values[name], list | dict)]:
            raise _Fault(f"{place}: {nested[0]} must be text, not a list or an object")
        yield place, [values.get(name) for name in columns.wanted()]


def _rows(lines: Iterator[str], kind: str, columns: Columns, needed: list[str], doubts: _Doubts) -> Iterator[_Cells]:
    opening, may_be_data = _opening(lines, kind, needed)
    lines = chain(opening, lines)
    layout = _without_header(opening, kind, doubts) if may_be_data and columns == Columns() else None
    if not (layout := layout or _header(lines, kind, columns, needed)):
        return
    _, delimiter, is_named, label, own_id, texts = layout
    # A text with a delimiter and no quotes spills into the unnamed columns after it.
    width = len(is_named)
    spans = [slice(at, next((end for end in range(at + 1, width) if is_named[end]), None)) for at in texts]
    unread = [at for at in range(width) if not is_named[at] and not any(at in range(width)[span] for span in spans)]
    for number, cells in _records(lines, layout, doubts):
        is_wider = len(cells) > width
        while cells and not cells[-1].strip():
            cells.pop()
        if not cells:
            continue
        if len(cells) > width and all(span.stop for span in spans):
            raise _Fault(
                f"row {number}: it has more cells than the header; a cell with {delimiter!r} in it needs quotes"
            )
        if is_wider and len(cells) == width and all(span.stop for span in spans):
            _note(doubts, number, f"it has more cells than the header, so a {delimiter!r} may have cut its text short")
        cells += [""] * (width - len(cells))
        if unread and any(char.isalpha() for at in unread for char in cells[at]):
            _note(doubts, number, "words in a column with no name were left out")
        found = [None if label is None else cells[label], None if own_id is None else cells[own_id]]
        for span in spans:
            text, *spilled = cells[span]
            if "".join(spilled).strip():
                text = delimiter.join([text, *spilled]).rstrip(delimiter)
                _note(doubts, number, "the text goes on in columns with no name, which were joined to it")
            found.append(text)
        yield f"row {number}", found


def _header(lines: Iterator[str], kind: str, columns: Columns, needed: list[str]) -> _Layout | None:
    """Find the first row that names the columns, under any delimiter. What is above it is a title."""
    likeliest: list[str] = []

    def likeness(names: list[str]) -> tuple[int, int]:
        return len(set(needed) & set(names)), min(sum(map(bool, names)), 2)

    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        for delimiter, names in _splits(line, kind):
            if set(needed) <= set(names):
                if twice := [name for name in needed if names.count(name) > 1]:
                    raise _Fault(f"has two columns named {twice[0]!r}; rename one")
                places = [names.index(name) if name and name in names else None for name in columns.wanted()]
                is_named = [not re.fullmatch(_UNNAMED, name) or at in places for at, name in enumerate(names)]
                delimiter, texts = delimiter if len(names) > 1 else _NO_DELIMITER, map(_folded, columns.texts)
                return _Layout(number + 1, delimiter, is_named, places[0], places[1], list(map(names.index, texts)))
            likeliest = max(likeliest, names, key=likeness)
    if any(likeliest):
        fault = _lacks(next(name for name in needed if name not in likeliest), likeliest, columns)
        raise _Fault(fault + ". With no header, one column must hold only labels" * (columns == Columns()))
    return None


def _opening(lines: Iterator[str], kind: str, needed: list[str]) -> tuple[list[str], bool]:
    """Take the first row, and say whether it may be data. Only then take more, so that a pipe seldom waits."""
    opening = []
    for line in islice(lines, _HEADER_LINES):
        opening.append(line)
        if any(map(str.isalnum, line)):
            splits = [set(names) for _, names in _splits(line, kind)]
            is_header = any(set(needed) <= names and len(names - _LABELS.keys()) > 1 for names in splits)
            if not is_header and (line.count('"') % 2 or any(names & _LABELS.keys() for names in splits)):
                return [*opening, *islice(lines, _HEADER_LINES)], True
            break
    return opening, False


def _without_header(opening: list[str], kind: str, doubts: _Doubts) -> _Layout | None:
    """Find a column that holds only labels, from the first row on. The columns that hold words are then the text."""
    for labels, delimiter in product(_LABEL_SETS, _DELIMITERS[kind]):
        quoted = list(csv.reader(opening, delimiter=delimiter))
        whole = quoted[: -1 if len(opening) > _HEADER_LINES else None]  # the last may be cut short
        for rows in ([line.split(delimiter) for line in opening if kind == "tsv"], whole):
            table = list(zip(*(map(_folded, row) for row in rows if any(map(str.strip, row))), strict=False))
            found = [at for at, cells in enumerate(table) if set(cells) <= labels]
            texts = [
                at for at, cells in enumerate(table) if any(map(str.isalpha, "".join(set(cells) - _LABELS.keys())))
            ]
            if len(found) == 1 and texts:
                is_named = [bool("".join(cells)) for cells in table]
                if sum(is_named) > 2:
                    chosen = f"column {found[0] + 1}, and the text from {' and '.join(str(at + 1) for at in texts)}"
                    _note(doubts, 1, f"there is no header, so the label is taken from {chosen}")
                return _Layout(1, delimiter, is_named, found[0], None, texts)
    return None


def _splits(line: str, kind: str) -> list[tuple[str, list[str]]]:
    """Split a line by each delimiter. The one that gives the most cells comes first."""
    splits = [(each, list(map(_folded, next(csv.reader([line], delimiter=each), [])))) for each in _DELIMITERS[kind]]
    return sorted(splits, key=lambda split: -len(split[1]))


def _records(lines: Iterator[str], layout: _Layout, doubts: _Doubts) -> Iterator[tuple[int, list[str]]]:
    """Split the lines into rows. Much TSV is written with no quoting, so there a quotation mark may be only text."""
    number, delimiter, is_named, label, *_ = layout
    width = max(at + 1 for at, named in enumerate(is_named) if named)
    taken: list[str] = []

    def taking() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    def is_row(cells: list[str]) -> bool:
        return len(cells) >= width and (label is None or _folded(cells[label]) in _LABELS)

    reader = csv.reader(taking(), delimiter=delimiter, strict=True)
    while True:
        try:
            rows = [next(reader)]
        except StopIteration:
            return
        except csv.Error:
            if delimiter not in ("\t", _NO_DELIMITER):
                raise _Fault(f"row {number}: a quotation mark is not closed, or not doubled inside a cell") from None
            rows = []
        if not rows or len(taken) > 1:
            unquoted = [line.rstrip("\n").split(delimiter) for line in taken]
            filled = [cells for cells in unquoted if any(map(str.strip, cells))]
            if not rows or (delimiter == "\t" and all(map(is_row, filled))):
                rows = unquoted
            elif any(len(cells) >= width for cells in filled[1:]) if delimiter == "\t" else all(map(is_row, filled)):
                _note(doubts, number, "quotation marks join lines that look like rows, so they were read as one cell")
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

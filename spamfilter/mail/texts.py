"""Sources that hold plain texts and not mail: tables, and files that are each one text."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, NamedTuple

from spamfilter.errors import SourceError
from spamfilter.mail.files import describe_source, not_in_encoding, opened
from spamfilter.mail.index import holds_labelled_texts
from spamfilter.mail.limits import MAX_MESSAGE_BYTES

if TYPE_CHECKING:
    from spamfilter.mail.tables import TableRow

TABLE_KINDS = "csv", "tsv", "json", "jsonl"
_TABLE_NAME = r"(?i)\.(csv|tsv|jsonl?|ndjson)(?:\.gz|\.bz2|\.xz)?\Z"


class Texts(NamedTuple):
    """How to read them. The names are those of the options."""

    text: bool = False  # every file is one text
    table: str | None = None  # every source is a table of this kind, whatever its name
    encoding: str | None = None
    text_column: Sequence[str] = ()
    label_column: str | None = None
    id_column: str | None = None
    warn: Callable[[str], object] = lambda _: None  # told of rows and cells that were in doubt

    def table_kind(self, path: str) -> str | None:
        if self.text or self.table:
            return None if self.text else self.table
        if named := re.search(_TABLE_NAME, path):
            return named[1].lower().replace("ndjson", "jsonl")
        return "tsv" if holds_labelled_texts(path) else None

    def refuse_unused(self, path: str) -> None:
        """Call it for a source that is no table, so that no option is passed over in silence."""
        if self.text_column or self.label_column or self.id_column:
            raise SourceError(f"{describe_source(path)} is not read as a table, so it has no columns; give --table")
        if self.encoding and not self.text:
            raise SourceError(f"--encoding is for tables and --text; for mail such as {path}, give --default-charset")

    def rows(self, path: str, needs_labels: bool = False) -> "Iterator[TableRow]":
        from spamfilter.mail.tables import Columns, read_table

        columns = Columns(self.text_column or ("text",), self.label_column or "label", self.id_column or "")
        with self._decoded(path, "surrogateescape") as file:
            kind = self.table_kind(path) or "csv"
            yield from read_table(file, describe_source(path), kind, columns, needs_labels, self.warn)

    def whole(self, path: str) -> str:
        with self._decoded(path, "strict") as file:
            return file.read(MAX_MESSAGE_BYTES).removeprefix("\ufeff")

    @contextmanager
    def _decoded(self, path: str, errors: str) -> Iterator[IO[str]]:
        encoding = self.encoding or "utf-8"
        with opened(path) as stored:
            try:
                yield io.TextIOWrapper(stored, encoding, errors)  # type: ignore[type-var]
            except UnicodeError:
                raise not_in_encoding(describe_source(path), encoding) from None

"""The SMS Spam Collection: a body for each message, in the publisher's order."""

from collections.abc import Iterator
from pathlib import Path

import click

from corpora_scripts.archives import Archive, Source, zip_member
from corpora_scripts.command import corpus_command
from corpora_scripts.corpus import numbered, require_messages, require_vacant, write_corpus

PUBLISHER = "https://archive.ics.uci.edu/static/public/228/"
ARCHIVES = {
    "sms": Archive("sms+spam+collection.zip", "1587ea43e58e82b14ff1f5425c88e17f8496bfcdb67a583dbff9eefaf9963ce3")
}

_MEMBER = "SMSSpamCollection"
_HEADER = b"Content-Type: text/plain; charset=utf-8\n\n"


def read_lines(table: bytes) -> Iterator[tuple[str, bytes]]:
    # Not the csv module: quotation marks here are part of the text, and often unbalanced.
    for number, line in enumerate(table.splitlines(), 1):
        label, tab, text = line.partition(b"\t")
        if tab and label in (b"ham", b"spam"):
            yield label.decode(), _HEADER + text + b"\n"
        elif line:
            raise click.ClickException(f"line {number} of {_MEMBER} does not start with ham or spam and a tab")


@corpus_command(PUBLISHER)
def main(source: Source, dest: Path) -> None:
    """Write the SMS Spam Collection to DEST, with an `index` in the publisher's order."""
    require_vacant(dest)
    path = source.fetch(ARCHIVES["sms"])
    messages = numbered(read_lines(zip_member(path, _MEMBER)))
    require_messages(messages, path.name)
    write_corpus(dest, {"index": messages})


if __name__ == "__main__":
    main()

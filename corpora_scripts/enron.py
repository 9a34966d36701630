"""Enron-Spam 1 to 3, preprocessed: a subject and a body for each message, in order of arrival."""

import re
from pathlib import Path

import click

from corpora_scripts.archives import Archive, Source, tar_members
from corpora_scripts.command import corpus_command
from corpora_scripts.corpus import Message, numbered, require_messages, require_vacant, write_corpus

PUBLISHER = "https://www2.aueb.gr/users/ion/data/enron-spam/preprocessed/"
ARCHIVES = {
    "enron1": Archive("enron1.tar.gz", "3d6a1fcced6c30b1701a3fd04c6b912d7046208f6ef6f4fdcf022f64bdc6c32f"),
    "enron2": Archive("enron2.tar.gz", "9b5bf5c4844eb4ecead52de8c676ff8761c2d7037fdc175851c88ef52c827315"),
    "enron3": Archive("enron3.tar.gz", "9321ca1c195b45b6f0fb795963a8020ff317e7ebac2c102205272f0b91a1ac0b"),
}

_MEMBER = re.compile(r"enron[0-9]/(ham|spam)/([0-9]{1,9})\.[^/]*txt")


def read_messages(path: Path) -> list[Message]:
    matches = ((_MEMBER.fullmatch(name), text) for name, text in tar_members(path))
    found = sorted((int(match[2]), match[1], text) for match, text in matches if match)
    require_messages(found, path.name)
    return numbered((label, as_mail(text)) for _, label, text in found)


def as_mail(text: bytes) -> bytes:
    """The body follows the subject line directly, where a mail reader would take it for more headers."""
    subject, _, body = re.sub(rb"\r\n?", b"\n", text).partition(b"\n")
    return subject + b"\n\n" + body


@click.option("--only", multiple=True, type=click.Choice(list(ARCHIVES)), help="Take only this part. May be repeated.")
@corpus_command(PUBLISHER)
def main(source: Source, dest: Path, only: tuple[str, ...]) -> None:
    """Write Enron-Spam to DEST/enron1, DEST/enron2 and DEST/enron3, each with an `index` in order of arrival."""
    parts = sorted(set(only or ARCHIVES))
    for part in parts:
        require_vacant(dest / part)
    corpora = {part: read_messages(source.fetch(ARCHIVES[part])) for part in parts}
    for part, messages in corpora.items():
        write_corpus(dest / part, {"index": messages})


if __name__ == "__main__":
    main()

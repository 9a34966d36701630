"""Write a corpus: one file a message, and indexes of `ham PATH` and `spam PATH` lines."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import click


@dataclass(frozen=True)
class Message:
    label: str
    path: str
    content: bytes


def numbered(labelled: Iterable[tuple[str, bytes]]) -> list[Message]:
    return [Message(label, f"data/{number:05}", content) for number, (label, content) in enumerate(labelled)]


def require_vacant(dest: Path) -> None:
    if dest.exists() and any(dest.iterdir()):
        raise click.ClickException(f"{dest} is not empty: remove it, or choose another folder")


def require_messages(found: Sequence[object], archive: str) -> None:
    if not found:
        raise click.ClickException(f"{archive} holds no messages in the layout that its publisher uses")


def write_corpus(dest: Path, indexes: Mapping[str, Sequence[Message]]) -> None:
    """Write the messages of `indexes["index"]`, and each index."""
    messages = indexes["index"]
    dest.mkdir(parents=True, exist_ok=True)
    # Staged, with `index` moved last, so that an interrupted run leaves nothing that passes for a corpus.
    with tempfile.TemporaryDirectory(dir=dest, prefix=".partial-") as folder:
        staging = Path(folder)
        for message in messages:
            (staging / message.path).parent.mkdir(parents=True, exist_ok=True)
            (staging / message.path).write_bytes(message.content)
        for name, order in indexes.items():
            (staging / name).write_bytes("".join(f"{message.label} {message.path}\n" for message in order).encode())
        for entry in sorted(staging.iterdir(), key=lambda entry: entry.name == "index"):
            entry.rename(dest / entry.name)
    spam = sum(message.label == "spam" for message in messages)
    click.echo(f"{dest / 'index'}: {len(messages) - spam:,} ham, {spam:,} spam")

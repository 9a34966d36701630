import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import click

from spamfilter import scoring
from spamfilter.accounts.saved import read_inbox, saved_accounts
from spamfilter.actions.moving import Moved
from spamfilter.actions.review import Review, reviewing
from spamfilter.cli import common
from spamfilter.cli.inputs import Inputs, sources_argument
from spamfilter.cli.learn import show_moved
from spamfilter.counts import HAM, SPAM, Label
from spamfilter.display import fit, printable
from spamfilter.engine import Engine
from spamfilter.errors import SpamfilterError
from spamfilter.mail.message import Message
from spamfilter.results import Clue

_ANSWERS: dict[str, Label | None] = {"h": HAM, "s": SPAM, " ": None}
_KEYS = "[h] ham  [s] spam  [space] skip  [v] view  [u] undo  [q] quit"
_PIECE = 5000  # characters of a line that are wrapped at once
_REASONS = 4  # fields, and tokens for each class


@click.command()
@sources_argument
@common.scoring_options
@common.store_options
def command(inputs: Inputs, sources: tuple[str, ...], **flags: Any) -> None:
    """Ask about the least certain messages first: h for ham, s for spam, space to skip, v to view, q to quit.

    \b
      spamfilter review ~/Maildir
      zcat old.mbox.gz | spamfilter review

    With no SOURCE it reads the inboxes of the saved accounts. Messages that have a label are left out. While it knows
    hardly any spam, it shows first the mail that is least like the ham. Each answer is learned at once; u undoes it.
    At the end, what you called spam is moved into Junk, wherever a saved account has it.
    """
    _require_terminal()
    engine, moved = common.open_engine(**flags), Moved()
    with reviewing(engine, _messages(inputs, sources), " ".join(["review", *sources]), moved) as review:
        if not review:
            click.echo("Nothing to review: there is no message here without a label.")
            return
        with suppress(KeyboardInterrupt, EOFError):
            _ask(engine, review)
    labels = review.labels
    click.echo(f"\nLearned {labels.count(HAM)} ham and {labels.count(SPAM)} spam; skipped {labels.count(None)}.")
    show_moved(moved)
    common.hint(engine)


def _messages(inputs: Inputs, sources: tuple[str, ...]) -> Iterator[bytes | str]:
    if not sources and sys.stdin is not None and sys.stdin.isatty() and (accounts := saved_accounts()):
        with common.progress("scoring") as advance:
            for raw in (raw for account in accounts.values() for raw in read_inbox(account, common.warn)):
                advance(1)
                yield raw
        return
    with inputs.reading(sources, "scoring") as reader:
        yield from (mail.raw for mail in reader.messages(sources))


def _require_terminal() -> None:
    """Refuse to run without a terminal. Keys come from there, so standard input is free to carry mail."""
    try:
        if sys.stdin is None or not sys.stdin.isatty():
            os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError as error:
        raise SpamfilterError("review needs a terminal; in a script, use `score` and `learn`") from error


def _ask(engine: Engine, review: Review) -> None:
    note = ""
    while True:
        size = shutil.get_terminal_size()
        columns, rows = max(size.columns - 1, 20), size.lines - 2
        card = _card(engine, review.message, columns, rows) if review else ["That was the last one."]
        if review and review.is_seeking_spam:
            card[card.index("")] = "(Little spam is known, so the mail least like your ham comes first.)"
        keys = _KEYS if review else "[u] undo  [q] quit"
        click.clear()
        click.echo("\n".join(fit(line, columns).rstrip() for line in card))
        click.echo(f"\n{keys}  ({note}{len(review):,} left) ", nl=False)
        key = _key({*([*_ANSWERS, "v"] if review else ()), "u", "q"})
        if key == "q":
            return
        if key == "v":
            _page(list(_whole(engine, review.message, columns)), rows)
        elif key == "u":
            note = "undone; " if review.undo() else ""
        else:
            review.answer(_ANSWERS[key])
            note = f"{_ANSWERS[key] or 'skipped'}; "


def _key(allowed: set[str]) -> str:
    """Wait for one of those keys. An arrow key or a paste arrives as several characters, and is no answer."""
    while (key := click.getchar().lower()) not in allowed:
        if not key:
            raise EOFError
    return key


def _card(engine: Engine, raw: bytes | str, columns: int, rows: int) -> list[str]:
    """Show the message and the reasons for its score, with as much of its text as fits."""
    explanation = scoring.explain(engine, raw, clues=200)
    score = explanation.score
    shares = sorted(explanation.shares.items(), key=lambda share: -abs(share[1]))[:_REASONS]
    reasons = [
        f"Verdict:  {score.verdict} (probability {score.probability:.2f}{'; truncated' * score.truncated})",
        f"Fields:   {', '.join(f'{name} {share:+.1f}' for name, share in shares if share) or 'none yet'}",
        *_clue_table(explanation.clues, min(columns, 100) // 2),
    ]
    text = " ".join(Message(raw, engine.settings.default_charset).text.split(None, 2000)[:2000])
    body = list(_wrap(text, columns, min(rows - len(reasons) - 4, 20)))
    return [f"From:     {score.sender}", f"Subject:  {score.subject}", "", *body, "", *reasons]


def _whole(engine: Engine, raw: bytes | str, columns: int) -> Iterator[str]:
    """Yield every header, the text as its reader sees it, and where its links lead."""
    message = Message(raw, engine.settings.default_charset)
    files = [name for part in message.parts if (name := part.filename(message.charset))]
    lines = [f"{name.title()}: {value}" for name, value in message.headers]
    lines += ["", *re.sub(r"\n\s*\n", "\n\n", message.text.strip()).splitlines(), ""]
    lines += [f"Link: {target}" for target in dict.fromkeys(target for target, _ in message.content.links)]
    for line in [*lines, *(f"Attached: {name}" for name in files)]:
        text = printable(" ".join(line.split()))
        for start in range(0, len(text) + 1, _PIECE):
            yield from list(_wrap(text[start : start + _PIECE], columns, _PIECE)) or [""]


def _page(lines: list[str], rows: int) -> None:
    """Show lines a screen at a time. It starts no pager, since standard input may carry the mail."""
    top, rows = 0, max(rows, 1)
    while top < len(lines):
        click.clear()
        click.echo("\n".join(lines[top : top + rows]))
        click.echo(
            f"\n[space] on  [b] back  [q] close  ({min(top + rows, len(lines))} of {len(lines)} lines) ", nl=False
        )
        if (key := _key({" ", "b", "q", "v"})) in "qv":
            return
        top = top + rows if key == " " else max(top - rows, 0)


def _clue_table(clues: list[Clue], width: int) -> Iterator[str]:
    """Set the strongest tokens for each class side by side, with the messages of that class that hold them."""
    spam = [f"{clue.spam:6}  {clue.field}: {clue.token}" for clue in clues if clue.log_ratio > 0]
    ham = [f"{clue.ham:6}  {clue.field}: {clue.token}" for clue in clues if clue.log_ratio < 0]
    for left, right in zip_longest(["For spam:", *spam[:_REASONS]], ["For ham:", *ham[:_REASONS]], fillvalue=""):
        yield f"{fit(left, width - 1)} {right}"


def _wrap(text: str, columns: int, rows: int) -> Iterator[str]:
    """Wrap text by its width on the terminal, which `textwrap` does not know."""
    for _ in range(rows):
        if not text:
            return
        line = fit(text[: columns + 1], columns).rstrip().removesuffix("…")
        if len(line) < len(text) and " " in line[-20:]:
            line = line[: line.rindex(" ")]
        yield line
        text = text[max(len(line), 1) :].lstrip()

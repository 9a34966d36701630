"""`learn` and `forget`."""

import os
import re
import stat
import sys
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice, starmap
from typing import Any

import click

from spamfilter import scoring
from spamfilter._primitives.parallel import ordered_map
from spamfilter.accounts.marks import is_notice
from spamfilter.accounts.roles import reader_options
from spamfilter.actions import correct
from spamfilter.actions.moving import Moved
from spamfilter.actions.status import status
from spamfilter.cli import common
from spamfilter.cli.history import find, id_option
from spamfilter.cli.inputs import Inputs, jobs_option, row_option, sources_argument
from spamfilter.cli.rows import title
from spamfilter.counts import FEW, HAM, LABELS, SPAM, Label
from spamfilter.display import fit, plural, printable
from spamfilter.engine import Engine, Reading
from spamfilter.errors import SourceError
from spamfilter.features.extract import extract
from spamfilter.mail.files import STDIN
from spamfilter.mail.mime import Walk
from spamfilter.mail.sources import Mail
from spamfilter.results import Outcome, Score, Status
from spamfilter.samples import warn_of_samples
from spamfilter.store.records import Entry, Identity

LabelledMail = tuple[Label, bytes | str]

_INDEX_START = re.compile(rb"(?:(?:ham|spam) \S+\r?\n){2}")
_USUAL_HEADER = rb"(?im)^(?:from|to|subject|date|received|message-id|content-type)[ \t]*:"
_HEAD_BYTES = 1 << 16
_UNDECODED_SHARE = 0.05


@click.command()
@sources_argument
@click.option("--ham", is_flag=True, help="It is real mail.")
@click.option("--spam", is_flag=True, help="It is junk.")
@click.option(
    "--unlabelled",
    is_flag=True,
    help="Nobody has sorted it; learn what can be guessed. It makes the filtering of Chinese mail worse.",
)
@click.option("--corpus", type=click.Path(), metavar="FILE", help="Learn a labelled corpus: an index or a table.")
@click.option("--attached", is_flag=True, help="Learn the messages forwarded inside each report, not the report.")
@row_option
@id_option
@click.option(
    "--move/--no-move",
    default=None,
    help="Move single messages into Junk or out of it, in the saved accounts.  [default: on, but off for a pipe]",
)
@jobs_option
@common.charset_option
@common.store_options
def learn(
    inputs: Inputs,
    sources: tuple[str, ...],
    corpus: str | None,
    attached: bool,
    rows: tuple[int, ...],
    ids: tuple[str, ...],
    move: bool | None,
    jobs: int,
    **flags: Any,
) -> None:
    """Teach it that messages are spam or real mail. Twice counts once, and a new label replaces the old.

    \b
      spamfilter learn --ham ~/Maildir archive.mbox.gz
      spamfilter learn --spam < missed.eml
      spamfilter learn --spam inbox.mbox --row 6 --row 9
      spamfilter learn --ham --id '<a1@example.org>'

    A single message is also moved into Junk or out of it, wherever a saved account has it.
    """
    labels = [label for label in LABELS if flags.pop(label)]
    if len(labels) + bool(corpus) != 1:
        raise click.UsageError("give exactly one of --ham, --spam, --unlabelled and --corpus")
    if corpus and (sources or attached or rows):
        raise click.UsageError("--corpus takes no SOURCE, --row or --attached")
    if ids and (sources or attached or corpus or rows):
        raise click.UsageError("--id takes no SOURCE, --row, --attached or --corpus")
    engine = common.open_engine(**flags)
    if ids:
        _learn_from_history(engine, ids, labels[0], move is not False)
        return
    mail = _corpus(inputs, corpus) if corpus else _sources(inputs, sources, rows, labels[0], attached)
    description = f"learn --corpus {corpus}" if corpus else _command(f"learn --{labels[0]}", sources, rows)
    named = min(len(rows or sources) or 1, FEW)
    if not (opening := [(label, engine.read(raw)) for label, raw in islice(mail, named + 1)]):
        where = corpus or ", ".join(sources) or "standard input"
        raise SourceError(f"no {'attached messages' if attached else 'mail'} in {where}")

    before, first = status(engine), scoring.score(engine, opening[0][1]) if len(opening) == 1 else None
    seen, moved = Counter[str](), Moved()
    are_files = not corpus and all(each == STDIN or os.path.isfile(each) for each in sources)
    are_single = bool(rows) or (len(opening) <= named and are_files)
    moves = are_single and (are_files and not _is_piped(sources) if move is None else move)
    with closing(_lessons(engine, opening, mail, jobs, seen)) as lessons:
        taught = correct.teach(engine, lessons, description, moved if moves else None)
    _warn_of_a_wrong_flag(taught.overturned, before)
    _warn_of_odd_mail(seen, engine.settings.default_charset)
    click.echo(_summary(taught.outcome, labels[0] if labels else "labelled"))
    if first:
        click.echo(f"Before: {_brief(first)}. After: {_brief(scoring.score(engine, opening[0][1]))}.")
    else:
        warn_of_samples(engine, common.warn, is_for_real_mail=not (flags["db"] or os.environ.get("SPAMFILTER_DB")))
    if move and not are_single:
        common.warn("no mail was moved: --move is for messages that are named one by one, not for a mailbox")
    show_moved(moved, is_expected=bool(move))
    common.hint(engine)


@click.command()
@sources_argument
@click.option("--unlabelled", is_flag=True, help="Forget all unlabelled mail instead, and no other.")
@row_option
@id_option
@common.store_options
def forget(
    inputs: Inputs,
    sources: tuple[str, ...],
    unlabelled: bool,
    rows: tuple[int, ...],
    ids: tuple[str, ...],
    **flags: Any,
) -> None:
    """Remove messages, as if they had never been learned.

    \b
      spamfilter forget wrong.eml
      spamfilter forget --unlabelled
    """
    if unlabelled + bool(sources or rows) + bool(ids) > 1:
        raise click.UsageError("--unlabelled takes no SOURCE or --row, and --id takes neither")
    engine = common.open_engine(**flags)

    def messages() -> Iterator[Identity]:
        if unlabelled:
            yield from correct.unlabelled(engine)
        elif ids:
            yield from [Identity(row.digest, row.alias) for row in (find(engine, name) for name in ids)]
        elif rows:
            yield from (engine.identify(mail.raw) for mail in _in_rows(inputs, sources, rows))
        else:
            with inputs.reading(sources, "forgetting", with_deleted=True) as reader:
                yield from (engine.identify(mail.raw) for mail in reader.messages(sources))

    description = _command("forget", ["--unlabelled"] if unlabelled else sources or ids, rows)
    outcome = correct.teach(engine, messages(), description).outcome
    click.echo(f"Forgot {plural(outcome.forgotten, 'message')}; {outcome.unknown} had not been learned.")


def show_moved(moved: Moved, is_expected: bool = False) -> None:
    """Say what was moved. Warn of mail that was not only after a failure, or if the user expected a move."""
    if moved.moved and not moved.failures:
        click.echo(printable(str(moved)))
    elif moved.failures or (is_expected and moved.wanted != moved.found):
        common.warn(str(moved))


def _in_rows(inputs: Inputs, sources: tuple[str, ...], rows: tuple[int, ...]) -> list[Mail]:
    """Return the messages in those rows, and name them, since a mailbox may have changed since it was scored."""
    for mail in (picked := inputs.in_rows(sources, rows)):
        features = extract(mail.raw)
        click.echo(
            f"{mail.index:>5}  {fit(features.sender, 26)}  {fit(title(mail.raw, features.subject), 60)}".rstrip()
        )
    return picked


def _command(start: str, words: Iterable[str], rows: Iterable[int]) -> str:
    return " ".join([start, *words, *(f"--row {row}" for row in rows)])


def _is_piped(sources: tuple[str, ...]) -> bool:
    """Say whether the mail comes through a pipe. A mail program that pipes a message goes on to move it itself."""
    if sources and STDIN not in sources:
        return False
    try:
        return not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    except OSError:
        return True


def _learn_from_history(engine: Engine, ids: tuple[str, ...], label: Label, move: bool) -> None:
    rows, description, moved = [find(engine, name) for name in ids], " ".join([f"learn --{label} --id", *ids]), Moved()
    taught = correct.correct_rows(engine, rows, label, description, moved if move else None)
    click.echo(_summary(taught.outcome, label))
    show_moved(moved, is_expected=True)
    for rule in correct.opposing_rules(engine, rows, label):
        common.warn(f'the rule "{rule}" decides that sender\'s next mail, whatever is learned; see `spamfilter rules`')
    common.hint(engine)


def _lessons(
    engine: Engine, opening: list[tuple[Label, Reading]], mail: Iterable[LabelledMail], jobs: int, seen: Counter[str]
) -> Generator[Entry, None, None]:
    """Yield the lesson of each message, and count those that look as if they were read in the wrong way."""

    def lesson(label: Label, reading: Reading) -> tuple[Entry, bool]:
        entry = engine.entry(reading, label)
        return entry, not (entry.sender or entry.subject or _has_headers(reading.content))

    def read(batch: list[LabelledMail]) -> Iterator[tuple[Entry, bool]]:
        return map(lesson, [label for label, _ in batch], engine.read_all([raw for _, raw in batch]))

    with closing(ordered_map(read, mail, jobs, lambda labelled: len(labelled[1]))) as rest:
        for entry, is_headless in chain(starmap(lesson, opening), rest):
            yield entry
            seen["messages"] += 1
            seen["headless"] += is_headless
            seen["undecoded"] += "\\x" in entry.subject


def _warn_of_a_wrong_flag(overturned: int, before: Status) -> None:
    if overturned > FEW or overturned > max(min(before.ham, before.spam) / 2, 1):
        changed = f"{plural(overturned, 'message')} had been learned with the opposite label"
        common.warn(f"{changed}; if the flag or the mailbox was a mistake, `spamfilter undo` takes this run back")


def _has_headers(raw: bytes | str) -> bool:
    """Say whether it has a header that mail uses. A line of a list or a table may hold a colon too."""
    return isinstance(raw, str) or bool(re.search(_USUAL_HEADER, raw[:_HEAD_BYTES]))


def _warn_of_odd_mail(seen: Counter[str], charset: str) -> None:
    if seen["headless"]:
        odd = f"found no mail headers in {plural(seen['headless'], 'message')}"
        common.warn(f"{odd}; if it was not mail, `spamfilter undo` takes this run back; see --text and --table")
    if seen["undecoded"] >= max(_UNDECODED_SHARE * seen["messages"], 3):
        odd = f"the subjects of {plural(seen['undecoded'], 'message')} are not {charset}, and declare nothing else"
        common.warn(f"{odd}; if they are Chinese, set `default_charset` to gb18030, then forget and learn them again")


def _corpus(inputs: Inputs, index: str) -> Iterator[LabelledMail]:
    if (texts := inputs.texts).table_kind(index):
        if os.path.isfile(index):  # so that a bad row is met before anything is learned
            deque(texts._replace(warn=lambda _: None).rows(index, needs_labels=True), 0)
        with common.progress("learning") as advance:
            for row in texts.rows(index, needs_labels=True):
                yield SPAM if row.is_spam else HAM, row.text
                advance(1)
        return
    listed, read = inputs.corpus(index)
    with common.progress("learning", len(listed)) as advance:
        for is_spam, path in listed:
            yield SPAM if is_spam else HAM, read(path)
            advance(1)


def _sources(
    inputs: Inputs, sources: tuple[str, ...], rows: tuple[int, ...], label: Label, attached: bool
) -> Iterator[LabelledMail]:
    with inputs.reading(sources, "learning", **reader_options(label)) as reader:
        for mail in _in_rows(inputs, sources, rows) if rows else reader.messages(sources):
            if isinstance(mail.raw, bytes) and is_notice(mail.raw):
                continue
            if isinstance(mail.raw, bytes) and _INDEX_START.match(mail.raw):
                raise SourceError(f"{mail.source} is an index, not mail; learn it with --corpus")
            yield from [(label, raw) for raw in _attached(mail)] if attached else [(label, mail.raw)]


def _attached(mail: Mail) -> list[bytes]:
    if not (messages := Walk(mail.raw).attached_messages() if isinstance(mail.raw, bytes) else []):
        common.warn(
            f"skipped message {mail.index} in {mail.source}: no message is attached; forward it as an attachment"
        )
    return messages


def _summary(outcome: Outcome, label: str) -> str:
    total = plural(outcome.new + outcome.relabelled + outcome.known, "message")
    text = f"{total} as {label}: {outcome.new} new, {outcome.relabelled} relabelled, {outcome.known} already known."
    text += f" Reread {outcome.reread} that an older release had read." if outcome.reread else ""
    return text + (f" Retired {outcome.retired} of the oldest, to stay within `keep`." if outcome.retired else "")


def _brief(score: Score) -> str:
    return f"{score.verdict}, probability {score.probability:.4f}, log-odds {score.log_odds:+.2f}"

import os
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import click

from spamfilter.accounts.roles import reader_options
from spamfilter.cli import common
from spamfilter.cli.history import find, id_option
from spamfilter.counts import FEW, HAM, LABELS, SPAM, Label
from spamfilter.display import plural
from spamfilter.engine import Engine, Reading
from spamfilter.errors import SourceError
from spamfilter.mail.mime import Walk
from spamfilter.mail.sources import Mail
from spamfilter.results import Outcome, Score, Status
from spamfilter.samples import warn_of_samples

LabelledMail = tuple[Label, bytes | str]

_INDEX_START = re.compile(rb"(?:(?:ham|spam) \S+\r?\n){2}")
_USUAL_HEADER = rb"(?im)^(?:from|to|subject|date|received|message-id|content-type)[ \t]*:"
_HEAD_BYTES = 1 << 16
_UNDECODED_SHARE = 0.05


@click.command()
@common.sources_argument
@click.option("--ham", is_flag=True, help="It is real mail.")
@click.option("--spam", is_flag=True, help="It is junk.")
@click.option(
    "--unlabelled",
    is_flag=True,
    help="Nobody has sorted it; learn what can be guessed. It makes the filtering of Chinese mail worse.",
)
@click.option("--corpus", type=click.Path(), metavar="FILE", help="Learn a labelled corpus: an index or a table.")
@click.option("--attached", is_flag=True, help="Learn the messages forwarded inside each report, not the report.")
@id_option
@common.charset_option
@common.store_options
def command(sources: tuple[str, ...], corpus: str | None, attached: bool, ids: tuple[str, ...], **flags: Any) -> None:
    """Set the label of messages. Learning one twice counts once, and a new label replaces the old.

    \b
      spamfilter learn --ham ~/Maildir archive.mbox.gz
      spamfilter learn --spam < missed.eml
      spamfilter learn --ham --id '<a1@example.org>'
    """
    labels = [label for label in LABELS if flags.pop(label)]
    if len(labels) + bool(corpus) != 1:
        raise click.UsageError("give exactly one of --ham, --spam, --unlabelled and --corpus")
    if corpus and (sources or attached):
        raise click.UsageError("--corpus takes neither a SOURCE nor --attached")
    if ids and (sources or attached or corpus):
        raise click.UsageError("--id takes no SOURCE, --attached or --corpus")
    engine = common.open_engine(**flags)
    if ids:
        _learn_from_history(engine, ids, labels[0])
        return
    lessons = _corpus(corpus) if corpus else _sources(sources, labels[0], attached)
    description = f"learn --corpus {corpus}" if corpus else " ".join([f"learn --{labels[0]}", *sources])

    opening = [(label, engine.read(raw)) for label, raw in islice(lessons, 2)]
    if not opening:
        raise SourceError(
            f"no {'attached messages' if attached else 'mail'} in {corpus or ', '.join(sources) or 'standard input'}"
        )
    before = engine.score(opening[0][1]) if len(opening) == 1 else None
    outcome = _learn(engine, description, chain(opening, lessons))
    click.echo(_summary(outcome, labels[0] if labels else "labelled"))
    if before:
        click.echo(f"Before: {_brief(before)}. After: {_brief(engine.score(opening[0][1]))}.")
    else:
        warn_of_samples(engine, common.warn, is_for_real_mail=not (flags["db"] or os.environ.get("SPAMFILTER_DB")))
    common.hint(engine)


def _learn_from_history(engine: Engine, ids: tuple[str, ...], label: Label) -> None:
    rows = [find(engine, name) for name in ids]
    with engine.learning(" ".join([f"learn --{label} --id", *ids])) as learning:
        for row in rows:
            learning.teach(engine.history.entry(row, label, engine.ledger), was_held=row.verdict == "spam")
    click.echo(_summary(learning.outcome, label))
    for rule in {row.rule for row in rows if row.rule.startswith("block" if label == HAM else "allow")}:
        common.warn(f'the rule "{rule}" gave that verdict, and no lesson overrides a rule; see `spamfilter rules`')
    common.hint(engine)


def _learn(engine: Engine, description: str, lessons: Iterator[tuple[Label, bytes | str | Reading]]) -> Outcome:
    before, learning = engine.status(), engine.learning(description)
    seen: Counter[str] = Counter()
    try:
        with learning:
            for label, raw in lessons:
                learning.teach(entry := engine.entry(reading := engine.read(raw), label))
                seen["messages"] += 1
                seen["headless"] += not (entry.sender or entry.subject or _has_headers(reading.content))
                seen["undecoded"] += "\\x" in entry.subject
    except SourceError as error:
        learned = plural(learning.outcome.new + learning.outcome.relabelled, "message")
        raise SourceError(f"{error}; learned {learned} before that") from error
    _warn_of_a_wrong_flag(learning.overturned, before)
    _warn_of_odd_mail(seen, engine.settings.default_charset)
    return learning.outcome


def _warn_of_a_wrong_flag(overturned: int, before: Status) -> None:
    if overturned > FEW or overturned > max(min(before.ham, before.spam) / 2, 1):
        changed = f"{plural(overturned, 'message')} had been learned with the opposite label"
        common.warn(f"{changed}; if the flag or the mailbox was a mistake, `spamfilter undo` takes this run back")


def _has_headers(raw: bytes | str) -> bool:
    """A line of a list or a table may hold a colon too, but has no name that mail uses."""
    return isinstance(raw, str) or bool(re.search(_USUAL_HEADER, raw[:_HEAD_BYTES]))


def _warn_of_odd_mail(seen: Counter[str], charset: str) -> None:
    if seen["headless"]:
        odd = f"found no mail headers in {plural(seen['headless'], 'message')}"
        common.warn(f"{odd}; if it was not mail, `spamfilter undo` takes this run back; see --text and --table")
    if seen["undecoded"] >= max(_UNDECODED_SHARE * seen["messages"], 3):
        odd = f"the subjects of {plural(seen['undecoded'], 'message')} are not {charset}, and declare nothing else"
        common.warn(f"{odd}; if they are Chinese, set `default_charset` to gb18030, then forget and learn them again")


def _corpus(index: str) -> Iterator[LabelledMail]:
    if (texts := common.texts()).table_kind(index):
        if os.path.isfile(index):  # so that a bad row is met before anything is learned
            deque(texts.rows(index, needs_labels=True), 0)
        with common.progress("learning") as advance:
            for row in texts.rows(index, needs_labels=True):
                yield SPAM if row.is_spam else HAM, row.text
                advance(1)
        return
    listed, read = common.read_corpus(index)
    with common.progress("learning", len(listed)) as advance:
        for is_spam, path in listed:
            yield SPAM if is_spam else HAM, read(path)
            advance(1)


def _sources(sources: tuple[str, ...], label: Label, attached: bool) -> Iterator[LabelledMail]:
    with common.reading(sources, "learning", **reader_options(label)) as reader:
        for mail in reader.messages(sources):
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

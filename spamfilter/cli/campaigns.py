from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import click

from spamfilter.cli import common
from spamfilter.cli.inputs import Inputs, sources_argument
from spamfilter.cli.rows import json_line, title
from spamfilter.display import fit, plural
from spamfilter.errors import SourceError
from spamfilter.features.extract import extract
from spamfilter.settings import load_settings

_TOKENS = 6
_SHOWN = 200  # characters of sender and subject

Fields = dict[str, Any]


class Junk(NamedTuple):
    row: Fields
    reread: Callable[[], bytes | str]


@click.command()
@sources_argument
@common.format_option("text", "json")
@common.charset_option
@common.ignored_db_option
def command(inputs: Inputs, sources: tuple[str, ...], output_format: str, **flags: Any) -> None:
    """Group a junk folder into campaigns. Real mail is most likely among the messages that fit none.

    A campaign is near copies of one message, not messages on one topic. The command needs no store and changes nothing.

    \b
      spamfilter campaigns ~/Maildir/.Junk
      spamfilter campaigns junk.mbox --format json
    """
    from spamfilter.campaigns import content, group
    from spamfilter.mail.stash import Stash

    charset = load_settings(**flags).default_charset
    stash, junk, contents = Stash(), [], []
    with inputs.reading(sources, "reading") as reader:
        for mail in reader.messages(sources):
            features = extract(mail.raw, charset)
            texts = {"from": features.sender[:_SHOWN], "subject": title(mail.raw, features.subject)[:_SHOWN]}
            junk.append(Junk({"source": mail.source, "index": mail.index, **texts}, stash.keep(mail.raw)))
            contents.append(content(features.vector))
    if not junk:
        raise SourceError(f"no mail in {', '.join(sources) or 'standard input'}")
    grouping = group(contents)
    campaigns = [
        {
            "size": len(members),
            "subject": junk[typical].row["subject"],
            "tokens": _spell(telling, junk[typical].reread(), charset),
            "messages": [junk[place].row for place in members],
        }
        for members, typical, telling in grouping.campaigns
    ]
    misfits = [junk[place].row for place in grouping.misfits]
    if output_format == "json":
        click.echo(json_line({"campaigns": campaigns, "misfits": misfits}), nl=False)
    else:
        click.echo("\n".join(_lines(len(junk), campaigns, misfits)))


def _spell(ids: list[int], raw: bytes | str, charset: str) -> list[str]:
    """Spell a campaign's first few telling words, each once, leaving out short ones."""
    spellings = extract(raw, charset, spelled=True).spellings
    words = dict.fromkeys(spellings[key] for key in ids)
    return [word for word in words if len(word) > 3 or not word.isascii()][:_TOKENS]


def _lines(total: int, campaigns: list[Fields], misfits: list[Fields]) -> Iterator[str]:
    if not campaigns:
        yield f"{plural(total, 'message')} and no campaign: none is a near copy of another."
        yield "Real mail could be any of them.\n"
        yield from _message_table(misfits)
        return
    yield _line("size", "typical subject", "telling words")
    for each in campaigns:
        yield _line(each["size"], each["subject"], " ".join(each["tokens"]))
    grouped = f"{total - len(misfits):,} in {plural(len(campaigns), 'campaign')}"
    yield f"\n{plural(total, 'message')}: {grouped}, {len(misfits):,} in none."
    if misfits:
        yield "Look for real mail among these, which are in none:\n"
        yield from _message_table(misfits)


def _message_table(rows: list[Fields]) -> Iterator[str]:
    yield _line("#", "subject", "from")
    yield from (_line(row["index"], row["subject"], row["from"]) for row in rows)


def _line(number: object, subject: str, last: str) -> str:
    return f"{number:>6}  {fit(subject or '(no subject)', 40)}  {fit(last, 29)}".rstrip()

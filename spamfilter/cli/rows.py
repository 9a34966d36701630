"""Scores as rows of a table, TSV or JSON Lines."""

import json
import sys

from spamfilter.display import fit, printable
from spamfilter.mail.sources import Mail
from spamfilter.results import Score

COLUMNS = "source index verdict probability log_odds message_id from subject truncated rule".split()
_READABLE = json.JSONEncoder(ensure_ascii=False, default=vars)
_UTF8 = (sys.stdout.encoding or "").lower() == "utf-8"


def heading(output_format: str, width: int, with_id: bool = False) -> str:
    if output_format == "table":
        return _table_row("#", "verdict", "P(spam)", "log-odds", "id" if with_id else "from", "subject", width)
    return "\t".join(COLUMNS + ["id"] * with_id) + "\n" if output_format == "tsv" else ""


def row(mail: Mail, score: Score, output_format: str, width: int) -> str:
    if output_format == "table":
        subject = (
            f"[{score.rule}] " * bool(score.rule) + "[truncated] " * score.truncated + title(mail.raw, score.subject)
        )
        numbers = f"{score.probability:.4f}", f"{score.log_odds:+.2f}"
        return _table_row(str(mail.index), score.verdict, *numbers, mail.id or score.sender, subject, width)
    if output_format == "tsv":
        texts = "\t".join([_cell(score.message_id), _cell(score.sender), _cell(score.subject)])
        numbers = f"{score.probability:.6g}", f"{score.log_odds:.6f}"
        ending = f"{'true' if score.truncated else 'false'}\t{printable(score.rule)}"
        ending += "\n" if mail.id is None else f"\t{_cell(mail.id)}\n"
        return "\t".join([printable(mail.source), str(mail.index), score.verdict, *numbers, texts, ending])
    values = (mail.source, mail.index, score.verdict, score.probability, score.log_odds)
    described = (score.message_id, score.sender, score.subject, score.truncated, score.rule)
    fields = dict(zip(COLUMNS, (*values, *described), strict=True))
    return json_line(fields if mail.id is None else fields | {"id": mail.id})


def title(content: bytes | str, subject: str) -> str:
    """Return the subject, or the first words of a plain text."""
    return " ".join(content[:400].split()) if isinstance(content, str) else subject


def json_line(value: object) -> str:
    """Encode a line of JSON, leaving non-ASCII text readable unless something must be escaped to be safe."""
    line = _READABLE.encode(value)
    return (line if printable(line) == line and _UTF8 else json.dumps(value, default=vars)) + "\n"


def _cell(text: str) -> str:
    """Escape text that a spreadsheet would take for a formula or a quoted cell."""
    text = printable(text).lstrip()
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text


def _table_row(index: str, verdict: str, chance: str, log_odds: str, sender: str, subject: str, width: int) -> str:
    start = f"{index:>5}  {verdict:7}  {chance:>7}  {log_odds:>8}  {fit(sender, 26)}  "
    return (start + fit(subject, max(width - 64, 16))).rstrip() + "\n"

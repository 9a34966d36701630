"""What is kept of one verdict. This is a stored format: docs/reference/storage.md describes it."""

import json
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from spamfilter.features.extract import Features
from spamfilter.features.signs import results
from spamfilter.features.vector import READER, Vector
from spamfilter.policy.origin import senders
from spamfilter.reasons import Reasons
from spamfilter.results import Score, Verdict, probability
from spamfilter.store.records import Identity, dump

FORMAT = 1
MICROS_PER_DAY = 86_400_000_000
CLUES = 10
LONGEST_TEXT = 250  # characters of a sender, a subject or a Message-ID
_MOST_RESULTS = 20
_WORD = "*"


class Row(NamedTuple):
    time: int  # in microseconds; no two rows share one
    user: str
    own_learning: bool  # it was scored with the user's own learning, and not with the site's alone
    route: str  # filter, spamd, milter, sync or bogofilter
    sender: str
    address: str  # the sender's, if there is exactly one
    subject: str
    message_id: str
    digest: str
    alias: str
    verdict: Verdict
    log_odds: float
    rule: str
    truncated: bool

    @property
    def id(self) -> str:
        """A short name for the user to type: the time in base 36."""
        return "".join("0123456789abcdefghijklmnopqrstuvwxyz"[self.time // 36**at % 36] for at in range(10, -1, -1))

    @property
    def score(self) -> Score:
        shared = {name: getattr(self, name) for name in Score.__annotations__ if name in self._fields}
        return Score(probability=probability(self.log_odds), **shared)


class Detail(NamedTuple):
    """What it takes to explain a verdict, and to learn from the message."""

    reasons: Reasons
    authentication: Sequence[str]
    contact: str
    reader: int
    vector: Vector


Judgement = tuple[Row, Detail]


def now() -> int:
    """Return the time in microseconds, as rows and runs have it."""
    return time.time_ns() // 1000


def judgement_of(
    features: Features, identity: Identity, contact: str, score: Score, reasons: Reasons, route: str
) -> Judgement:
    headers = features.headers
    addresses: list[str] = features.attempt(partial(senders, headers), [])
    authentication: list[str] = features.attempt(partial(results, headers), [])
    row = Row(
        time=now(),
        user="",
        own_learning=False,
        route=route,
        sender=score.sender[:LONGEST_TEXT],
        address=addresses[0][-LONGEST_TEXT:] if len(addresses) == 1 else "",
        subject=score.subject[:LONGEST_TEXT],
        message_id=score.message_id[:LONGEST_TEXT],
        digest=identity.digest,
        alias=identity.alias,
        verdict=score.verdict,
        log_odds=score.log_odds,
        rule=score.rule,
        truncated=score.truncated,
    )
    return row, Detail(reasons, authentication[:_MOST_RESULTS], contact, READER, features.vector)


def dump_row(row: Row) -> bytes:
    return dump((FORMAT, *row[1:]))


def load_row(time: int, data: bytes) -> Row | None:
    """Return None for a row that a newer release wrote."""
    version, *fields = json.loads(data.decode())
    return Row(time, *fields) if version <= FORMAT else None


def dump_detail(detail: Detail) -> bytes:
    """Encode a detail. Its words go among the clues, with a mark, so that older releases can still read it."""
    shares, clues, sender, words = detail.reasons
    reasons = shares, [*clues, *((field + _WORD, *rest) for field, *rest in words)], sender
    return b"\n".join([dump((reasons, *detail[1:-1])), detail.vector.to_bytes()])


def load_detail(data: bytes) -> Detail:
    text, _, vector = data.partition(b"\n")
    (shares, stored, sender), *rest = json.loads(text)
    clues = [clue for clue in stored if not clue[0].endswith(_WORD)]
    words = [(field.removesuffix(_WORD), *clue) for field, *clue in stored[len(clues) :]]
    return Detail._make([Reasons(shares, clues, sender, words), *rest, Vector.from_bytes(vector)])

"""From a message to its verdict. Every route goes through `_judge`: assess, apply the policy, and explain if asked."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from spamfilter._primitives.ints import Ints
from spamfilter.counts import halves
from spamfilter.engine import Content, Engine, Reading
from spamfilter.errors import describe
from spamfilter.features.extract import Features
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, Vector
from spamfilter.mail.budget import Budget
from spamfilter.models.base import Assessment
from spamfilter.models.fieldwise import Fieldwise
from spamfilter.policy.origin import contact_of
from spamfilter.policy.standing import Standing, overrule, standings
from spamfilter.results import Explanation, Score, Verdict, decide, probability
from spamfilter.store.base import SITE

if TYPE_CHECKING:  # these modules are imported where they are used, since a bare verdict need not wait for them
    from spamfilter.clues import StoredClue
    from spamfilter.history.rows import Judgement, Row
    from spamfilter.reasons import Reasons

_LENIENT_FIRST = "ham", "unsure", "spam"
_HASTY = 0.25  # seconds to wait for the history with mail in hand


def score(engine: Engine, content: Content | Reading) -> Score:
    return _judge(engine, [engine.read(content).features])[0][0]


def score_batch(engine: Engine, contents: Sequence[Content]) -> list[Score]:
    """Score messages that are at hand, under one lock on the store."""
    return _judge(engine, [reading.features for reading in engine.read_all(contents)])[0]


def explain(engine: Engine, content: Content, clues: int = 15) -> Explanation:
    from spamfilter.reasons import explanation

    _, _, features = reading = engine.read(content, spelled=True)
    (scored,), (reasons,) = _judge(engine, [features], clues=clues)
    return explanation(scored, _with_words(reasons, reading, clues), clues, _language_note(engine, features.vector))


def explain_row(engine: Engine, row: "Row", clues: int) -> Explanation:
    """Return the reasons as they were at the time, and what has by now been learned in the message's language."""
    from spamfilter.clues import readable
    from spamfilter.reasons import explanation

    detail = engine.history.detail(row)
    note = _language_note(engine, detail.vector, row.user if row.own_learning else SITE)
    words = detail.reasons.words or readable(detail.reasons.clues, clues)  # older releases kept none
    return explanation(row.score, detail.reasons._replace(words=words), clues, note)


def score_delivery(
    engine: Engine, raw: bytes, route: str, users: Sequence[str] = (), budget: Budget | None = None
) -> "tuple[Score, list[Judgement]]":
    """Score mail that is being delivered. Also return what the history is to keep for each user, if one is kept.

    The users' rules and correspondents apply, whether or not the engine has their learning.
    """
    _, _, features = reading = engine.read(raw, engine.settings.keeps_history, budget)
    if not engine.settings.keeps_history:
        return _judge(engine, [features], users)[0][0], []
    from spamfilter.history.rows import CLUES, judgement_of

    (scored,), (reasons,) = _judge(engine, [features], users, CLUES)
    contact, reasons = contact_of(features, engine.settings.authserv_ids), _with_words(reasons, reading, CLUES)
    row, detail = judgement_of(features, engine.identify(reading), contact, scored, reasons, route)
    rows = [row._replace(user=user, own_learning=bool(engine.user)) for user in users or [engine.user]]
    return scored, [(row, detail) for row in rows]


def estimate(engine: Engine, judgements: "Sequence[Judgement]") -> list[Score]:
    """Score mail again from what the history has of it, without reading it. Of its headers only From counts."""
    senders = [engine.read(f"From: {row.address or row.sender}\n\n".encode()).features for row, _ in judgements]
    with engine.site.reading():
        assessments = engine.model.assess_all([detail.vector for _, detail in judgements])
        return _apply_policy(engine, engine.user, senders, assessments)


def record(
    engine: Engine, judgements: "Sequence[Judgement]", warn: Callable[[str], object], again: bool = False
) -> None:
    """Put verdicts in the history; a failure only warns. `again` is for mail that delivery may have judged already."""
    if not judgements:
        return
    from spamfilter.history.history import History

    try:
        with closing(History(engine.settings, engine.location, _HASTY)) as history:
            (history.revise if again else history.add)(judgements)
    except Exception as error:
        warn(f"the history cannot be written, but mail is still filtered: {describe(error)}")


def verdict(engine: Engine, assessment: Assessment) -> Verdict:
    """Return the model's own verdict, before any rule or correspondent."""
    if not assessment.totals.ready:
        return "unsure"
    return decide(assessment.log_odds, engine.settings.cost_ratio, engine.settings.unsure_above)


def _judge(
    engine: Engine, batch: list[Features], users: Sequence[str] = (), clues: int | None = None
) -> "tuple[list[Score], list[Reasons]]":
    """Score messages, and with a number of `clues` give their reasons too.

    All recipients get the same headers, so a message's score is the most lenient among the users.
    """
    with engine.site.reading():
        if clues is None:
            assessments, reasons = engine.model.assess_all([features.vector for features in batch]), []
        else:
            explained = [_explain(engine, features, clues) for features in batch]
            assessments, reasons = [each[0] for each in explained], [each[1] for each in explained]
        scores, *others = (_apply_policy(engine, user, batch, assessments) for user in users or [engine.user])
    for theirs in others:
        scores = [
            min(pair, key=lambda each: _LENIENT_FIRST.index(each.verdict)) for pair in zip(scores, theirs, strict=True)
        ]
    return scores, reasons


def _explain(engine: Engine, features: Features, most: int) -> "tuple[Assessment, Reasons]":
    """Assess a message, and find its strongest tokens. The default model names those, whichever model scores."""
    from spamfilter.clues import READABLE_FIELDS
    from spamfilter.reasons import Reasons

    ids, weigher = features.vector.ids, engine.model if isinstance(engine.model, Fieldwise) else None
    namer = weigher or Fieldwise(engine.count_source)
    assessment, holders, ratios = namer.explain(features.vector, most, READABLE_FIELDS)
    assessment = assessment if weigher else engine.model.assess(features.vector)
    tokens = features.spell(Ints("Q", [ids[at] for at, _ in ratios]))
    clues = [(FIELD_NAMES[ids[at] & FIELD_MASK], tokens[ids[at]], *halves(holders[at]), r) for at, r in ratios]
    from_sender = holders[ids.index(features.address_id)] if features.address_id in ids else 0
    return assessment, Reasons(assessment.shares, clues, halves(from_sender))


def _with_words(reasons: "Reasons", reading: Reading, most: int) -> "Reasons":
    """Choose the readable words among all the clues that `_explain` found, and keep the strongest of each."""
    from spamfilter.clues import readable

    words: list[StoredClue] = reading.features.attempt(lambda: readable(reasons.clues, most, reading.message), [])
    return reasons._replace(clues=reasons.clues[:most], words=words)


def _apply_policy(engine: Engine, user: str, batch: list[Features], assessments: list[Assessment]) -> list[Score]:
    ledgers = list(map(engine.ledger_of, dict.fromkeys([user, SITE])))
    verdicts = [verdict(engine, assessment) for assessment in assessments]
    judged = [(features, said != "ham") for features, said in zip(batch, verdicts, strict=True)]
    return list(map(_score, batch, assessments, verdicts, standings(ledgers, judged, engine.settings.authserv_ids)))


def _score(features: Features, assessment: Assessment, said: Verdict, standing: Standing) -> Score:
    if said == "ham" and features.truncated:  # what was not read may be spam
        said = "unsure"
    log_odds, (said, rule) = assessment.log_odds, overrule(said, standing)
    return Score(
        verdict=said,
        probability=probability(log_odds),
        log_odds=log_odds,
        message_id=features.message_id,
        sender=features.sender,
        subject=features.subject,
        truncated=features.truncated,
        rule=rule,
    )


def _language_note(engine: Engine, vector: Vector, user: str | None = None) -> str:
    from spamfilter.reasons import language_note

    if not isinstance(engine.model, Fieldwise):  # the others know no languages
        return ""
    source = engine.count_source if user is None else engine.for_user(user).count_source
    return language_note(source.state(), vector.ids)

"""Explain a verdict in plain words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamfilter.results import Clue, Explanation, Score

# What each share of the log-odds measures.
MEANINGS = {
    "subject": "words in the subject",
    "body": "words in the text",
    "pairs": "pairs of neighbouring words",
    "style": "capitals, digits and punctuation",
    "sender": "the sender's address and name",
    "route": "the servers that it came through",
    "header": "the recipients, list and mail program",
    "shape": "the order and form of its headers",
    "url": "its links",
    "markup": "its HTML",
    "parts": "its attachments and encodings",
    "signs": "authentication, hidden text and disguises",
    "overall": "all of its features together",
    "rarities": "rare features shared with learned mail",
    "length": "the length of its text",
    "absent": "features that it lacks",
    "prior": "the starting point for any mail",
    "caution": "caution, in case it is a new kind of real mail",
}
_TOPICS = {
    **dict.fromkeys(("subject", "body", "pairs", "style"), "wording"),
    **dict.fromkeys(("header", "shape"), "headers"),
    "url": "links",
    "sender": "sender",
    "route": "route",
    "parts": "make-up",
    "signs": "signs of trust or trickery",
    "rarities": "likeness",
}
_RELATIONSHIPS = {
    "correspondent": "you have written to the sender",
    "reply": "it answers mail that you sent",
    "rescued": "you have rescued mail from the sender",
}


class Reasons(NamedTuple):
    shares: Mapping[str, float]
    clues: Sequence[tuple[str, str, int, int, float]]  # each as in a `Clue`
    sender: tuple[int, int]  # the learned ham and spam from that address


def explanation(score: Score, reasons: Reasons, note: str = "") -> Explanation:
    """Build the explanation of a score. `note` is appended to its summary."""
    clues = [Clue(field=at, token=token, ham=ham, spam=spam, log_ratio=r) for at, token, ham, spam, r in reasons.clues]
    sentence = f"{_summary(score, reasons.shares, reasons.sender)} {note}".rstrip()
    return Explanation(score=score, shares=dict(reasons.shares), clues=clues, summary=sentence)


def _summary(score: Score, shares: Mapping[str, float], sender: tuple[int, int]) -> str:
    verdict = score.verdict.capitalize()
    if score.rule in _RELATIONSHIPS:
        return f"{verdict}: it looks like spam{_mostly(shares, 1)}, but {_RELATIONSHIPS[score.rule]}."
    if score.rule:
        leaning = "spam" if score.log_odds > 0 else "ham"
        return f'{verdict}, by the rule "{score.rule}"; by itself it looks more like {leaning}.'
    if not any(share for name, share in shares.items() if name != "prior"):
        return f"{verdict}: nothing that has been learned bears on it."
    if score.verdict == "unsure" and score.truncated and score.log_odds < 0:
        reason = ": what was read looks like ham, but the rest could not be read"
    elif score.verdict == "unsure":
        leaning, sign = ("spam", 1) if score.log_odds > 0 else ("ham", -1)
        reason = f": it leans to {leaning}{_mostly(shares, sign)}, but not clearly"
    else:
        reason = _mostly(shares, 1 if score.verdict == "spam" else -1)
    return f"{verdict}{reason}; {_known(*sender)}."


def _mostly(shares: Mapping[str, float], sign: int) -> str:
    weights: defaultdict[str, float] = defaultdict(float)
    for name in shares.keys() & _TOPICS.keys():
        weights[_TOPICS[name]] += sign * shares[name]
    ranked = sorted((topic for topic in weights if weights[topic] > 0), key=lambda topic: (-weights[topic], topic))
    chief = [topic for topic in ranked[:2] if weights[topic] > weights[ranked[0]] / 3]
    if "likeness" in chief:
        chief.remove("likeness")
        chief.append(f"likeness to learned {'spam' if sign > 0 else 'ham'}")
    return f", mostly for its {' and '.join(chief)}" if chief else ""


def _known(ham: int, spam: int) -> str:
    if not ham and not spam:
        return "nothing known of the sender"
    return f"the sender is known for {'both ham and spam' if ham and spam else 'ham' if ham else 'spam'}"

"""Say in plain words why a message got its verdict, and how much has been learned in each language."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamfilter._primitives.ints import Ints
from spamfilter.counts import ENOUGH, Language, State
from spamfilter.display import plural
from spamfilter.models.scorer import Scorer, languages_now
from spamfilter.models.tuning import TUNING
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
    if score.rule in _RELATIONSHIPS and score.log_odds > 0:
        return f"{verdict}: it looks like spam{_mostly(shares, 1)}, but {_RELATIONSHIPS[score.rule]}."
    if score.rule and score.rule not in _RELATIONSHIPS:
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


def languages_to_show(state: State) -> list[Language]:
    """Return the languages worth showing, most ham first. An unnamed one seen only in spam may be noise."""
    shown = [
        each
        for each in reversed(languages_now(state))
        if not each.spam_only or (each.name and each.spam >= TUNING.fewest_messages)
    ]
    return shown if len(shown) > 1 else []


def language_in_words(language: Language) -> str:
    """Describe one language, as "Chinese: 12 real mails and 25 spam; cautious until it has more real mail"."""
    name, spam = language.name or "Another language", f"{_about(language.spam)}{language.spam:,} spam"
    if language.spam_only:
        return f"{name}: {spam}, and no mail known to be real; such mail is likely to be held"
    caution = "; cautious until it has more real mail" * (language.ham < ENOUGH)
    return f"{name}: {_real_mails(language)} and {spam}{caution}"


def language_note(state: State, ids: Ints) -> str:
    """Return a sentence on a message's language, if little or no real mail in it has been learned."""
    language = Scorer(state).told(ids)
    if not language or language.ham >= ENOUGH or (language.spam_only and not language.name):
        return ""
    which = f"this language ({language.name})" if language.name else "this language"
    if language.spam_only:
        return f"No real mail in {which} has been learned; teaching it one makes the filter cautious with the rest."
    learned = f"{_real_mails(language)} in {which} {'has' if language.ham == 1 else 'have'} been learned"
    return f"Only {learned}, so the filter is cautious with it."


def _real_mails(language: Language) -> str:
    return _about(language.ham) + plural(language.ham, "real mail")


def _about(number: int) -> str:
    """Return "about " for a number large enough to be an estimate."""
    return "about " * (number >= TUNING.enough_counted)

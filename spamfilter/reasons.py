"""Say in plain words why a message got its verdict, and how much has been learned in each language."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamfilter._primitives.ints import Ints
from spamfilter.clues import StoredClue
from spamfilter.counts import ENOUGH, Language, State
from spamfilter.display import in_own_script, plural
from spamfilter.models.scorer import Scorer, languages_now
from spamfilter.models.tuning import TUNING
from spamfilter.results import Clue, Explanation, Score

# The parts of a score as a person reads them: what a sentence calls each, and the shares of the log-odds that it sums.
_START = "The starting point for any mail"
_PARTS = {
    "Words in the subject": ("subject", "subject"),
    "Words in the text": ("wording", "body pairs"),
    "The sender": ("sender", "sender"),
    "Its links": ("links", "url"),
    "The servers that it came through": ("route", "route"),
    "Recipients, list and mail program": ("headers", "header"),
    "Authentication and disguises": ("signs of trust or trickery", "signs"),
    "Punctuation, layout and attachments": ("layout", "style shape markup parts length"),
    "Likeness to learned mail": ("likeness", "overall rarities absent"),
}
_PART_OF = {share: part for part, (_, shares) in _PARTS.items() for share in shares.split()}
PLACES = {"subject": "subject", "body": "text", "sender": "sender", "url": "link"}  # where each word stood, by field
KINDS = {"ham": "real mail", "unsure": "unsure", "spam": "spam"}
_RELATIONSHIPS = {
    "correspondent": "you have written to the sender",
    "reply": "it answers mail that you sent",
    "rescued": "you have rescued mail from the sender",
}


class Reasons(NamedTuple):
    shares: Mapping[str, float]
    clues: Sequence[StoredClue]
    sender: tuple[int, int]  # the learned ham and spam from that address
    words: Sequence[StoredClue] = ()  # the clues that a person can read


class Breakdown(NamedTuple):
    """A score in parts, rounded to tenths that add up to its total."""

    parts: list[tuple[str, float]]  # the largest first
    total: float
    caution: str  # a sentence, if caution lowered the score


def explanation(score: Score, reasons: Reasons, most: int, note: str = "") -> Explanation:
    """Build the explanation of a score, with at most so many clues and words. `note` is appended to its summary."""
    clues, words = (
        [Clue(field=at, token=token, ham=ham, spam=spam, log_ratio=r) for at, token, ham, spam, r in stored[:most]]
        for stored in (reasons.clues, reasons.words)
    )
    sentence = f"{_summary(score, reasons.shares, reasons.sender)} {note}".rstrip()
    return Explanation(score=score, shares=dict(reasons.shares), clues=clues, summary=sentence, words=words)


def breakdown(shares: Mapping[str, float]) -> Breakdown:
    """Group the shares of a score. Caution is no evidence, so it is not a part, but shrinks all of them alike."""
    total = sum(shares.values())
    evidence = total - shares.get("caution", 0)
    is_shrunk = 0 < total < evidence
    exact: defaultdict[str, float] = defaultdict(float)
    for name, share in shares.items():
        if name != "caution" or not is_shrunk:
            exact[_PART_OF.get(name, _START)] += 10 * share * (total / evidence if is_shrunk else 1)
    tenths = {part: math.floor(size) for part, size in exact.items()}
    for part in sorted(exact, key=lambda part: tenths[part] - exact[part])[: round(10 * total) - sum(tenths.values())]:
        tenths[part] += 1
    parts = [(part, tenths[part] / 10) for part in sorted(tenths, key=lambda part: -abs(exact[part])) if tenths[part]]
    caution = (
        f"By itself the evidence came to {evidence:+.1f}. In case this is a new kind of real mail, "
        "the filter was cautious, and scaled every part down alike."
    )
    return Breakdown(parts, round(10 * total) / 10, caution * (evidence - total >= 0.1))


def _summary(score: Score, shares: Mapping[str, float], sender: tuple[int, int]) -> str:
    verdict = KINDS[score.verdict].capitalize()
    if score.rule in _RELATIONSHIPS and score.log_odds > 0:
        return f"{verdict}: it looks like spam{_mostly(shares, 1)}, but {_RELATIONSHIPS[score.rule]}."
    if score.rule and score.rule not in _RELATIONSHIPS:
        leaning = "spam" if score.log_odds > 0 else "real mail"
        return f'{verdict}, by the rule "{in_own_script(score.rule)}"; by itself it looks more like {leaning}.'
    if not any(share for name, share in shares.items() if name != "prior"):
        return f"{verdict}: nothing that has been learned bears on it."
    if score.verdict == "unsure" and score.truncated and score.log_odds < 0:
        reason = ": what was read looks like real mail, but the rest could not be read"
    elif score.verdict == "unsure":
        leaning, sign = ("spam", 1) if score.log_odds > 0 else ("real mail", -1)
        reason = f": it leans to {leaning}{_mostly(shares, sign)}, but not clearly"
    else:
        reason = _mostly(shares, 1 if score.verdict == "spam" else -1)
    return f"{verdict}{reason}; {_known(*sender)}."


def _mostly(shares: Mapping[str, float], sign: int) -> str:
    weights: defaultdict[str, float] = defaultdict(float)
    for name in shares.keys() & _PART_OF.keys():
        weights[_PARTS[_PART_OF[name]][0]] += sign * shares[name]
    ranked = sorted((topic for topic in weights if weights[topic] > 0), key=lambda topic: (-weights[topic], topic))
    chief = [topic for topic in ranked[:2] if weights[topic] > weights[ranked[0]] / 3]
    if "likeness" in chief:
        chief.remove("likeness")
        chief.append(f"likeness to learned {'spam' if sign > 0 else 'real mail'}")
    return f", mostly for its {' and '.join(chief)}" if chief else ""


def _known(ham: int, spam: int) -> str:
    if not ham and not spam:
        return "nothing known of the sender's address"
    return f"the sender is known for {'both real mail and spam' if ham and spam else 'real mail' if ham else 'spam'}"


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

"""Say in plain words how much has been learned in each language, where a store has several."""

from spamfilter._primitives.ints import Ints
from spamfilter.counts import ENOUGH, Language, State
from spamfilter.display import plural
from spamfilter.models.scorer import Scorer, languages_now
from spamfilter.models.tuning import TUNING


def listed(state: State) -> list[Language]:
    """Return the languages worth showing, most ham first. An unnamed one seen only in spam may be noise."""
    shown = [
        each
        for each in reversed(languages_now(state))
        if not each.spam_only or (each.name and each.spam >= TUNING.fewest_messages)
    ]
    return shown if len(shown) > 1 else []


def in_words(language: Language) -> str:
    """Describe one language, as "Chinese: 12 real mails and 25 spam; cautious until it has more real mail"."""
    name, spam = language.name or "Another language", f"{_about(language.spam)}{language.spam:,} spam"
    if language.spam_only:
        return f"{name}: {spam}, and no mail known to be real; such mail is likely to be held"
    caution = "; cautious until it has more real mail" * (language.ham < ENOUGH)
    return f"{name}: {_real_mails(language)} and {spam}{caution}"


def note(state: State, ids: Ints) -> str:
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

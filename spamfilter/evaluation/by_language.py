"""Break a trial down by the language of its mail."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.evaluation.examples import Example, by_digest
from spamfilter.evaluation.replay import Trial
from spamfilter.models.languages.discovery import discover
from spamfilter.models.languages.teller import Teller
from spamfilter.models.tuning import TUNING

_FEWEST = 10  # messages that a language needs for figures of its own


class Figures(NamedTuple):
    language: str
    ham: int
    lost: int
    spam: int
    caught: int


def languages_of(examples: Sequence[Example]) -> list[str]:
    """Name each message's language as the model would. Return nothing unless there are several."""
    shuffled = by_digest(examples)
    classes = ([each.vector for each in shuffled if each.is_spam == is_spam] for is_spam in (False, True))
    found = discover(vector for vectors in classes for vector in vectors[: TUNING.sample])
    if len(found) < 2:
        return []
    teller, nameless = Teller(found, TUNING.chance_words), [each for each in reversed(found) if not each.name]
    names = [each.name or f"Unnamed language {nameless.index(each) + 1}" for each in found]
    return [names[teller.tell(example.vector.ids)[0]] for example in examples]


def by_language(trial: Trial, languages: Sequence[str]) -> list[Figures]:
    """Return figures for each language with enough mail, commonest first; none unless there are several."""
    shown = [name for name, messages in Counter(languages).most_common() if messages >= _FEWEST]
    if len(shown) < 2:
        return []
    seen = Counter(zip(languages, trial.is_spam.tolist(), (each == "spam" for each in trial.verdicts), strict=True))

    def of_class(name: str, is_spam: bool) -> tuple[int, int]:
        return seen[name, is_spam, False] + seen[name, is_spam, True], seen[name, is_spam, True]

    return [Figures(name, *of_class(name, False), *of_class(name, True)) for name in shown]

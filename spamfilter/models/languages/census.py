"""Count the ham and the spam of each language in a store."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from spamfilter._primitives.ints import unpack
from spamfilter.counts import HAM, SPAM, CountSource, Label, Language, Sampled, State
from spamfilter.models.held_out import HeldOutCounts
from spamfilter.models.languages.discovery import discover
from spamfilter.models.languages.names import are_one
from spamfilter.models.languages.teller import Teller, script_of, words_of
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING


class _Counted(NamedTuple):
    """The messages of one language in one class."""

    number: int
    first: list[Sampled]  # and any later ones that were corrections


def census(
    source: CountSource, ham: list[Sampled], spam: list[Sampled], known: Sequence[Language] = ()
) -> tuple[Language, ...]:
    """Find and count the languages, given the first messages of each class. The one with most ham comes last.

    `known` are the site's, which one user's few messages could not show by themselves.
    """
    found = discover(message.vector for message in ham + spam)
    languages = [each for each in found if not any(are_one(each, other) for other in known)]
    languages += known
    if len(languages) < 2:
        totals = source.state().totals
        return tuple(Language(each.name, each.words, totals.ham, totals.spam, not totals.ham) for each in languages)

    teller = Teller(languages, least=math.inf)  # no language is known to be the rarer yet
    in_ham, in_spam = (Counter(teller.tell(message.vector.ids)[0] for message in sample) for sample in (ham, spam))
    order = sorted(range(len(languages)), key=lambda place: (in_ham[place], in_spam[place]))
    languages = [languages[place] for place in order]

    teller = Teller(languages, TUNING.chance_words)
    has_spam = [in_spam[place] + each.spam > 0 for place, each in zip(order, languages, strict=True)]
    hams = _count(source, HAM, ham, teller, has_spam)
    spams = _count(source, SPAM, spam, teller, [each.number > 0 for each in hams])
    return tuple(
        Language(each.name, each.words, its_ham.number, its_spam.number, _are_slips(source, each, its_ham, its_spam))
        for each, its_ham, its_spam in zip(languages, hams, spams, strict=True)
    )


def _count(
    source: CountSource, label: Label, page: list[Sampled], teller: Teller, matter: list[bool]
) -> list[_Counted]:
    """Count one class by language, from its first page on.

    One rescued mail may be all the ham of a language. So it reads on, to the end if need be, until it has seen enough
    of each language that matters: each that the other class has too.
    """
    counts, enough = [0] * len(matter), TUNING.enough_counted
    first: list[list[Sampled]] = [[] for _ in matter]
    while page:
        for message in page:
            counts[place := teller.tell(message.vector.ids)[0]] += 1
            if counts[place] <= enough or message.deliberate:
                first[place].append(message)
        if all(count >= enough for count in compress(counts, matter)):
            break
        page = source.sample(label, TUNING.sample, after=page[-1].digest)
    scale = getattr(source.state().totals, label) / max(sum(counts), 1)
    return [_Counted(round(scale * count), some) for count, some in zip(counts, first, strict=True)]


def _are_slips(source: CountSource, language: Language, ham: _Counted, spam: _Counted) -> bool:
    """Tell whether all the ham of a language may be spam that was left in the inbox, or mail in another language.

    It may if there is little of it, none was rescued, and it scores as the spam does.
    """
    spams = spam.number + language.spam  # the site's too
    if not ham.first or not spams:
        return not ham.first
    unlike = sure = [message for message in ham.first if _is_surely_in(language, message)]
    is_much = ham.number * len(sure) / len(ham.first) > max(1, TUNING.slip_share * spams)
    if is_much or any(message.deliberate for message in ham.first):
        return False
    if sure and spam.first:
        held_out = HeldOutCounts(source, [message.vector for message in sure + spam.first])
        unfitted = Scorer(State(held_out.state.totals))
        scores = sorted(unfitted.assess(*held_out.without(message, SPAM)).log_odds for message in spam.first)
        low_spam = scores[int(TUNING.slip_quantile * len(scores))]
        unlike = [message for message in sure if unfitted.assess(*held_out.without(message, HAM)).log_odds < low_spam]
    return len(unlike) < max(2, len(sure) / 3)


def _is_surely_in(language: Language, message: Sampled) -> bool:
    words = words_of(message.vector.ids)
    if language.words:
        return len(set(words).intersection(unpack(language.words))) >= TUNING.sure_words
    return script_of(words) == language.name

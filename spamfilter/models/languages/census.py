"""Count the ham and the spam of each language in a store."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from spamfilter.counts import HAM, SPAM, Knowledge, Label, Language, Sampled, State
from spamfilter.models.excerpt import Excerpt
from spamfilter.models.languages.discovery import discover
from spamfilter.models.languages.names import are_one
from spamfilter.models.languages.teller import Teller, words_of
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING


class _Counted(NamedTuple):
    """The messages of one language in one class."""

    number: int
    first: list[Sampled]


def census(
    knowledge: Knowledge, ham: list[Sampled], spam: list[Sampled], known: Sequence[Language] = ()
) -> tuple[Language, ...]:
    """Find and count the languages, given the first messages of each class. The one with most ham comes last.

    `known` are the site's, which one user's few messages could not show by themselves.
    """
    found = discover(message.vector for message in ham + spam)
    languages = [each for each in found if not any(are_one(each, other) for other in known)]
    languages += [Language(each.name, each.words) for each in known]
    if len(languages) < 2:
        totals = knowledge.state().totals
        return tuple(each._replace(ham=totals.ham, spam=totals.spam, spam_only=not totals.ham) for each in languages)

    teller, sizes = Teller(languages), [[0, 0] for _ in languages]
    for is_spam, sample in enumerate((ham, spam)):
        for message in sample:
            place = teller.tell(message.vector.ids)
            sizes[place][is_spam] += place >= 0
    languages = [language for _, language in sorted(zip(sizes, languages, strict=True))]

    teller = Teller(languages, TUNING.mixed_share, TUNING.chance_words)  # so mixed mail counts for the rarer
    hams = _count(knowledge, HAM, ham, teller, [spams > 0 for _, spams in sorted(sizes)])
    spams = _count(knowledge, SPAM, spam, teller, [each.number > 0 for each in hams])
    return tuple(
        language._replace(ham=its_ham.number, spam=its_spam.number, spam_only=_are_slips(knowledge, its_ham, its_spam))
        for language, its_ham, its_spam in zip(languages, hams, spams, strict=True)
    )


def _count(
    knowledge: Knowledge, label: Label, page: list[Sampled], teller: Teller, matter: list[bool]
) -> list[_Counted]:
    """Count one class by language, from its first page on.

    One rescued mail may be all the ham of a language. So it reads on, to the end if need be, until it has seen enough
    of each language that matters: each that the other class has too.
    """
    counts, enough = [0] * len(matter), TUNING.enough_counted
    first: list[list[Sampled]] = [[] for _ in matter]
    while page:
        for message in page:
            counts[place := teller.tell(message.vector.ids)] += 1
            if counts[place] <= enough:
                first[place].append(message)
        if all(count >= enough for count in compress(counts, matter)):
            break
        page = knowledge.sample(label, TUNING.sample, after=page[-1].digest)
    scale = getattr(knowledge.state().totals, label) / max(sum(counts), 1)
    return [_Counted(round(scale * count), some) for count, some in zip(counts, first, strict=True)]


def _are_slips(knowledge: Knowledge, ham: _Counted, spam: _Counted) -> bool:
    """Tell whether all the ham of a language may be spam that was left in the inbox.

    It may if there is little of it, none was rescued, and it scores as the spam does.
    """
    if not ham.first or not spam.first:
        return not ham.first
    if ham.number > max(1, TUNING.slip_share * spam.number) or any(message.deliberate for message in ham.first):
        return False
    telling = [message for message in ham.first if len(words_of(message.vector.ids)) >= TUNING.fewest_words]
    excerpt = Excerpt(knowledge, [message.vector for message in telling + spam.first])
    unfitted = Scorer(State(excerpt.state.totals))
    scores = sorted(unfitted.assess(*excerpt.held_out(message, SPAM)).log_odds for message in spam.first)
    low_spam = scores[int(TUNING.slip_quantile * len(scores))]
    unlike = sum(unfitted.assess(*excerpt.held_out(message, HAM)).log_odds < low_spam for message in telling)
    return unlike < max(2, len(telling) / 3)

"""Find the languages of some mail, and the words that tell each from the rest.

A script without spaces is one language. Other mail is peeled off a group at a time: nearly all prose holds several of
its language's commonest words, whatever its topic, and hardly any of another's. Groups that turn out to be topics of
one language are then joined, since a split by topic would be a split by class.
"""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import compress, islice

from spamfilter._primitives.ints import Ints, pack, unpack
from spamfilter._primitives.table import Table
from spamfilter.counts import Language
from spamfilter.features.vector import Vector
from spamfilter.models.languages.names import name_of, neutral_words
from spamfilter.models.languages.teller import SCRIPTS, script_of, words_of
from spamfilter.models.tuning import TUNING

Text = Ints  # the first words of a message
_ALIKE = 100  # holders of a word, which are enough to show their commonest words


class _Group:
    """Texts that seem to be in one language. Their core is their commonest few words."""

    def __init__(self, texts: list[Text]) -> None:
        self.texts, self.holders = texts, _holders(texts)
        self.commonest = _commonest(self.holders, TUNING.vocabulary)
        self.recurring = self.commonest[: sum(held > 1 for held in self.holders.get(self.commonest))]
        self.name = name_of(self.recurring)

    def own(self, words: Ints, other: "_Group") -> Ints:
        """Keep the words that are much commoner here than in the other group."""
        bar = TUNING.exclusiveness * len(self.texts) / len(other.texts)
        counts = zip(words, self.holders.get(words), other.holders.get(words), strict=True)
        return Ints("Q", [word for word, ours, theirs in counts if ours >= bar * theirs])

    def is_like(self, other: "_Group") -> bool:
        """Tell whether two groups have one name, or else whether a third of either's core is common in the other."""
        if self.name and other.name:
            return self.name == other.name
        cores = ((one.recurring[: TUNING.core_words], one, two) for one, two in ((self, other), (other, self)))
        return any(3 * (len(core) - len(one.own(core, two))) >= TUNING.core_words for core, one, two in cores)


def discover(vectors: Iterable[Vector]) -> list[Language]:
    """Return the languages, with nothing counted yet."""
    scripts, texts = set(), []
    for vector in vectors:
        words = words_of(vector.ids)
        if script := script_of(words):
            scripts.add(script)
        elif len(words) >= TUNING.fewest_words:
            texts.append(words[: TUNING.text_words])
    groups: list[list[Text]] = []
    pending = texts
    while len(pending) >= TUNING.fewest_messages and len(groups) < 2 * TUNING.most_languages:
        peeled, pending = _peel(pending)
        groups.append(peeled)
    found = _joined(groups)
    if len(found) > 1:  # mixed texts go to the larger language, so that a footer is not taken for the smaller one
        groups, pending = [], texts
        for language in reversed(_apart(found)):
            peeled, pending = _split(pending, _table(unpack(language.words)[: TUNING.core_words]))
            groups.append(peeled)
        found = _joined(groups)
    return [Language(name) for name in SCRIPTS if name in scripts] + _apart(found)


def _peel(texts: list[Text]) -> tuple[list[Text], list[Text]]:
    """Split off the texts of one language: those that are like the holders of a very common word.

    Two languages may share such a word, so try several, and take the one that gives the smallest group.
    """
    splits = []
    for word in _commonest(_holders(texts), TUNING.seeds):
        alike = islice((text for text in texts if word in text), _ALIKE)
        splits.append(_split(texts, _core(_holders(alike))))
    return min((split for split in splits if split[0]), key=lambda split: len(split[0]), default=([], []))


def _split(texts: list[Text], core: Table) -> tuple[list[Text], list[Text]]:
    """Part the texts that hold their share of the core from the others."""
    speakers: list[Text] = []
    others: list[Text] = []
    for text in texts:
        (speakers if sum(core.get(text)) > max(1, TUNING.core_share * len(text)) else others).append(text)
    return speakers, others


def _joined(groups: list[list[Text]]) -> list[_Group]:
    """Return one group for each language, the largest last."""
    found: list[_Group] = []
    large = [texts for texts in groups if len(texts) >= TUNING.fewest_messages]
    for new in map(_Group, sorted(large, key=len, reverse=True)):
        same = [group for group in found if group.is_like(new)]
        if not same and not new.name and _is_jargon(new, found):
            continue
        if same := same or _kin(new, found):
            found[found.index(same[0])] = _Group(same[0].texts + new.texts)
        elif len(found) < TUNING.most_languages:
            found.append(new)
    return [group for group in reversed(found) if group.name or len(group.texts) >= TUNING.fewest_nameless]


def _is_jargon(new: _Group, found: list[_Group]) -> bool:
    """Tell whether a group is only footers, tables or word salad: larger groups hold its core, or its words."""
    mixed, unmixed = _split([text for group in found for text in group.texts], _core(new.holders))
    held, elsewhere = new.holders.get(new.recurring), _holders(unmixed).get(new.recurring)
    shared = sum(compress(held, (others > 1 for others in elsewhere)))
    return len(mixed) > len(new.texts) or shared >= TUNING.jargon_share * sum(held)


def _kin(new: _Group, found: list[_Group]) -> list[_Group]:
    """Find a lesser language that shares two words with a group, if either is too small and nameless to say more.

    Joining two languages by mistake only makes the filter more cautious, while splitting one loses mail.
    """

    def shared(other: _Group) -> int:
        is_unclear = any(len(each.texts) < TUNING.enough_counted and not each.name for each in (new, other))
        return is_unclear * len(set(new.own(new.recurring, found[0])) & set(other.recurring))

    return [other for other in nlargest(1, found[1:], key=shared) if shared(other) > 1]


def _apart(groups: Sequence[_Group]) -> list[Language]:
    """Return the groups' languages, each with only the words that are much commoner in it than in any other."""
    languages = []
    for group in groups:
        words = group.commonest
        for other in groups:
            words = words if other is group else group.own(words, other)
        languages.append(Language(group.name, pack(words)))
    return languages


def _holders(texts: Iterable[Text]) -> Table:
    holders = Table()
    for text in texts:
        holders.add_each(text, 1)
    holders.put(neutral := neutral_words(), Ints("Q", [0]) * len(neutral))
    return holders


def _commonest(holders: Table, most: int) -> Ints:
    words, held = holders.ids(), holders.sums()
    return Ints("Q", [words[at] for at in nlargest(most, range(len(words)), key=held.__getitem__) if held[at]])


def _core(holders: Table) -> Table:
    return _table(_commonest(holders, TUNING.core_words))


def _table(words: Ints) -> Table:
    table = Table()
    table.add_each(words, 1)
    return table

"""Name a language by its commonest words. One that is not listed here is found and filtered too."""

from functools import cache

from spamfilter._primitives.ints import Ints, unpack
from spamfilter.counts import Language
from spamfilter.features.bag import Bag
from spamfilter.features.vector import Field
from spamfilter.models.tuning import TUNING

_COMMONEST = {
    "English": "the and to of you is",
    "Arabic": "في من على إلى أن عن",
    "Bulgarian": "да се за от че това",
    "Czech": "se na je že pro jsem",
    "Danish or Norwegian": "og er til det at på",
    "Dutch": "het een van en niet voor",
    "Finnish": "ja ei että tai kun myös",
    "French": "et le les est vous pour",
    "German": "und der die das ist nicht",
    "Greek": "και το να για την με",
    "Hebrew": "של את על לא עם זה",
    "Hindi": "के है में की और से",
    "Hungarian": "az és hogy nem egy meg",
    "Indonesian": "yang dan untuk dengan ini anda",
    "Italian": "di che il per non è",
    "Persian": "در به از که را این",
    "Polish": "się nie na że jest to",
    "Portuguese": "não do da em um com",
    "Romanian": "și în cu să pentru este",
    "Russian": "и в не что это как",
    "Spanish": "el los y que en por",
    "Swedish": "och att är för det på",
    "Turkish": "ve bir bu için ile olarak",
    "Ukrainian": "що та це як від до",
    "Vietnamese": "và của các có là cho",
}
_LOOKED_AT, _FEWEST_FOUND = 60, 4


def name_of(words: Ints) -> str:
    """Name the language whose commonest words these are, the commonest first; or return nothing."""
    commonest = set(words[:_LOOKED_AT])
    found, name = max((len(commonest.intersection(_ids(listed))), name) for name, listed in _COMMONEST.items())
    return name if found >= _FEWEST_FOUND else ""


def are_one(first: Language, second: Language) -> bool:
    """Say whether two fits' languages are the same: by name, or as a third of either's core is in the other."""
    if first.name and second.name:
        return first.name == second.name
    ours, theirs = unpack(first.words), unpack(second.words)
    shared = (len(set(one[: TUNING.core_words]) & set(other)) for one, other in ((ours, theirs), (theirs, ours)))
    return first[:2] == second[:2] or 3 * max(shared) >= TUNING.core_words


@cache
def neutral_words() -> Ints:
    """Return the words that say nothing of a language: small numbers, lone letters and the parts of addresses."""
    numbers = [*map(str, range(1000)), *(f"0{digit}" for digit in range(10)), "000", "0000"]
    return _ids(" ".join([*numbers, *"abcdefghijklmnopqrstuvwxyz", "http https www com net org re fw fwd"]))


@cache
def _ids(words: str) -> Ints:
    bag = Bag()
    return Ints("Q", [bag.add(Field.SUBJECT, "", word) for word in words.split()])

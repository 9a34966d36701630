"""What stores keep and models read.

A count is one 64-bit word: ham in the low half, spam in the high half. A feature has up to three, told apart by two
bits of its id.
"""

from collections.abc import Mapping, Sequence
from typing import Final, Literal, NamedTuple, Protocol

from spamfilter._primitives.ints import Ints
from spamfilter.features.vector import Vector

Label = Literal["ham", "spam", "unlabelled"]
HAM: Final = "ham"
SPAM: Final = "spam"
UNLABELLED: Final = "unlabelled"
LABELS: tuple[Label, ...] = (HAM, SPAM, UNLABELLED)

# How a message came by its label. Only a deliberate one is never doubted.
Basis = Literal["inferred", "bulk", "deliberate"]
INFERRED: Final = "inferred"  # from the folder that it lay in
BULK: Final = "bulk"  # given to a whole mailbox
DELIBERATE: Final = "deliberate"  # given to this message by someone who looked at it
BASES: tuple[Basis, ...] = (INFERRED, BULK, DELIBERATE)  # the weakest first
ENOUGH = 200  # messages of each class, below which the filter is noticeably cautious
CAUTIOUS = "It is cautious for now, and grows bolder as you read your mail and drag the spam that it misses into Junk."
FEW = 50  # labels given in one run; more than this are bulk

HOLDERS = 0b00_0000  # the labelled messages that hold the feature
REPEATS = 0b01_0000  # its occurrences in them after the first
GUESSED = 0b10_0000  # shares of the unlabelled messages that hold it
TRUSTED = 0b11_0000  # HOLDERS without the doubted spam; worked out on reading, and never stored
KIND_MASK = 0b11_0000

ONE_SPAM_LESS = (1 << 64) - (1 << 32)  # counts wrap, so adding this takes one spam off
SHARES = 255  # an unlabelled message is split between the classes in whole shares, so that removing it is exact


def halves(count: int) -> tuple[int, int]:
    """Split a count into ham and spam."""
    return count & 0xFFFFFFFF, count >> 32


class Totals(NamedTuple):
    ham: int = 0
    spam: int = 0
    unlabelled: int = 0
    features: int = 0  # those that a labelled message holds
    ham_uses: int = 0  # occurrences of all features
    spam_uses: int = 0
    ham_shares: int = 0
    spam_shares: int = 0

    @property
    def messages(self) -> int:
        return self.ham + self.spam + self.unlabelled

    @property
    def ready(self) -> bool:
        return self.ham > 0 and self.spam > 0


class Language(NamedTuple):
    """One language of the learned mail."""

    name: str  # empty if it is none that has a name here
    words: bytes = b""  # the packed ids that tell it, the commonest first; a script without spaces needs none
    ham: int = 0
    spam: int = 0
    spam_only: bool = False  # any ham that it has is taken for spam that was left in the inbox
    clear_spam: float = 0.0  # the log-odds of its clear spam, for the caution; 0 if that is not known
    # A user's message counts several times. These say by how much that raises the two classes, and are not stored.
    added_ham: int = 0
    added_spam: int = 0


class Fit(NamedTuple):
    """What the default model derives from the ledger. It can always be made again."""

    weights: Mapping[str, float] = {}  # empty until the first fit
    doubted_ham: tuple[str, ...] = ()  # digests of messages whose label is more likely wrong than right
    doubted_spam: tuple[str, ...] = ()
    languages: tuple[Language, ...] = ()  # the one with most ham comes last

    @property
    def doubted(self) -> tuple[str, ...]:
        return self.doubted_ham + self.doubted_spam

    def trusting(self, digest: str) -> "Fit":
        """Return the fit without any doubt of one message."""
        ham, spam = (tuple(each for each in doubted if each != digest) for doubted in self[1:3])
        return self._replace(doubted_ham=ham, doubted_spam=spam)


class Sampled(NamedTuple):
    """A learned message, as a model sees it."""

    digest: str
    deliberate: bool
    vector: Vector


class State(NamedTuple):
    totals: Totals = Totals()
    fit: Fit = Fit()
    fitted: bool = True  # false from a change of the counts until the refit after it
    revision: int = 0  # the clock at the last change of labels
    clock: int = 0  # the last time given out, in microseconds; it only rises
    read_by: Mapping[int, int] = {}  # how many messages each revision of the reader gave their vectors
    fit_damaged: bool = False  # the stored weights failed their checks, and were left out of `fit`
    upgraded: bool = True  # false in a namespace of format 1 that has not been written to since


class CountSource(Protocol):
    """What a model may ask of whatever has been learned."""

    def state(self) -> State: ...

    def counts(self, ids: Ints, kinds: Sequence[int] = (HOLDERS,)) -> tuple[State, list[Ints]]:
        """Return the state and each kind of count for the ids, all from one moment."""

    def histogram(self) -> tuple[State, dict[int, int]]:
        """Map each number of holders to how many features have it: a count, with a half for each class."""

    def sample(self, label: Label, limit: int, after: str = "") -> list[Sampled]:
        """Return a class's messages by digest, which do not depend on the order of learning: the first, or the next."""

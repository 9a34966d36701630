"""Hold back the lessons of a slip until the user answers, and say that they are held.

A held message keeps the placement that it had before the drag. So its lesson comes up in every pass, no other rule
applies to it, and once it is put back there is nothing left to hold.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from spamfilter import scoring
from spamfilter._primitives.loops import weighted_sum
from spamfilter._primitives.table import Table
from spamfilter.accounts.copies import Copies
from spamfilter.accounts.placement import Teaching
from spamfilter.accounts.roles import Role
from spamfilter.accounts.saved import DOVECOT
from spamfilter.accounts.slips import LATELY, Drag, slip
from spamfilter.accounts.state import Drags, SyncState, every_accounts_drags
from spamfilter.counts import DELIBERATE, HAM, SPAM, Label
from spamfilter.display import plural
from spamfilter.engine import Engine
from spamfilter.learning.run import Learning
from spamfilter.models.held_out import HeldOutCounts
from spamfilter.models.scorer import Scorer
from spamfilter.models.tuning import TUNING
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Identity

_ONE_HAM_LESS = (1 << 64) - 1  # counts wrap


class HeldLessons(NamedTuple):
    """The lessons that are held for one account. The names are those of `status --format json`."""

    account: str
    ham: int
    spam: int
    command: str  # that answers, followed by `accept` or `drop`
    source: str = "Junk"  # of the ham

    @property
    def text(self) -> str:
        moves = (self.ham, f"out of {self.source}"), (self.spam, "into Junk")
        ways = [f"{plural(count, 'message')} moved {way}" for count, way in moves if count]
        return f"nothing was learned from {' and '.join(ways)}, in case that was a slip"

    @property
    def remedy(self) -> str:
        run = "have the server's keeper run" if self.account.startswith(DOVECOT) else "run"
        return f"put the mail back, or if you meant it {run} `{self.command} accept` (`--held drop` learns nothing)"


def held_in(drags: Drags) -> HeldLessons | None:
    labels = [drag.label for drag in drags.by_digest.values() if drag.held]
    sides = {drag.placement.side for drag in drags.by_digest.values() if drag.held and drag.label == HAM}
    source = " or ".join(["Junk"] * (sides != {"unsure"}) + ["the unsure folder"] * ("unsure" in sides))
    held = HeldLessons(drags.account, labels.count(HAM), labels.count(SPAM), f"{drags.command} --held", source)
    return held if labels else None


def held_lessons(engine: Engine, user: str | None = None) -> list[HeldLessons]:
    """List the accounts with held lessons: a user's, by default the engine's; or for the site, everyone's."""
    ledgers = map(engine.ledger_of, [user] if (user := user or engine.user) else engine.site.users())
    return [held for ledger in ledgers for drags in every_accounts_drags(ledger) if (held := held_in(drags))]


class Holding:
    """Keeps an account's recent and held drags through one pass."""

    def __init__(self, engine: Engine, state: SyncState, copies: Copies, now: int) -> None:
        self._engine, self._state, self._copies, self._now = engine, state, copies, now
        self._drags = state.drags.by_digest

    def __contains__(self, name: object) -> bool:
        return name in self._drags and self._drags[str(name)].held

    def keep_only(self, lessons: Mapping[str, Teaching]) -> None:
        """Forget old drags, and held ones whose lesson no longer comes up. One in a missing folder may yet do so."""
        for name, drag in list(self._drags.items()):
            tracked = self._state.messages.get(name)
            if not tracked or not drag.held:
                is_kept = bool(tracked) and self._now - drag.time <= LATELY
            elif name in lessons:
                is_kept = lessons[name].label == drag.label
            else:
                is_kept = bool(tracked.places) and not self._copies.source(name)
            if not is_kept:
                del self._drags[name]

    def release(self, names: Iterable[str]) -> None:
        for name in names:
            del self._drags[name]

    def hold_slips(self, lessons: Mapping[str, Teaching]) -> dict[str, Drag]:
        """Note these new drags, and hold any slip. Return those of its drags that earlier passes have taught."""
        noted, messages, taught = self._describe(lessons), self._state.messages, dict[str, Drag]()
        for name in noted:
            self._drags.pop(name, None)
        for label in (HAM, SPAM):
            new = {name: drag for name, drag in noted.items() if drag.label == label}
            arrived = min((messages[name].arrived for name, drag in new.items() if drag.against), default=0)
            names = slip(new, self._drags, arrived, bool(new) and self._empties(label, new))
            taught |= {name: self._drags[name] for name in names if name not in new and name not in self}
            self._drags.update(new)
            self._drags.update({name: self._drags[name]._replace(held=True) for name in names})
        for name, drag in taught.items():
            self._state.update(name, placement=drag.placement)
        return taught

    def take_back(self, taught: Mapping[str, Drag], learning: Learning) -> None:
        """Give messages the labels that they had before they were moved, unless they have been relabelled since."""
        drags = {entry.digest: taught[name] for name, entry in self._state.learned(taught).items()}
        for digest, entry in self._engine.ledger.entries(list(drags)).items():
            if entry.label == drags[digest].label:
                learning.forget(Identity(digest))
                if learned := drags[digest].learned:
                    learning.teach(entry._replace(label=learned[0], basis=learned[1]))

    def _describe(self, lessons: Mapping[str, Teaching]) -> dict[str, Drag]:
        """Make a drag of each lesson, with what it contradicts."""
        entries, drags = self._state.learned(lessons), {}
        junked = (entry for name, entry in entries.items() if lessons[name].label == SPAM and entry.label == HAM)
        mistaken = _spam_among(self._engine.ledger, [entry.digest for entry in junked if entry.basis != DELIBERATE])
        for name, lesson in lessons.items():
            entry, source = entries.get(name), self._copies.source(name)
            ham = entry.digest if entry and entry.label == HAM else ""
            is_contrary = ham and ham not in mistaken if lesson.label == SPAM else not ham
            drags[name] = Drag(
                lesson.label,
                self._now,
                self._copies.folder(source).title if source else "",
                "label" if is_contrary else "",
                held=False,
                learned=entry and (entry.label, entry.basis),
                placement=self._state.messages[name].placement._replace(filing=None),
            )
        unlearned = [name for name, drag in drags.items() if drag.label == SPAM and not drag.learned]
        unlearned = [name for name in unlearned if drags[name].placement.side != "unsure"]  # that folder is for this
        for name, _, raw in self._copies.read(unlearned) if self._engine.known().ready else ():
            if scoring.score(self._engine, raw).verdict == HAM:
                drags[name] = drags[name]._replace(against="verdict")
        return drags

    def _empties(self, label: Label, moved: Mapping[str, Drag]) -> bool:
        """Say whether these drags leave the inbox empty, or take all of Junk elsewhere with none deleted."""
        if label == SPAM:
            return not any(Role.INBOX in self._copies.roles(name) for name in self._state.messages)
        if any(
            Role.INBOX in self._copies.roles(name) or drag.placement.side == "unsure" for name, drag in moved.items()
        ):
            return False
        return not any(
            Role.JUNK in self._copies.roles(name)
            if tracked.places
            else self._now - (tracked.gone_since or self._now) < LATELY
            for name, tracked in self._state.messages.items()
            if tracked.placement.side == "junk"
        )


def _spam_among(ledger: Ledger, ham: Sequence[str]) -> set[str]:
    """Find the spam among mail that was learned as ham only because it lay read in the inbox.

    That is the mail that would lean to spam had none of it been learned, provided that most of it would.
    It is left out together, since like spam would vouch for one another. The other ham must outnumber it.
    """
    state = ledger.state()
    if not state.totals.spam or not 0 < 2 * len(ham) < state.totals.ham:
        return set()
    with ledger.store.reading():
        vectors = {name: entry.vector for name, entry in ledger.entries(ham[: TUNING.sample]).items()}
        held_out, own = HeldOutCounts(ledger, list(vectors.values())), Table()
    for vector in vectors.values():
        own.add_each(vector.ids, _ONE_HAM_LESS)
    scorer, spam = Scorer(state).without_ham([vector.ids for vector in vectors.values()]), set()
    for name, (ids, _) in vectors.items():
        holders, guesses = held_out.counts(ids)
        if scorer.assess(ids, weighted_sum(holders, own.get(ids), 1), guesses).log_odds > 0:
            spam.add(name)
    return spam if 2 * len(spam) > len(ham) else set()

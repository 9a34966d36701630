"""Settings, a store, a model and the history, opened together. It reads messages, and knows one again in any copy."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from spamfilter.counts import BULK, HAM, Basis, CountSource, Label, Totals
from spamfilter.errors import SettingsError, StoreError
from spamfilter.features.extract import Features
from spamfilter.features.together import read_together
from spamfilter.features.vector import READER
from spamfilter.mail.budget import Budget
from spamfilter.mail.identity import identity, text_identity
from spamfilter.mail.message import Message
from spamfilter.models import DEFAULT_MODEL, make_model
from spamfilter.models.layered import Layered
from spamfilter.policy.origin import contact_of
from spamfilter.settings import Settings
from spamfilter.store import open_store
from spamfilter.store.base import SITE, Store
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import RECOGNISABLE, Entry, Identified, Identity

if TYPE_CHECKING:
    from spamfilter.history.history import History

Content = bytes | str  # mail, or plain text


class Reading(NamedTuple):
    """A message that has been read. Whoever needs it twice keeps this, since some mail takes seconds to read."""

    content: Content
    message: Message
    features: Features


class Engine:
    """The filter of the site, or of one user. It belongs to one thread, and sees what others learn at once."""

    def __init__(self, settings: Settings, user: str = SITE, site: Store | None = None) -> None:
        if user and settings.model != DEFAULT_MODEL:
            raise SettingsError("learning by user works with the default model only")
        self.settings, self.user = settings, user
        self.site = site or open_store(settings.db)
        self.location = self.site.location
        self.ledger = self.ledger_of(user)  # where learning goes
        self.count_source: CountSource = Layered(Ledger(self.site), self.ledger) if user else self.ledger
        self.model = make_model(settings.model, self.count_source, settings.alpha)
        self._parent: Engine | None = None

    def for_user(self, user: str) -> "Engine":
        """Return an engine for one user's learning on top of the site's. It shares this one's connections."""
        engine = Engine(self.settings, user, self.site)
        engine._parent = self
        return engine

    def ledger_of(self, user: str) -> Ledger:
        return Ledger(self.site.for_user(user))

    @cached_property
    def history(self) -> "History":
        from spamfilter.history.history import History  # `score` need not wait for this import

        return self._parent.history if self._parent else History(self.settings, self.location)

    def close(self) -> None:
        self.site.close()
        if "history" in vars(self):
            self.history.close()

    def known(self) -> Totals:
        """Return the totals that scoring rests on: with a user, the site's too."""
        return self.count_source.state().totals

    def stale(self) -> int:
        """Count the learned messages whose vectors an older reader made."""
        return sum(messages for reader, messages in self.ledger.state().read_by.items() if reader < READER)

    def is_stale(self, entry: Entry) -> bool:
        return entry.reader < READER

    def read(self, content: Content | Reading, spelled: bool = False, budget: Budget | None = None) -> Reading:
        """Read a message, unless that has been done. If it is `spelled`, its tokens can be shown."""
        if isinstance(content, Reading):
            return content
        message = Message(content, self.settings.default_charset, budget)
        return Reading(content, message, Features(message, spelled))

    def read_all(self, contents: Sequence[Content]) -> Iterator[Reading]:
        """Read several messages, more quickly than one by one."""
        for content, both in zip(contents, read_together(contents, self.settings.default_charset), strict=True):
            yield Reading(content, *both)

    def identify(self, source: Content | Reading) -> Identity:
        """Return a message's names. Mail in another filter's wrapper has those of its original."""
        if isinstance(source, Reading):
            content, message, _ = source
        else:
            content, message = source, Message(source, self.settings.default_charset, whole=False)
        # Old stores hashed the wrapper itself; reuse that digest if it is there.
        if message.was_wrapped and self.ledger.labels([wrapper := digest(content)]):
            return Identity(wrapper, message.alias())
        return Identity(message.identity(), message.alias())

    def learned(self, messages: Sequence[Identified], user: str | None = None) -> list[Entry | None]:
        """Return each message's entry, without its vector, whichever of its copies was taught."""
        if not messages:
            return []
        ledger = self.ledger if user is None else self.ledger_of(user)
        entries = ledger.labels([message.digest for message in messages])
        aliases = [message.alias for message in messages if message.alias and message.digest not in entries]
        digests = {alias: [name] for alias, name in ledger.aliased(aliases).items()}
        with suppress(StoreError):  # learning must not depend on the history
            digests |= self.history.old_links([alias for alias in aliases if alias not in digests])
        if digests:
            entries |= ledger.labels([name for names in digests.values() for name in names])
        return [
            next((entries[name] for name in (message.digest, *digests.get(message.alias, ())) if name in entries), None)
            for message in messages
        ]

    def entry(self, source: Content | Reading, label: Label, basis: Basis = BULK) -> Entry:
        """Make the lesson that gives a message a label."""
        _, message, features = reading = self.read(source)
        name, alias = self.identify(reading)
        sender, subject = features.sender[:RECOGNISABLE], features.subject[:RECOGNISABLE]
        contact = contact_of(features, self.settings.authserv_ids)
        was_held = label == HAM and any(("x-spam-flag", "YES") in part.headers for part in message.parts[:1])
        return Entry(name, label, basis, sender, subject, 0, None, READER, alias, features.vector, contact, was_held)


def digest(content: Content) -> str:
    """Digest a message as it is, wrapped or not."""
    return text_identity(content) if isinstance(content, str) else identity(content)

"""Settings, a store and a model, put together. The commands, the daemon and the public `Filter` all work through it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from spamfilter.counts import BULK, Basis, Knowledge, Label, Totals, halves
from spamfilter.errors import SettingsError
from spamfilter.features.extract import Features, extract
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, READER, Vector
from spamfilter.mail.identity import identity, text_identity
from spamfilter.mail.message import Message
from spamfilter.mail.wrapper import unwrapped
from spamfilter.models import DEFAULT_MODEL, make_model
from spamfilter.models.base import Assessment
from spamfilter.models.decision import Verdict, decide, probability
from spamfilter.models.fieldwise import Fieldwise, ham_needed
from spamfilter.models.layered import Layered
from spamfilter.results import Clue, Explanation, Score, Status
from spamfilter.settings import Settings
from spamfilter.store import open_store
from spamfilter.store.base import SITE, Store
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import Entry

if TYPE_CHECKING:
    from spamfilter.learning.run import Learning
    from spamfilter.learning.upkeep import Upkeep

Content = bytes | str  # mail, or plain text
ENOUGH = 200  # messages of each class
_RECOGNISABLE = 80  # characters of sender and subject that the ledger keeps


class Engine:
    """It belongs to one thread. It sees what others learn as soon as they commit."""

    def __init__(self, settings: Settings, user: str = SITE, site: Store | None = None) -> None:
        if user and settings.model != DEFAULT_MODEL:
            raise SettingsError("learning by user works with the default model only")
        self.settings = settings
        self.site = site or open_store(settings.db)
        self.location = self.site.location
        self.ledger = Ledger(self.site.for_user(user))  # the shelf that learning goes to
        self.knowledge: Knowledge = Layered(Ledger(self.site), self.ledger) if user else self.ledger
        self.model = make_model(settings.model, self.knowledge, settings.alpha)

    def for_user(self, user: str) -> "Engine":
        """Return an engine for one user's learning on top of the site's. It shares this one's connection."""
        return Engine(self.settings, user, self.site)

    def close(self) -> None:
        self.site.close()

    def preload(self) -> None:
        """Read the site's counts ahead of the messages that will need them."""
        self.site.preload()

    def features(self, content: Content, spelled: bool = False) -> Features:
        return extract(content, self.settings.default_charset, spelled)

    def score(self, content: Content) -> Score:
        features = self.features(content)
        return self._score(features, self.model.assess(features.vector))

    def score_batch(self, contents: Iterable[Content]) -> list[Score]:
        """Score messages that are at hand, under one lock on the store."""
        batch = [self.features(content) for content in contents]
        with self.site.reading():
            assessments = self.model.assess_all([features.vector for features in batch])
        return list(map(self._score, batch, assessments))

    def known(self) -> Totals:
        """Return the totals that scoring rests on: with a user, the site's too."""
        return self.knowledge.state().totals

    def labels(self, digests: Sequence[str]) -> dict[str, Entry]:
        """Return the entries, without vectors, of those messages that this shelf has learned."""
        return self.ledger.labels(digests)

    def digest(self, content: Content) -> str:
        """Return the name that the ledger knows a message by. Mail in another filter's wrapper has its original's."""
        name = digest(content)
        original = b"" if isinstance(content, str) else unwrapped(content)
        # Reader 1 learned a wrapper under a name of its own, which it keeps.
        return identity(original) if original and not self.labels([name]) else name

    def is_stale(self, entry: Entry) -> bool:
        return entry.reader < READER

    def status(self) -> Status:
        state = self.ledger.state()
        return Status(
            location=self.location,
            ham=state.totals.ham,
            spam=state.totals.spam,
            unlabelled=state.totals.unlabelled,
            features=state.totals.features,
            advice=self.advice(),
            doubted=len(state.fit.doubted),
            stale=sum(messages for reader, messages in state.read_by.items() if reader < READER),
        )

    def advice(self) -> str:
        """Say what the filter lacks and what to do about it, or nothing if it has enough."""
        stores = {store.user: store for store in (self.site, self.ledger.store)}.values()
        totals = [Ledger(store).state().totals for store in stores]
        classes = ("ham", sum(each.ham for each in totals)), ("spam", sum(each.spam for each in totals))
        if missing := [label for label, learned in classes if not learned]:
            commands = " and ".join(f"`spamfilter learn --{label} MAILBOX`" for label in missing)
            lack = f"no {' or '.join(missing)} has been learned in {self.location}"
            return f"{lack}, so every verdict is unsure; run {commands}"
        if thin := [f"{learned} {label}" for label, learned in classes if learned < ENOUGH]:
            return f"with only {' and '.join(thin)} learned the filter is cautious; teach it {ENOUGH} or more of each"
        cost_ratio, ham = self.settings.cost_ratio, classes[0][1]
        if isinstance(self.model, Fieldwise) and ham < (needed := ham_needed(cost_ratio)):
            return f"a cost ratio of {cost_ratio:g} needs {needed:,} ham learned; with {ham:,}, little is called spam"
        return ""

    def verdict(self, assessment: Assessment) -> Verdict:
        if not assessment.totals.ready:
            return "unsure"
        return decide(assessment.log_odds, self.settings.cost_ratio, self.settings.unsure_above)

    def explain(self, content: Content, most: int = 15) -> Explanation:
        features = self.features(content, spelled=True)
        ids = features.vector.ids
        with self.site.reading():
            assessment = self.model.assess(features.vector)
            ratios = (self.model if isinstance(self.model, Fieldwise) else Fieldwise(self.knowledge)).ratios(ids)
        known = [(key, halves(held), ratio) for key, (held, ratio) in zip(ids, ratios, strict=True) if held]
        clues = [
            Clue(
                field=FIELD_NAMES[key & FIELD_MASK], token=features.spellings[key], ham=ham, spam=spam, log_ratio=ratio
            )
            for key, (ham, spam), ratio in sorted(known, key=lambda clue: -abs(clue[2]))[:most]
        ]
        return Explanation(score=self._score(features, assessment), shares=assessment.shares, clues=clues)

    def entry(self, content: Content, label: Label, basis: Basis = BULK) -> Entry:
        """Make a message's ledger entry, for `Learning.teach`."""
        message = Message(content, self.settings.default_charset)
        features = Features(message)
        sender, subject = features.sender[:_RECOGNISABLE], features.subject[:_RECOGNISABLE]
        name = self.digest(content) if message.was_wrapped else message.identity()
        return Entry(name, label, basis, sender, subject, reader=READER, vector=features.vector)

    def learning(self, description: str, refit_after: bool = True) -> "Learning":
        """Begin a run of learning, which `log` shows under the description."""
        from spamfilter.learning.run import Learning

        judge = Fieldwise(self.knowledge)

        def calls_spam(vector: Vector) -> bool:
            return self.verdict(judge.assess(vector)) == "spam"

        return Learning(
            self.ledger, description, self.settings.keep, calls_spam if self.known().ready else None, refit_after
        )

    @cached_property
    def upkeep(self) -> "Upkeep":
        """The log, undoing, checking, pruning and backups. Scoring need not wait for them to be imported."""
        from spamfilter.learning.upkeep import Upkeep

        return Upkeep(self.ledger)

    def _score(self, features: Features, assessment: Assessment) -> Score:
        log_odds, verdict = assessment.log_odds, self.verdict(assessment)
        return Score(
            verdict="unsure" if verdict == "ham" and features.truncated else verdict,  # what was not read may be spam
            probability=probability(log_odds),
            log_odds=log_odds,
            message_id=features.message_id,
            sender=features.sender,
            subject=features.subject,
            truncated=features.truncated,
        )


def digest(content: Content) -> str:
    """Digest a message as it is, wrapped or not."""
    return text_identity(content) if isinstance(content, str) else identity(content)

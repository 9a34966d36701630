"""Settings, a store and a model, put together. The commands, the daemon and the public `Filter` all work through it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from spamfilter import language_notes
from spamfilter._primitives.ints import Ints
from spamfilter.counts import BULK, ENOUGH, Basis, CountSource, Label, Totals, halves
from spamfilter.errors import SettingsError, StoreError, describe
from spamfilter.features.extract import Features, extract
from spamfilter.features.vector import FIELD_MASK, FIELD_NAMES, READER, Vector
from spamfilter.mail.budget import Budget
from spamfilter.mail.identity import identity, text_identity
from spamfilter.mail.message import Message
from spamfilter.mail.wrapper import unwrapped
from spamfilter.models import DEFAULT_MODEL, make_model
from spamfilter.models.base import Assessment
from spamfilter.models.costs import Verdict, decide, probability
from spamfilter.models.fieldwise import Fieldwise
from spamfilter.models.layered import Layered
from spamfilter.models.scorer import ham_needed
from spamfilter.policy.origin import contact_of
from spamfilter.policy.standing import Standing, overrule, standings
from spamfilter.reasons import Reasons, explanation
from spamfilter.results import Explanation, Score, Status
from spamfilter.settings import Settings
from spamfilter.store import open_store
from spamfilter.store.base import SITE, Store
from spamfilter.store.ledger import Ledger
from spamfilter.store.records import RECOGNISABLE, Entry

if TYPE_CHECKING:
    from spamfilter.history.history import History
    from spamfilter.history.rows import Judgement, Row
    from spamfilter.learning.run import Learning
    from spamfilter.learning.upkeep import Upkeep

Content = bytes | str  # mail, or plain text


class Reading(NamedTuple):
    """A message that has been read. Whoever needs it twice keeps this, since some mail takes seconds to read."""

    content: Content
    message: Message
    features: Features


class Engine:
    """It belongs to one thread. It sees what others learn as soon as they commit."""

    def __init__(self, settings: Settings, user: str = SITE, site: Store | None = None) -> None:
        if user and settings.model != DEFAULT_MODEL:
            raise SettingsError("learning by user works with the default model only")
        self.settings = settings
        self.site = site or open_store(settings.db)
        self.location = self.site.location
        self.ledger = Ledger(self.site.for_user(user))  # the namespace that learning goes to
        self.count_source: CountSource = Layered(Ledger(self.site), self.ledger) if user else self.ledger
        self.model = make_model(settings.model, self.count_source, settings.alpha)

    def for_user(self, user: str) -> "Engine":
        """Return an engine for one user's learning on top of the site's. It shares this one's connection."""
        return Engine(self.settings, user, self.site)

    def close(self) -> None:
        self.site.close()
        if "history" in vars(self):
            self.history.close()

    def preload(self) -> None:
        """Read the site's counts ahead of the messages that will need them."""
        self.site.preload()

    def features(self, content: Content, spelled: bool = False) -> Features:
        return extract(content, self.settings.default_charset, spelled)

    def read(self, content: Content | Reading) -> Reading:
        if isinstance(content, Reading):
            return content
        message = Message(content, self.settings.default_charset)
        return Reading(content, message, Features(message))

    def alias(self, content: Content) -> str:
        return Message(content, self.settings.default_charset, whole=False).alias()

    def score(self, content: Content | Reading) -> Score:
        features = self.read(content).features
        with self.site.reading():
            return self._scores([features], [self.model.assess(features.vector)])[0]

    def score_batch(self, contents: Iterable[Content]) -> list[Score]:
        """Score messages that are at hand, under one lock on the store."""
        batch = [self.features(content) for content in contents]
        with self.site.reading():
            return self._scores(batch, self.model.assess_all([features.vector for features in batch]))

    def judge(
        self, raw: bytes, route: str, users: Sequence[str] = (), budget: Budget | None = None
    ) -> "tuple[Score, list[Judgement]]":
        """Score mail that is being delivered. Also return a record for each user, if a history is kept.

        The users' rules and correspondents apply, whether or not the engine has their learning.
        """
        message = Message(raw, self.settings.default_charset, budget)
        if not self.settings.keeps_history:
            features = Features(message)
            return self._mildest(features, self.model.assess(features.vector), users), []
        from spamfilter.history.rows import CLUES, record_of

        features, own_user = Features(message, spelled=True), self.ledger.store.user
        score, reasons = self._reasons(features, CLUES, users)
        name, contact = self._digest_of(message, raw), contact_of(features, self.settings.authserv_ids)
        row, detail = record_of(features, name, message.alias(), contact, score, reasons, route)
        return score, [(row._replace(user=user, own_learning=bool(own_user)), detail) for user in users or [own_user]]

    def record(self, records: "Sequence[Judgement]", warn: Callable[[str], object]) -> None:
        """Put verdicts in the history, with hardly any wait. A failure only warns."""
        if not records:
            return
        from spamfilter.history.history import HASTY, History

        try:
            with closing(History(self.settings, self.site, HASTY)) as history:
                history.add(records)
        except Exception as error:
            warn(f"the history cannot be written, but mail is still filtered: {describe(error)}")

    def known(self) -> Totals:
        """Return the totals that scoring rests on: with a user, the site's too."""
        return self.count_source.state().totals

    def labels(self, digests: Sequence[str]) -> dict[str, Entry]:
        """Return the entries, without vectors, of those messages that this namespace has learned."""
        return self.ledger.labels(digests)

    def digest(self, content: Content) -> str:
        """Return the name that the ledger knows a message by. Mail in another filter's wrapper has its original's."""
        name = digest(content)
        original = b"" if isinstance(content, str) else unwrapped(content)
        # Reader 1 learned a wrapper under a name of its own, which it keeps.
        return identity(original) if original and not self.labels([name]) else name

    def learned_as(self, content: Content) -> str:
        """Return the digest to forget: its own, or that of a copy that was taught from the history."""
        name = self.digest(content)
        if self.labels([name]):
            return name
        with suppress(StoreError), closing(self.history) as history:
            return history.taught_by_id(self.alias(content)) or name
        return name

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
            way_in = ", or with no junk saved, `spamfilter review INBOX` to find some" * (missing == ["spam"])
            return f"{lack}, so every verdict is unsure; run {commands}{way_in}"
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
        return explanation(*self._reasons(features, most), self._language_note(features.vector, self.ledger.store.user))

    def explain_row(self, row: "Row", most: int) -> Explanation:
        """Return the reasons as they were at the time, and what has by now been learned in the message's language."""
        detail = self.history.detail(row)
        note = self._language_note(detail.vector, row.user if row.own_learning else SITE)
        return explanation(row.score, detail.reasons._replace(clues=detail.reasons.clues[:most]), note)

    def entry(self, source: Content | Reading, label: Label, basis: Basis = BULK) -> Entry:
        """Make a message's ledger entry, for `Learning.teach`."""
        content, message, features = self.read(source)
        sender, subject = features.sender[:RECOGNISABLE], features.subject[:RECOGNISABLE]
        name, contact = self._digest_of(message, content), contact_of(features, self.settings.authserv_ids)
        return Entry(name, label, basis, sender, subject, 0, None, READER, features.vector, contact, message.alias())

    def learning(self, description: str, refit_after: bool = True) -> "Learning":
        """Begin a run of learning, which `log` shows under the description."""
        from spamfilter.learning.run import Learning
        from spamfilter.learning.twins import merge_twins

        judge = Fieldwise(self.count_source)

        def calls_spam(vector: Vector) -> bool:
            return self.verdict(judge.assess(vector)) == "spam"

        opinion, reconcile = calls_spam if self.known().ready else None, partial(merge_twins, self.history, self.ledger)
        return Learning(self.ledger, description, self.settings.keep, opinion, refit_after, reconcile)

    @cached_property
    def history(self) -> "History":
        from spamfilter.history.history import History

        return History(self.settings, self.site)

    @cached_property
    def upkeep(self) -> "Upkeep":
        """The log, undoing, checking, pruning and backups. Scoring need not wait for them to be imported."""
        from spamfilter.learning.upkeep import Upkeep

        return Upkeep(self.ledger)

    def _language_note(self, vector: Vector, user: str) -> str:
        if not isinstance(self.model, Fieldwise):  # the others know no languages
            return ""
        return language_notes.note(self.for_user(user).count_source.state(), vector.ids)

    def _digest_of(self, message: Message, content: Content) -> str:
        return self.digest(content) if message.was_wrapped else message.identity()

    def _reasons(self, features: Features, most: int, users: Sequence[str] = ()) -> tuple[Score, Reasons]:
        """The default model names the strongest tokens, whichever model scores."""
        ids, weigher = (
            features.vector.ids,
            self.model if isinstance(self.model, Fieldwise) else Fieldwise(self.count_source),
        )
        with self.site.reading():
            assessment, holders, ratios = weigher.explain(features.vector, most)
            assessment = assessment if weigher is self.model else self.model.assess(features.vector)
            score = self._mildest(features, assessment, users)
        tokens = features.spell(Ints("Q", [ids[at] for at, _ in ratios]))
        clues = [(FIELD_NAMES[ids[at] & FIELD_MASK], tokens[ids[at]], *halves(holders[at]), r) for at, r in ratios]
        from_sender = holders[ids.index(features.address_id)] if features.address_id in ids else 0
        return score, Reasons(assessment.shares, clues, halves(from_sender))

    def _mildest(self, features: Features, assessment: Assessment, users: Sequence[str]) -> Score:
        """All recipients get the same headers, and none of them may lose a real mail."""
        scores = [self._scores([features], [assessment], user)[0] for user in users or [self.ledger.store.user]]
        return min(scores, key=lambda score: ("ham", "unsure", "spam").index(score.verdict))

    def _scores(self, batch: list[Features], assessments: list[Assessment], user: str | None = None) -> list[Score]:
        """Every verdict passes through here, and so through the policy."""
        user = self.ledger.store.user if user is None else user
        namespaces = [Ledger(self.site.for_user(name)) for name in dict.fromkeys([user, SITE])]
        verdicts = list(map(self.verdict, assessments))
        judged = [(each, said == "spam") for each, said in zip(batch, verdicts, strict=True)]
        known = standings(namespaces, judged, self.settings.authserv_ids)
        return list(map(_score, batch, assessments, verdicts, known))


def _score(features: Features, assessment: Assessment, verdict: Verdict, standing: Standing) -> Score:
    if verdict == "ham" and features.truncated:  # what was not read may be spam
        verdict = "unsure"
    log_odds, (verdict, rule) = assessment.log_odds, overrule(verdict, standing)
    return Score(
        verdict=verdict,
        probability=probability(log_odds),
        log_odds=log_odds,
        message_id=features.message_id,
        sender=features.sender,
        subject=features.subject,
        truncated=features.truncated,
        rule=rule,
    )


def digest(content: Content) -> str:
    """Digest a message as it is, wrapped or not."""
    return text_identity(content) if isinstance(content, str) else identity(content)

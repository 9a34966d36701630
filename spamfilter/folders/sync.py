"""One pass over an account: read what is new, apply the rules, learn, and file.

The order of writes makes a pass safe to kill. Labels are committed before the records that say they were taught, and
teaching twice counts once. A record of filing is committed before the move that it announces.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from spamfilter.counts import DELIBERATE, HAM, INFERRED, UNLABELLED
from spamfilter.engine import Engine
from spamfilter.folders import marks, rules, tags
from spamfilter.folders.account import Account, Fetched, Folder
from spamfilter.folders.memory import KnownFolder, Memory, Trace, sole_sync
from spamfilter.folders.roles import Choices, Role
from spamfilter.folders.rules import DAY, Place, Record, Sighting, Teaching
from spamfilter.folders.sent import read_sent_mail
from spamfilter.folders.survey import Survey, check_folders, survey
from spamfilter.history import rows
from spamfilter.learning.lessons import effect

MISSING_FOR = DAY  # until then, a folder that has vanished is taken to hold what it did
GONE_FOR = 90 * DAY  # until then, a message that has vanished may come back from Trash
_LOT_MESSAGES = 2000  # between checkpoints
_LOT_BYTES = 64 << 20
_MOST_REREAD = 200  # stale messages in one pass


class Event(NamedTuple):
    action: str  # ham, spam or file
    inferred: bool  # from where the message lies, as against a move
    folder: str
    sender: str
    subject: str


class Job(NamedTuple):
    engine: Engine
    account: Account
    choices: Choices
    move: bool = False
    dry_run: bool = False
    afresh: bool = False
    tell: Callable[[Event], object] = lambda _: None
    advance: Callable[[int], object] = lambda _: None  # told how many messages were read
    warn: Callable[[str], object] = lambda _: None


@dataclass
class Report:
    found: Survey
    first: bool = False  # some folder was taken in as it stood
    fetched: int = 0  # copies that were not known
    done: Counter[str] = field(default_factory=Counter)  # by action
    run: str = ""  # the id of its run of learning, if it learned anything
    sent: int = 0  # messages whose recipients were noted
    waiting: int = 0  # read, and within the grace period
    due: float = math.inf  # when the first of those is through it


def sync(job: Job, clock: Callable[[], float], last: Report | None = None) -> Report:
    """Make one pass. Given the report of the last, return that if nothing has changed or fallen due since."""
    with nullcontext() if job.dry_run else sole_sync(job.engine.ledger, job.account.location):
        found, now = survey(job.account, job.choices), int(clock())
        if last and last.found == found and now < last.due:
            return last
        return _Pass(job, found, now).run()


class _Pass:
    def __init__(self, job: Job, found: Survey, now: int) -> None:
        self._job, self._found, self._now = job, found, now
        self._engine, self._account = job.engine, job.account
        self._grace = job.engine.settings.grace_days * DAY
        self._memory = Memory(job.engine.ledger, job.account.location)
        self._learning = job.engine.learning(f"sync {job.account.location}")
        self._lot: dict[str, bytes] = {}  # the mail read since the last checkpoint
        self._verdicts: list[rows.Record] = []  # that have yet to go into the history
        self._report = Report(found)

    def run(self) -> Report:
        check_folders(self._found, self._account.location, self._job.choices, list(self._memory.folders))
        self._place_known(recast=self._note_folders())
        with nullcontext() if self._job.dry_run else self._learning:
            self._read_unknown()
            self._decide(self._memory.traces)
            self._close_books()
            self._save()
            if not self._job.dry_run and self._engine.status().stale:
                self._reread_some()
        self._report.run = run.id if (run := self._learning.run) else ""
        for listing in () if self._job.dry_run else self._found.sent:
            self._report.sent += read_sent_mail(self._engine, self._account, listing, self._now)
        if self._job.move and (junk := self._found.first(Role.JUNK)):
            self._file(junk)
        return self._report

    def _note_folders(self) -> set[str]:
        """Bring the folders up to date, and name those whose mail is to be taken as it stands once more."""
        known, recast = self._memory.folders, set()
        # Mail in a folder that appears later is new mail, and gets its grace period.
        established = any(folder.surveyed for folder in known.values())
        ignored = {folder.name for folder, role in self._found.roles.items() if role == Role.IGNORED}
        for name, folder in list(known.items()):
            known[name] = folder._replace(missing_since=folder.missing_since or self._now)
            expired = name not in self._found.listings and self._now - known[name].missing_since > MISSING_FOR
            if expired or name in ignored:
                del known[name]
        for name, listing in self._found.listings.items():
            before = known.get(name, KnownFolder(listing.role, established))
            if self._job.afresh or before.role != listing.role:
                recast.add(name)
            known[name] = KnownFolder(listing.role, before.surveyed and name not in recast)
            self._report.first |= not known[name].surveyed
        return recast

    def _place_known(self, recast: set[str]) -> None:
        """Drop the copies that have left their places."""
        listings, known = self._found.listings, self._memory.folders
        for name, trace in self._memory.traces.items():
            places = tuple(
                (folder, key)
                for folder, key in trace.places
                if (key in listings[folder].read if folder in listings else folder in known)
            )
            if places != trace.places:
                self._memory.update(name, places=places)
            if any(folder in recast for folder, _ in places):
                self._memory.update(name, record=Record(filed=trace.record.filed, filing=trace.record.filing))

    def _read_unknown(self) -> None:
        known = {place for trace in self._memory.traces.values() for place in trace.places}
        # A filter that has yet to learn spam has flagged none: the flags on that backlog are another's.
        has_judged = not self._report.first or self._engine.known().spam > 0
        size = 0
        for name, listing in self._found.listings.items():
            for copy in self._account.fetch(listing.folder, [key for key in listing.read if (name, key) not in known]):
                self._take_in(name, copy, has_judged)
                size += len(copy.raw)
                if len(self._lot) >= _LOT_MESSAGES or size >= _LOT_BYTES:
                    self._checkpoint()
                    size = 0

    def _take_in(self, folder: str, copy: Fetched, has_judged: bool) -> None:
        name = self._engine.digest(copy.raw)
        trace = self._memory.traces.get(name) or self._first_trace(folder, copy, has_judged)
        self._memory.put(name, trace._replace(places=(*trace.places, (folder, copy.key)), gone_since=0))
        self._lot[name] = copy.raw
        self._report.fetched += 1
        self._job.advance(1)

    def _first_trace(self, folder: str, copy: Fetched, has_judged: bool) -> Trace:
        flagged, arrived = marks.is_flagged(copy.raw, has_judged), copy.arrived
        may_be_filed = self._found.listings[folder].role == Role.INBOX and self._now - arrived < rules.NEW_FOR
        arrived = marks.arrival(copy.raw, arrived) if may_be_filed else arrived
        is_forged = flagged and may_be_filed and marks.is_forged(copy.raw, self._engine)
        return Trace(rules.first_record(flagged, arrived, self._now, is_forged), arrived=arrived)

    def _checkpoint(self) -> None:
        """Junk is read first, so new ham can be settled while it is at hand. The rest must wait for every copy."""
        homes = Role.INBOX, Role.ARCHIVE, Role.ALL
        new = {name: trace for name in self._lot if not (trace := self._memory.traces[name]).record.side}
        self._decide({name: trace for name, trace in new.items() if self._sightings(trace)[0].role in homes})
        self._save()
        self._lot.clear()

    def _sightings(self, trace: Trace) -> list[Sighting]:
        sightings = []
        for place in trace.places:
            folder, listing = self._memory.folders[place[0]], self._found.listings.get(place[0])
            sightings.append(
                Sighting(place, folder.role, bool(listing and listing.read[place[1]]), not folder.surveyed)
            )
        return sightings

    def _tag(self, trace: Trace) -> str:
        listings = self._found.listings
        return tags.tag_of(listings[folder].tags.get(key, "") for folder, key in trace.places if folder in listings)

    def _decide(self, traces: Mapping[str, Trace]) -> None:
        lessons: dict[str, tuple[Record, Teaching]] = {}
        for name, trace in traces.items():
            if trace.places and not self._source(name):
                continue  # its folder is missing
            sightings = self._sightings(trace)
            tagging = tags.follow(trace.tagging, self._tag(trace), sightings, trace.record.side)
            if tagging != trace.tagging:
                self._memory.update(name, tagging=tagging)
            record, lesson = rules.decide(trace.record, tags.as_tagged(sightings, tagging), self._now, self._grace)
            if lesson:
                lessons[name] = record, lesson
            elif record != trace.record:
                self._memory.update(name, record=record)
        self._teach(lessons)

    def _teach(self, lessons: dict[str, tuple[Record, Teaching]]) -> None:
        """A record changes only with its lesson, so one that cannot be given now comes up again."""
        learned = self._engine.labels(list(lessons))
        for name, (record, lesson) in list(lessons.items()):
            if effect(learned.get(name), *lesson) == "known":
                self._memory.update(name, record=record)
                del lessons[name]
        for name, place, raw in self._messages(lessons):
            record, lesson = lessons[name]
            if raw.strip() and not (lesson == (HAM, INFERRED) and self._may_be_discarded(name, raw)):
                entry = self._engine.entry(raw, *lesson)
                inferred = lesson.basis == INFERRED
                self._tell(Event(lesson.label, inferred, self._folder(place).title, entry.sender, entry.subject))
                if not self._job.dry_run:
                    self._learning.teach(entry, was_held=lesson == (HAM, DELIBERATE))
            self._memory.update(name, record=record)

    def _may_be_discarded(self, name: str, raw: bytes) -> bool:
        """On Gmail, deleting from the inbox often only archives. Such mail is ham only if the model agrees."""
        sightings = self._sightings(self._memory.traces[name])
        if any(sighting.role != Role.ALL or sighting.backlog for sighting in sightings):
            return False
        return self._engine.known().ready and self._engine.score(raw).log_odds > 0

    def _close_books(self) -> None:
        memory = self._memory
        for name, trace in list(memory.traces.items()):
            if not trace.places and not trace.gone_since:
                memory.update(name, gone_since=self._now)
            elif not trace.places and self._now - trace.gone_since > GONE_FOR:
                memory.drop(name)
        waiting = {name: trace.record for name, trace in memory.traces.items() if trace.record.read_since}
        # What the user labels meanwhile needs no lesson, and must not get one after a later `forget`.
        for name, entry in self._engine.labels(list(waiting)).items():
            if entry.label != UNLABELLED and entry.basis != INFERRED:
                memory.update(name, record=waiting.pop(name)._replace(taught=True, read_since=0))
        self._report.waiting = len(waiting)
        self._report.due = min((record.read_since + self._grace for record in waiting.values()), default=math.inf)
        for name in self._found.listings:
            memory.folders[name] = memory.folders[name]._replace(surveyed=True)

    def _reread_some(self) -> None:
        """Fetch a few of the messages that an older reader read, and replace their vectors."""
        present = [name for name in self._memory.traces if self._source(name)]
        entries = (
            self._engine.labels(present[at : at + _LOT_MESSAGES]) for at in range(0, len(present), _LOT_MESSAGES)
        )
        stale = (name for lot in entries for name, entry in lot.items() if self._engine.is_stale(entry))
        messages = self._messages(list(islice(stale, _MOST_REREAD)))
        self._learning.reread([self._engine.entry(raw, UNLABELLED) for _, _, raw in messages])
        if self._learning.outcome.reread >= _MOST_REREAD:
            self._report.due = self._now  # so that a watcher goes on at its next look

    def _file(self, junk: Folder) -> None:
        if not self._job.dry_run:
            self._finish_moves()
        spam = dict(self._judge()) if self._engine.known().ready else {}
        self._save()
        self._record()
        for name, (source, event) in spam.items():
            if self._job.dry_run or self._account.move(self._folder(source), source[1], junk):
                self._tell(event)
                self._memory.update(name, record=self._memory.traces[name].record._replace(filing=None))
            else:
                self._memory.update(name, record=Record(fresh=True))
        self._save()

    def _finish_moves(self) -> None:
        """This deletes mail, so the copy must be in Junk now: a record of filing may outlast it."""
        listings = self._found.listings
        for trace in self._memory.traces.values():
            if (source := trace.record.filing) and source[0] in listings:
                roles = (listings[folder].role for folder, _ in trace.places if folder in listings)
                if Role.JUNK in roles:
                    self._account.finish_move(self._folder(source), source[1])

    def _judge(self) -> Iterator[tuple[str, tuple[Place, Event]]]:
        """Score fresh mail, and note the filing of what is spam."""
        traces = self._memory.traces
        fresh = [name for name, trace in traces.items() if trace.record.fresh]
        ham = {name for name, entry in self._engine.labels(fresh).items() if entry.label == HAM}
        ham |= {name for name in fresh if traces[name].tagging.tag == tags.NOT_JUNK}
        spared = {name for name in fresh if name in ham or self._now - traces[name].arrived >= rules.NEW_FOR}
        for name in spared:
            self._memory.update(name, record=traces[name].record._replace(fresh=False))
        for name, source, raw in self._messages(name for name in fresh if name not in spared):
            (score, verdicts), record = self._engine.judge(raw, "sync"), traces[name].record._replace(fresh=False)
            self._verdicts += verdicts
            if len(self._verdicts) >= _LOT_MESSAGES:
                self._record()
            if score.verdict == "spam" and self._found.listings[source[0]].role == Role.INBOX:
                record = rules.filing(self._sightings(traces[name]), source)
                yield name, (source, Event("file", False, self._folder(source).title, score.sender, score.subject))
            self._memory.update(name, record=record)

    def _record(self) -> None:
        if not self._job.dry_run:
            self._engine.record(self._verdicts, self._job.warn)
        self._verdicts.clear()

    def _messages(self, names: Iterable[str]) -> Iterator[tuple[str, Place, bytes]]:
        """Yield messages from the lot, or read them again. One that has just gone is left for the next pass."""
        wanted: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for name in names:
            if (source := self._source(name)) and name in self._lot:
                yield name, source, self._lot[name]
            elif source:
                wanted[source[0]][source[1]] = name
        for folder, by_key in wanted.items():
            for copy in self._account.fetch(self._found.listings[folder].folder, list(by_key)):
                yield by_key[copy.key], (folder, copy.key), copy.raw

    def _source(self, name: str) -> Place | None:
        """Pick the copy to read or to move: a real one before its image in All Mail."""
        listings = self._found.listings
        present = (place for place in self._memory.traces[name].places if place[0] in listings)
        return min(present, key=lambda place: listings[place[0]].role == Role.ALL, default=None)

    def _folder(self, place: Place) -> Folder:
        return self._found.listings[place[0]].folder

    def _tell(self, event: Event) -> None:
        self._report.done[event.action] += 1
        self._job.tell(event)

    def _save(self) -> None:
        if not self._job.dry_run:
            self._learning.flush()
            self._memory.save()

"""One pass over an account: read what is new, apply the rules, learn, and file.

The order of writes makes a pass safe to kill. Labels are committed before the notes that say they were taught, and
teaching twice counts once.
"""

import math
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from itertools import islice

from spamfilter._primitives.parallel import ordered_map
from spamfilter.accounts import marks, tags
from spamfilter.accounts.account import Account, Fetched, Folder, split_name
from spamfilter.accounts.copies import Copies
from spamfilter.accounts.downloads import Download, Downloads, noting_refusal
from spamfilter.accounts.filing import Filing
from spamfilter.accounts.holding import Holding, held_in
from spamfilter.accounts.job import Event, Job, Report
from spamfilter.accounts.placement import (
    DAY,
    HOMES,
    NEW_FOR,
    SET_APART,
    Decision,
    Place,
    Placement,
    Teaching,
    decide,
    first_placement,
    left_where_it_is,
    settled,
)
from spamfilter.accounts.renames import Renames
from spamfilter.accounts.roles import Choices, Role, is_called
from spamfilter.accounts.second_look import last_change
from spamfilter.accounts.sent import read_sent_mail
from spamfilter.accounts.state import KnownFolder, SyncState, TrackedMessage, load_identities, sole_sync
from spamfilter.accounts.survey import Survey, check_folders, lacking_folder, survey, unknown_names
from spamfilter.counts import DELIBERATE, HAM, INFERRED, SPAM, UNLABELLED
from spamfilter.engine import Engine
from spamfilter.learning.lessons import effect
from spamfilter.learning.run import Learning
from spamfilter.store.records import Entry

MISSING_FOR = DAY  # until then, a folder that has vanished is taken to hold what it did
GONE_FOR = 90 * DAY  # until then, a message that has vanished may come back from Trash
BATCH_MESSAGES = 2000  # between checkpoints
_BATCH_BYTES = 64 << 20
MOST_REREAD = 200  # stale messages in one pass

Lessons = dict[str, tuple[Placement, Teaching]]  # by digest, each with the placement to keep once it is taught


def sync(job: Job, clock: Callable[[], float], last: Report | None = None) -> Report:
    """Make one pass. Given the report of the last, return that if nothing has changed or fallen due since."""
    with nullcontext() if job.dry_run else sole_sync(job.engine.location, job.account.location):
        inherited = load_identities(job.engine, job.account.location).inherited
        found, now = survey(job.account, job.choices, inherited), int(clock())
        if last and last.found == found and now < last.due and last.change == last_change(job.engine):
            return last
        return _Pass(job, found, now).run()


def look_at(engine: Engine, account: Account, choices: Choices) -> Survey:
    """List an account's folders with the roles that a pass would give them, and refuse what a pass would."""
    identities = load_identities(engine, account.location)
    found = survey(account, choices, identities.inherited)
    check_folders(found, account.location, choices, [*identities.present, *identities.former_names])
    return found


class _Pass:
    def __init__(self, job: Job, found: Survey, now: int) -> None:
        self._job, self._now, self._engine, self._account = job, now, job.engine, job.account
        self._grace = job.engine.settings.grace_days * DAY
        self._state = state = SyncState(job.engine, job.account.location)
        command = shlex.join(["spamfilter", "sync", *(job.arguments or [job.account.location])])
        state.drags = state.drags._replace(command=command)
        self._learning = Learning(job.engine, f"sync {job.account.location}", job.refits)
        self._renames = Renames(job, found, state, now)
        self._had_trash, renamed = self._renames.has_trash(), self._renames.follow()
        self._found = self._renames.found
        self._report = Report(self._found, renamed=renamed)
        self._copies = Copies(job.account, self._found, state)
        self._held = Holding(job.engine, state, self._copies, now)
        self._moved: set[str] = set()  # the messages that have a copy in a new place
        self._uncertain: set[str] = set()  # those that a filter may have just tagged as junk
        # A mail program's filter marks good mail too.
        self._has_filter = any(tags.NOT_JUNK in listing.tags.values() for listing in self._found.listings.values())

    def run(self) -> Report:
        remembered = [*self._state.folders, *self._state.identities.former_names]
        check_folders(self._found, self._account.location, self._job.choices, remembered)
        for name in unknown_names(self._found, self._job.choices.get(Role.ARCHIVE, ()), remembered):
            self._job.warn(f"there is no archive named {name}; if it is gone, `spamfilter setup` stops looking for it")
        unsure = self._unsure_folders()
        self._place_known(recast=self._note_folders())
        if unsure - self._unsure_folders():
            self._release_unsure()
        with nullcontext() if self._job.dry_run else self._learning:
            self._read_unknown()
            self._teach(self._without_slips(self._decide(self._state.messages)))
            self._finish()
            self._save()
            if not self._job.dry_run and self._engine.stale():
                self._reread_some()
        self._report.run = run.id if (run := self._learning.run) else ""
        for listing in () if self._job.dry_run else self._found.sent:
            with noting_refusal(self._report):
                self._report.sent += read_sent_mail(self._engine, self._account, listing, self._now)
        if self._job.move:
            self._report.unfiled = lacking_folder(self._found, self._job.choices)
        if self._job.move and self._found.first(Role.JUNK):
            for event in Filing(self._job, self._found, self._state, self._copies, self._now).run(self._held):
                self._tell(event)
        self._report.change = last_change(self._engine)
        return self._report

    def _note_folders(self) -> set[str]:
        """Update the known folders. Return those whose mail is to be treated as on a first run."""
        known, recast = self._state.folders, set()
        # Mail in a folder that appears later is new mail, and gets its grace period.
        established = any(folder.surveyed for folder in known.values())
        ignored = {folder.name for folder, role in self._found.roles.items() if role == Role.IGNORED}
        for name, folder in list(known.items()):
            known[name] = folder._replace(missing_since=folder.missing_since or self._now)
            expired = name not in self._found.listings and self._now - known[name].missing_since > MISSING_FOR
            is_given_up = name not in self._found.listings and folder.role == Role.UNSURE and not self._is_chosen(name)
            if expired or is_given_up or name in ignored:
                del known[name]
        for name, listing in self._found.listings.items():
            before = known.get(name, KnownFolder(listing.role, established))
            if self._job.afresh or before.role != listing.role:
                recast.add(name)
            known[name] = KnownFolder(listing.role, before.surveyed and name not in recast, floor=before.floor)
            self._report.first |= not known[name].surveyed
        return recast

    def _place_known(self, recast: set[str]) -> None:
        """Forget the copies that are no longer where they were, and start afresh with those in `recast` folders."""
        listings, known = self._found.listings, self._state.folders
        has_new_trash = self._renames.has_trash() and not self._had_trash
        for name, tracked in self._state.messages.items():
            places = tuple(
                (folder, key)
                for folder, key in tracked.places
                if (key in listings[folder].read if folder in listings else folder in known)
            )
            if places != tracked.places:
                self._state.update(name, places=places)
            if name in self._held:
                continue
            if any(folder in recast for folder, _ in places) and not tracked.placement.filing:
                self._state.update(name, placement=Placement(filed=tracked.placement.filed))
            elif has_new_trash and not tracked.tagging.tag_leads:
                self._state.update(name, placement=left_where_it_is(tracked.placement, self._copies.sightings(name)))

    def _is_chosen(self, unsure: str) -> bool:
        return any(is_called(Folder(unsure, split_name(unsure)), n) for n in self._job.choices.get(Role.UNSURE, ()))

    def _unsure_folders(self) -> set[str]:
        return {name for name, folder in self._state.folders.items() if folder.role == Role.UNSURE}

    def _release_unsure(self) -> None:
        """Keep mail from counting as rescued, now that the folder it was put in is no longer the unsure one."""
        for name, tracked in self._state.messages.items():
            if tracked.placement.side == "unsure" and name not in self._held:
                self._state.update(name, placement=Placement("kept", taught=True))

    def _read_unknown(self) -> None:
        # A filter that has yet to learn spam has flagged none: the flags on that backlog are another's.
        has_judged = not self._report.first or self._engine.known().spam > 0
        size = 0
        for download in Downloads(self._account, self._state, self._report, self._now):
            self._take_in(download, has_judged)
            size += len(download.copy.raw) if download.copy else 0
            if len(self._copies.at_hand) >= BATCH_MESSAGES or size >= _BATCH_BYTES:
                self._checkpoint()
                size = 0

    def _take_in(self, download: Download, has_judged: bool) -> None:
        places, copy, name, server_id = download
        if copy:
            name, alias = self._engine.identify(copy.raw)
            tracked = self._state.messages.get(name) or self._first_tracked(places, copy, has_judged)
            self._state.put(name, tracked._replace(alias=alias, server_id=server_id))
            self._copies.at_hand[name] = copy.raw
        self._state.update(name, places=(*self._state.messages[name].places, *places), gone_since=0)
        self._moved.add(name)
        self._report.fetched += len(places)
        self._job.advance(1)

    def _first_tracked(self, places: list[Place], copy: Fetched, has_judged: bool) -> TrackedMessage:
        flagged, is_recent = marks.is_flagged(copy.raw, has_judged), self._now - copy.arrived < NEW_FOR
        arrived = marks.arrival(copy.raw, copy.arrived) if is_recent else copy.arrived
        may_be_filed = is_recent and any(self._found.listings[folder].role == Role.INBOX for folder, _ in places)
        is_forged = flagged and may_be_filed and marks.is_forged(copy.raw, self._engine)
        if not flagged and self._found.listings[places[0][0]].role == Role.JUNK:
            flagged = marks.was_filed(copy.raw, self._engine)  # as when a backup has been restored since
        placement = first_placement(flagged, arrived, self._now, is_forged)
        if marks.is_notice(copy.raw) or (
            placement.fresh and self._account.spares_local_mail and marks.is_local(copy.raw)
        ):
            placement = placement._replace(fresh=False)
        return TrackedMessage(placement, arrived=arrived)

    def _checkpoint(self) -> None:
        """Teach the new ham at hand, and save. Junk is read first, so that is safe; the rest waits for every copy."""
        homes, messages = (Role.INBOX, Role.ARCHIVE, Role.ALL), self._state.messages
        new = [name for name in self._copies.at_hand if not messages[name].placement.side]
        self._teach(self._decide(n for n in new if messages[n].server_id or self._copies.sightings(n)[0].role in homes))
        self._save()
        self._copies.at_hand.clear()

    def _decide(self, names: Iterable[str]) -> Lessons:
        """Return the lessons that would change a label, each with the placement to keep once it is taught."""
        lessons: Lessons = {}
        for name in names:
            tracked = self._state.messages[name]
            if tracked.places and not self._copies.source(name):
                continue  # its folder is missing
            placement, lesson = self._decide_one(name, tracked)
            if lesson:
                lessons[name] = placement, lesson
            elif placement != self._state.messages[name].placement:
                self._state.update(name, placement=placement)
        learned = self._state.learned(lessons)
        for name, (_, lesson) in list(lessons.items()):
            if effect(learned.get(name), *self._as_trusted(name, lesson)) == "known":
                self._state.update(name, placement=lessons.pop(name)[0])
        return lessons

    def _as_trusted(self, name: str, lesson: Teaching) -> Teaching:
        """Make a lesson inferred if a mail program's filter may have given it."""
        return Teaching(SPAM, INFERRED) if lesson.label == SPAM and name in self._uncertain else lesson

    def _decide_one(self, name: str, tracked: TrackedMessage) -> Decision:
        placement, before, sightings = tracked.placement, tracked.tagging, self._copies.sightings(name)
        tagging = before
        if (tag := self._copies.tag(name)) or before != tags.Tagging():
            is_first = self._account.programs_set_tags and before.in_junk is None
            is_automatic = is_first and tags.could_be_automatic(
                placement, tag, sightings, name in self._moved, self._has_filter
            )
            tagging = tags.follow(before, tag, sightings, placement.side, is_automatic)
            if is_first and tag == tags.JUNK and (is_automatic or not (placement.taught or placement.read_since)):
                self._uncertain.add(name)
            placement = tags.overruled(placement, before, tagging)
            self._state.update(name, placement=placement, tagging=tagging)
        was_untagged = before.tag == tags.JUNK != tag and not before.in_junk
        has_left = placement.side in SET_APART and any(each.role != HOMES[placement.side] for each in sightings)
        if has_left and not (was_untagged or tagging.tag_leads or name in self._held):
            sightings = [each._replace(may_be_trash=each.place in self._renames.perhaps_in_trash) for each in sightings]
        sightings = tags.as_tagged(sightings, tagging)
        if not self._renames.settling.isdisjoint(tracked.places) and name not in self._held:
            return Decision(settled(placement, sightings))
        return decide(placement, sightings, self._now, self._grace)

    def _without_slips(self, lessons: Lessons) -> Lessons:
        """Return the lessons to teach now: not those that are held, unless the user has accepted them."""
        drags = {name: lesson for name, (_, lesson) in lessons.items() if lesson.basis == DELIBERATE}
        self._held.keep_only(drags)
        answered = [name for name in drags if name in self._held and self._job.answer]
        new = {name: lesson for name, lesson in drags.items() if name not in self._held}
        self._held.release(answered)
        self._report.answered = len(answered)
        for name in answered if self._job.answer == "drop" else ():
            self._state.update(name, placement=lessons.pop(name)[0])
        taught = self._held.hold_slips(new)
        if not self._job.dry_run:
            self._held.take_back(taught, self._learning)
        self._report.held = held_in(self._state.drags)
        return {name: lesson for name, lesson in lessons.items() if name not in self._held}

    def _teach(self, lessons: Lessons) -> None:
        def read(batch: list[tuple[str, Place, bytes]]) -> Iterator[tuple[str, Place, Entry | None]]:
            readings = self._engine.read_all([raw for _, _, raw in batch])
            for (name, place, raw), reading in zip(batch, readings, strict=True):
                is_mail, lesson = raw.strip() and not marks.is_notice(raw), self._as_trusted(name, lessons[name][1])
                yield name, place, self._engine.entry(reading, *lesson) if is_mail else None

        with closing(ordered_map(read, self._copies.read(lessons), self._job.jobs, lambda copy: len(copy[2]))) as found:
            for name, place, entry in found:
                if entry and not self._may_be_discarded(name, entry):
                    folder, inferred = self._copies.folder(place).title, entry.basis == INFERRED
                    self._tell(Event(entry.label, inferred, folder, entry.sender, entry.subject))
                    if not self._job.dry_run:
                        self._learning.teach(entry._replace(was_held=(entry.label, entry.basis) == (HAM, DELIBERATE)))
                self._state.update(name, placement=lessons[name][0])

    def _may_be_discarded(self, name: str, entry: Entry) -> bool:
        """Say whether inferred ham is in All Mail alone and leans to spam. On Gmail, deleting often only archives."""
        if (entry.label, entry.basis) != (HAM, INFERRED):
            return False
        if any(sighting.role != Role.ALL or sighting.backlog for sighting in self._copies.sightings(name)):
            return False
        return self._engine.known().ready and self._engine.model.assess(entry.vector).log_odds > 0

    def _finish(self) -> None:
        """Forget mail that has long been gone, count what waits out the grace period, and mark the folders as seen."""
        state = self._state
        for name, tracked in list(state.messages.items()):
            if not tracked.places and not tracked.gone_since:
                state.update(name, gone_since=self._now)
            elif not tracked.places and self._now - tracked.gone_since > GONE_FOR:
                state.drop(name)
        waiting = {name: tracked.placement for name, tracked in state.messages.items() if tracked.placement.read_since}
        waiting = {name: placement for name, placement in waiting.items() if name not in self._held}
        # What the user labels meanwhile needs no lesson, and must not get one after a later `forget`.
        for name, entry in state.learned(waiting).items():
            if entry.label != UNLABELLED and entry.basis != INFERRED:
                state.update(name, placement=waiting.pop(name)._replace(taught=True, read_since=0))
        self._report.waiting = len(waiting)
        self._report.due = min((placement.read_since + self._grace for placement in waiting.values()), default=math.inf)
        for name in self._found.listings:
            state.folders[name] = state.folders[name]._replace(surveyed=True)
        self._renames.finish()

    def _reread_some(self) -> None:
        """Fetch a few of the messages that an older reader read, and replace their vectors."""
        present = [name for name in self._state.messages if self._copies.source(name)]
        entries = (
            self._engine.ledger.labels(present[at : at + BATCH_MESSAGES])
            for at in range(0, len(present), BATCH_MESSAGES)
        )
        stale = (name for batch in entries for name, entry in batch.items() if self._engine.is_stale(entry))
        messages = self._copies.read(list(islice(stale, MOST_REREAD)))
        self._learning.reread([self._engine.entry(raw, UNLABELLED) for _, _, raw in messages])
        if self._learning.outcome.reread >= MOST_REREAD:
            self._report.due = self._now  # so that a watcher goes on at its next look

    def _tell(self, event: Event) -> None:
        self._report.done[event.action] += 1
        self._job.tell(event)

    def _save(self) -> None:
        if not self._job.dry_run:
            self._learning.flush()
            self._state.save()

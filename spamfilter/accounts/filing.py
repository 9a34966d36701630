"""Judge an account's new mail, and move the spam to Junk."""

from collections.abc import Container, Iterator

from spamfilter import scoring
from spamfilter.accounts import tags
from spamfilter.accounts.account import Folder
from spamfilter.accounts.copies import Copies
from spamfilter.accounts.job import Event, Job
from spamfilter.accounts.placement import NEW_FOR, Place, Placement, filing
from spamfilter.accounts.roles import Role
from spamfilter.accounts.state import SyncState
from spamfilter.counts import HAM
from spamfilter.history import rows

_MOST_UNRECORDED = 2000  # verdicts


class Filing:
    """Files one pass's spam. It is safe to kill, since each move is recorded before it is made."""

    def __init__(self, job: Job, state: SyncState, copies: Copies, now: int) -> None:
        self._job, self._engine, self._state, self._copies, self._now = job, job.engine, state, copies, now
        self._verdicts: list[rows.Judgement] = []  # that have yet to go into the history

    def run(self, junk: Folder, held: Container[str]) -> Iterator[Event]:
        """Yield each message as it is filed."""
        if not self._job.dry_run:
            self._finish_moves()
        spam = dict(self._judge(held)) if self._engine.known().ready else {}
        self._save()
        for name, (source, event) in spam.items():
            if self._job.dry_run or self._job.account.move(self._copies.folder(source), source[1], junk):
                yield event
                self._state.update(name, placement=self._state.messages[name].placement._replace(filing=None))
            else:
                self._state.update(name, placement=Placement(fresh=True))
        self._save()

    def _finish_moves(self) -> None:
        """Remove the originals of half-done moves. This deletes mail, so the copy must be in Junk now."""
        for name, tracked in self._state.messages.items():
            source = tracked.placement.filing
            if source and self._copies.is_listed(source) and Role.JUNK in self._copies.roles(name):
                self._job.account.finish_move(self._copies.folder(source), source[1])

    def _judge(self, held: Container[str]) -> Iterator[tuple[str, tuple[Place, Event]]]:
        """Score fresh mail, and note the filing of what is spam."""
        messages, copies = self._state.messages, self._copies
        fresh = [name for name, tracked in messages.items() if tracked.placement.fresh and name not in held]
        ham = {name for name, entry in self._state.learned(fresh).items() if entry.label == HAM}
        ham |= {name for name in fresh if (its := messages[name].tagging).tag_leads and its.tag == tags.NOT_JUNK}
        spared = {name for name in fresh if name in ham or self._now - messages[name].arrived >= NEW_FOR}
        for name in spared:
            self._state.update(name, placement=messages[name].placement._replace(fresh=False))
        for name, source, raw in copies.read(name for name in fresh if name not in spared):
            score, verdicts = scoring.score_delivery(self._engine, raw, "sync")
            placement = messages[name].placement._replace(fresh=False)
            self._verdicts += verdicts
            if len(self._verdicts) >= _MOST_UNRECORDED:
                self._record()
            if score.verdict == "spam" and self._state.folders[source[0]].role == Role.INBOX:
                placement = filing(copies.sightings(name), source)
                yield name, (source, Event("file", False, copies.folder(source).title, score.sender, score.subject))
            self._state.update(name, placement=placement)

    def _record(self) -> None:
        if self._verdicts and not self._job.dry_run:
            scoring.record(self._engine, self._verdicts, self._job.warn, again=True)
        self._verdicts.clear()

    def _save(self) -> None:
        if not self._job.dry_run:
            self._state.save()
        self._record()

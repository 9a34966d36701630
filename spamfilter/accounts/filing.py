"""Judge an account's new mail, and move it to Junk or the unsure folder; after a lesson, judge some of it again."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from spamfilter import scoring
from spamfilter.accounts import marks, tags
from spamfilter.accounts.account import Touch
from spamfilter.accounts.copies import Copies
from spamfilter.accounts.job import Event, Job
from spamfilter.accounts.placement import HOMES, NEW_FOR, Place, Placement, Side, filing, side_for
from spamfilter.accounts.roles import Role
from spamfilter.accounts.second_look import SecondLook
from spamfilter.accounts.state import SyncState
from spamfilter.accounts.survey import Survey
from spamfilter.counts import HAM, SPAM, UNLABELLED
from spamfilter.history import rows

_MOST_UNRECORDED = 2000  # verdicts
_SIDES = {HAM: "kept", SPAM: "junk"}  # the only ones that labelled mail may go to
_ACTIONS = {"junk": "file", "unsure": "unsure", "kept": "back"}


class _Move(NamedTuple):
    source: Place
    before: Placement
    event: Event
    verdicts: list[rows.Judgement]


class Filing:
    """Files one pass's mail. It is safe to kill, since each move is recorded before it is made."""

    def __init__(self, job: Job, found: Survey, state: SyncState, copies: Copies, now: int) -> None:
        self._job, self._engine, self._state, self._copies, self._now = job, job.engine, state, copies, now
        self._folders = {side: folder for side, role in HOMES.items() if (folder := found.first(role))}
        self._files_unsure = "unsure" in self._folders and bool(job.choices.get(Role.UNSURE))
        self._verdicts: list[rows.Judgement] = []  # that have yet to go into the history
        self._moves: dict[str, _Move] = {}

    def run(self, held: Container[str]) -> Iterator[Event]:
        """Yield each message as it is moved."""
        if not self._job.dry_run:
            self._finish_moves()
        if not self._engine.known().ready:
            return
        second = SecondLook(self._engine, self._state, self._copies, self._files_unsure)
        again = second.worth_reading(self._now, held)
        self._judge(again, is_new=False)
        self._judge(self._fresh(held), is_new=True)
        self._save()
        for name, (source, before, event, verdicts) in self._moves.items():
            placement = self._state.messages[name].placement
            target = self._folders[placement.side]
            unless: Touch = "read" if before.fresh else "read or starred"
            if self._job.dry_run or self._job.account.move(self._copies.folder(source), source[1], target, unless):
                yield event
                self._state.update(name, placement=placement._replace(filing=None))
                if not self._job.dry_run:
                    second.correct_history(name, verdicts)
            else:
                self._state.update(name, placement=before)
        second.finish()
        self._save()

    def _finish_moves(self) -> None:
        """Remove the originals of half-done moves. This deletes mail, so the copy must be in its new folder now."""
        for name, tracked in self._state.messages.items():
            source = tracked.placement.filing
            if source and self._copies.is_listed(source) and tracked.placement.destination in self._copies.roles(name):
                self._job.account.finish_move(self._copies.folder(source), source[1])

    def _fresh(self, held: Container[str]) -> list[str]:
        """List the mail that is to be judged for the first time."""
        messages = self._state.messages
        fresh = [name for name, tracked in messages.items() if tracked.placement.fresh and name not in held]
        ham = {name for name, entry in self._state.learned(fresh).items() if entry.label == HAM}
        ham |= {name for name in fresh if (its := messages[name].tagging).tag_leads and its.tag == tags.NOT_JUNK}
        spared = {name for name in fresh if name in ham or self._now - messages[name].arrived >= NEW_FOR}
        for name in spared:
            self._state.update(name, placement=messages[name].placement._replace(fresh=False))
        return [name for name in fresh if name not in spared]

    def _judge(self, names: Sequence[str], is_new: bool) -> None:
        """Score mail, and note the moves that its verdicts call for."""
        labels = {name: entry.label for name, entry in self._state.learned(names).items()}
        for name, source, raw in self._copies.read(names):
            score, verdicts = scoring.score_delivery(self._engine, raw, "sync")
            placement = before = self._state.messages[name].placement
            side: Side = side_for(score, before, self._files_unsure)
            if not is_new and self._is_overruled(name, raw, side):
                continue
            if is_new:
                placement = before._replace(fresh=False, undecided=score.verdict == "unsure")
                side = side if self._state.folders[source[0]].role == Role.INBOX else before.side
                self._verdicts += verdicts
                if len(self._verdicts) >= _MOST_UNRECORDED:
                    self._record()
            if side != before.side and _SIDES.get(labels.get(name, UNLABELLED), side) == side:
                placement = filing(placement, self._copies.sightings(name), source, side)
                event = Event(_ACTIONS[side], False, self._copies.folder(source).title, score.sender, score.subject)
                self._moves[name] = _Move(source, before, event, [] if is_new else verdicts)
            self._state.update(name, placement=placement)

    def _is_overruled(self, name: str, raw: bytes, side: Side) -> bool:
        """Say whether a not-junk tag, whoever set it, or another filter's flag keeps a second look from a move."""
        if side != "kept":
            return self._copies.tag(name) == tags.NOT_JUNK and self._state.messages[name].placement.side != "junk"
        return not self._engine.history.is_on and marks.is_flagged(raw, has_judged=True) and not marks.is_stamped(raw)

    def _record(self) -> None:
        if self._verdicts and not self._job.dry_run:
            scoring.record(self._engine, self._verdicts, self._job.warn, again=True)
        self._verdicts.clear()

    def _save(self) -> None:
        if not self._job.dry_run:
            self._state.save()
        self._record()

"""Know a folder again under a new name, so that it keeps its use and its mail teaches nothing.

A folder is lost when its name is gone, or is now that of another folder, as when a server makes a new Junk. One that
has just appeared is a lost one if it holds that one's mail. A folder that is merely emptied is not lost.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from spamfilter.accounts.account import Folder, Refused, split_name
from spamfilter.accounts.job import Job
from spamfilter.accounts.names import Use
from spamfilter.accounts.placement import DAY, HOMES, Place
from spamfilter.accounts.roles import Role, assign, use_of
from spamfilter.accounts.state import FolderIdentity, SyncState, TrackedMessage
from spamfilter.accounts.survey import Survey, survey

_MATCHED_WITHIN = DAY  # a mail program or a mirror may rename in several steps
_SAMPLE = 40  # messages of a new folder that are looked at
_UNREAD_ROLES = Role.ASIDE, Role.IGNORED
_USES = {Role.OTHER: Use.OWN} | {Role(use): use for use in (Use.JUNK, Use.UNSURE, Use.ARCHIVE, Use.ALL, Use.INBOX)}


class Renames:
    """Brings `SyncState.identities` up to date, before any mail is placed."""

    def __init__(self, job: Job, found: Survey, state: SyncState, now: int) -> None:
        self._engine, self._account, self._choices = job.engine, job.account, job.choices
        self._state, self._now, self.found = state, now, found
        self._present, self._lost = state.identities
        self._folders = {folder.name: folder for folder in job.account.directories()}
        self._virtual = {folder.name for folder in found.roles} - set(self._folders)  # as notmuch's are

    def follow(self) -> list[str]:
        """Match new folders with lost ones, and return a sentence about each match. `found` then has their roles."""
        inherited = self._state.identities.inherited
        if not self._present:
            self._start()
        appeared = self._look()
        young = sorted(filter(self._may_be_renamed, self._present), key=lambda name: name not in appeared)
        said = [self._recognise(name, name in appeared) for name in young if self._lost or name in appeared]
        self._release_emptied()
        if self._state.identities.inherited != inherited:
            self.found = survey(self._account, self._choices, self._state.identities.inherited)
        return [sentence for sentence in said if sentence]

    def finish(self) -> None:
        self._present.update({name: each._replace(settling=False) for name, each in self._present.items()})

    def has_trash(self) -> bool:
        return any(each.use == Use.TRASH for each in self._present.values())

    @cached_property
    def settling(self) -> set[Place]:
        """The places of the mail that a rename has given another role, which is to teach nothing."""
        return self._places(name for name, each in self._present.items() if each.settling)

    @cached_property
    def perhaps_in_trash(self) -> set[Place]:
        """The places in the user's own folders, if one of those may be a Trash whose name is not known."""
        own = (name for name, each in self._present.items() if each.role == Role.OTHER)
        return set() if self.has_trash() else self._places(own)

    def _start(self) -> None:
        """Make identities for the folders of older notes, which have none. One whose keys all differ is another."""
        for name, known in self._state.folders.items():
            if name not in self._virtual:
                had = self._digests[name]
                is_other = name in self.found.listings and had and had.keys().isdisjoint(self._keys(name))
                self._present[name] = FolderIdentity(known.role, _USES.get(known.role), "unknown" if is_other else "")

    def _look(self) -> set[str]:
        """Note which folders are lost and which are new, and name those whose names are new."""
        before, appeared, is_first = dict(self._present), set(), not self._present
        self._present.clear()
        for name, (role, use) in self._roles(self._folders.values()).items():
            identity, old = self._account.identity(self._folders[name]) if use else "", before.get(name)
            if old and (old.identity == identity or not old.identity or not identity):
                del before[name]
                since = old.since if self._now - old.since <= _MATCHED_WITHIN else 0
                self._present[name] = old._replace(role=role, use=use, identity=identity or old.identity, since=since)
            elif old:
                self._present[name] = old._replace(role=role, use=use, identity=identity, since=self._now)
            else:
                self._present[name] = FolderIdentity(role, use, identity, 0 if is_first else self._now)
                appeared.add(name)
        for name, old in before.items():
            if old.use:
                self._lost[name] = old._replace(since=self._now, size=self._size(name, old.role))
        for name in [name for name, old in self._lost.items() if self._now - old.since > _MATCHED_WITHIN]:
            del self._lost[name]
        return appeared

    def _size(self, name: str, role: Role) -> int:
        """Count the messages that a folder held, with what was filed into it and has not been seen there."""
        if role not in (Role.JUNK, Role.UNSURE):
            return len(self._digests[name])
        others = {other for other, each in self._present.items() if each.role == role and other != name}
        return sum(
            HOMES.get(tracked.placement.side) == role
            and not tracked.tagging.tag_leads
            and others.isdisjoint(_lay_in(tracked))
            for tracked in self._state.messages.values()
            if tracked.places
        )

    def _roles(self, folders: Iterable[Folder]) -> dict[str, tuple[Role, Use | None]]:
        inherited = self._state.identities.inherited
        roles = assign(list(folders), self._choices, inherited)
        return {f.name: (role, use_of(f, self._choices, inherited) or _USES.get(role)) for f, role in roles.items()}

    def _may_be_renamed(self, name: str) -> bool:
        """Say whether a folder is new enough to be a lost one. One that sync does not read is checked only once."""
        each = self._present[name]
        is_young = each.since == self._now if each.role in _UNREAD_ROLES else each.since > 0
        return is_young and each.use not in (None, Use.INBOX)

    def _recognise(self, name: str, is_new_name: bool) -> str:
        """Give a new folder the use of the lost one that it is, if any, and return a sentence about that."""
        new, sample, title = self._present[name], self._sample(name), self._folders[name].title
        likeness = {old: self._likeness(old, name, sample) for old in self._lost}
        if best := max((old for old in likeness if likeness[old]), key=likeness.__getitem__, default=""):
            old = self._lost.pop(best)
            if best == name:  # it has come back, or the server has numbered its mail again
                self._inherit(name, new._replace(former_names=old.former_names), old.inherited, new.role)
                return ""
            use = old.inherited or (old.use if old.use != Use.INBOX else None)
            if use == Use.UNSURE and not self._is_surely(best, old, name):  # real mail would be filed into it
                use = None
            self._inherit(name, new._replace(former_names=(*old.former_names, best)), use, old.role)
            if best not in self._present:
                self._state.folders.pop(best, None)
            return f"{title} is the folder that was named {'/'.join(split_name(best))}; the rename teaches nothing."
        known = [tracked for tracked in sample if tracked]
        was_junk = any(old.role == Role.JUNK and old.identity == new.identity != "" for old in self._lost.values())
        if was_junk and new.role == Role.ARCHIVE and sample and not known:
            # An identity may be given out again, so this mail is known to be neither spam nor ham.
            self._inherit(name, new, Use.ASIDE, Role.IGNORED)
            return f"{title} may be Junk under a new name, so it is ignored; --junk or --archive overrides that."
        if (
            is_new_name
            and new.role not in _UNREAD_ROLES
            and 2 * sum(not tracked.places for tracked in known) > len(known)
        ):
            # Its mail had been out of sight, as in Trash. If that is spam, it is no folder to learn ham from.
            is_spam = 2 * sum(tracked.placement.side == "junk" for tracked in known) > len(known)
            self._inherit(name, new, Use.ASIDE if is_spam else None, Role.IGNORED)
            return f"{title} holds mail that had been deleted, which teaches nothing new."
        return ""

    def _is_surely(self, old_name: str, old: FolderIdentity, name: str) -> bool:
        """Say whether a folder has a lost one's identity, and has not been moved into what may be an unknown Trash."""
        is_beside = len(self._folders[name].path) <= len(split_name(old_name))
        return old.identity == self._present[name].identity and (is_beside or self.has_trash())

    def _likeness(self, name: str, new_name: str, sample: Sequence[TrackedMessage | None]) -> tuple[float, ...]:
        """Return how well a new folder's mail fits a lost folder, for comparing; empty if it does not."""
        old, new = self._lost[name], self._present[new_name]
        is_same = old.identity == new.identity != ""
        if old.role in _UNREAD_ROLES:  # its mail is not known, so take it that none of this should be
            unknown = sum(not tracked or not tracked.places or _lay_in(tracked) == {name} for tracked in sample)
            is_unknown, is_at_once = 2 * unknown > len(sample), old.since == new.since
            if is_same:  # an identity may be given out again, so alone it shows only a Trash, where doubt is harmless
                return (True, 0) if is_unknown or (is_at_once and old.use == Use.TRASH) else ()
            return (False, 0) if is_unknown and is_at_once and new.role != Role.JUNK else ()
        known = [tracked for tracked in sample if tracked]
        if old.role in (Role.JUNK, Role.UNSURE):
            fitting = [t for t in known if name in _lay_in(t) or HOMES.get(t.placement.side) == old.role]
        else:
            here = {new_name, *self._virtual}
            fitting = [t for t in known if name in _lay_in(t) or (_lay_in(t) <= here and t.placement.side != "junk")]
        if 2 * len(fitting) <= len(known):
            return ()
        has_most = 0 < old.size < 2 * len(self._keys(new_name)) * len(fitting) / len(sample)
        return (is_same, 1 + sum(name in _lay_in(tracked) for tracked in fitting)) if is_same or has_most else ()

    def _inherit(self, name: str, new: FolderIdentity, use: Use | None, former_role: Role) -> None:
        self._present[name] = new._replace(inherited=use, since=0)
        path = self._folders[name].path  # a role depends only on the folders above, and on there being an All Mail
        bearing = (
            f for n, f in self._folders.items() if path[: len(f.path)] == f.path or self._present[n].role == Role.ALL
        )
        role, use = self._roles(bearing)[name]
        self._present[name] = self._present[name]._replace(role=role, use=use, settling=role != former_role)
        if name in self._state.folders:
            self._state.folders[name] = self._state.folders[name]._replace(role=role)

    def _release_emptied(self) -> None:
        """Let a former Junk be the user's own once it is empty and there is another, since they may use it again."""
        has_other = any(each.role == Role.JUNK and not each.inherited for each in self._present.values())
        for name, each in self._present.items():
            if has_other and each.inherited == Use.JUNK and name in self.found.listings and not self._keys(name):
                self._present[name] = each._replace(inherited=None)

    def _sample(self, name: str) -> list[TrackedMessage | None]:
        """Return what is remembered of some of a folder's messages, from all through it."""
        keys = self._keys(name)
        digests = {
            key: next(filter(None, (self._digests[folder].get(key) for folder in (name, *self._virtual))), "")
            for key in keys[:: len(keys) // _SAMPLE + 1]
        }
        with suppress(Refused):  # the pass meets that again, and tells
            for copy in self._account.fetch(self._folders[name], [key for key in digests if not digests[key]]):
                digests[copy.key] = self._engine.identify(copy.raw).digest
        return [self._state.messages.get(digest) for digest in digests.values() if digest]

    def _keys(self, name: str) -> list[str]:
        listed = (each.read for each in (*self.found.listings.values(), *self.found.sent) if each.folder.name == name)
        read = next(listed, None)
        return list(self._account.listing(self._folders[name]) or () if read is None else read)

    def _places(self, names: Iterable[str]) -> set[Place]:
        return {(folder, key) for name in names for key in self._keys(name) for folder in (name, *self._virtual)}

    @cached_property
    def _digests(self) -> defaultdict[str, dict[str, str]]:
        """The remembered messages, by folder and key."""
        digests = defaultdict[str, dict[str, str]](dict)
        for digest, tracked in self._state.messages.items():
            for folder, key in tracked.places:
                digests[folder][key] = digest
        return digests


def _lay_in(tracked: TrackedMessage) -> set[str]:
    return {folder for folder, _ in tracked.places}

"""Give each folder a role: by the user's choice, else by its special-use flag, else by its name."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import partial
from types import MappingProxyType
from typing import Any

from spamfilter.accounts.account import Folder, split_name
from spamfilter.accounts.names import EXACT_PATHS, Use, folded, names_discarded_mail, use_of_name
from spamfilter.counts import HAM, SPAM, UNLABELLED, Label


class Role(StrEnum):
    """How sync treats a folder. In reading order: first those that can keep a message from being ham."""

    JUNK = "junk"
    ASIDE = "aside"  # Sent, Drafts and Trash
    UNSURE = "unsure"
    OTHER = "other"  # the user's own, which may hold anything
    ARCHIVE = "archive"
    INBOX = "inbox"
    ALL = "all"  # a view of the other folders and of archived mail, as Gmail's All Mail is
    IGNORED = "ignored"


Choices = Mapping[Role, Sequence[str]]  # folders that the user has named; those named as ASIDE hold sent mail
Inherited = Mapping[str, Use]  # by name, what renamed folders were for
NO_RENAMES: Inherited = MappingProxyType({})

_FLAGS = {
    "\\junk": Use.JUNK,
    "\\spam": Use.JUNK,
    "\\sent": Use.SENT,
    "\\drafts": Use.ASIDE,
    "\\trash": Use.TRASH,
    "\\archive": Use.ARCHIVE,
    "\\all": Use.ALL,
    "\\flagged": Use.VIEW,
    "\\important": Use.VIEW,
}
_ROLES = {
    Use.INBOX: Role.INBOX,
    Use.JUNK: Role.JUNK,
    Use.UNSURE: Role.UNSURE,
    Use.SENT: Role.ASIDE,
    Use.TRASH: Role.ASIDE,
    Use.ASIDE: Role.ASIDE,
    Use.ARCHIVE: Role.ARCHIVE,
    Use.ALL: Role.ALL,
    Use.VIEW: Role.IGNORED,
    Use.OWN: Role.OTHER,
}
# The docs tell people to give --ignore a Trash whose name is not known.
_CHOSEN = {
    Role.INBOX: Use.INBOX,
    Role.JUNK: Use.JUNK,
    Role.UNSURE: Use.UNSURE,
    Role.ARCHIVE: Use.ARCHIVE,
    Role.ASIDE: Use.SENT,
    Role.IGNORED: Use.TRASH,
}
_CONTAINERS = ("inbox", "[gmail]", "[google mail]")
# Junk's subfolders are left alone: people keep the likes of Junk/NotSpam there.
_OF_SUBFOLDERS = {Role.ARCHIVE: Role.ARCHIVE, Role.ASIDE: Role.ASIDE, Role.JUNK: Role.IGNORED}
_NOT_HOME_OF = {HAM: (Role.JUNK, Role.ASIDE), SPAM: (Role.INBOX, Role.ARCHIVE, Role.ASIDE), UNLABELLED: ()}
_MAILBOX_ENDING = r"(?i)(?:\.mbox|\.sbd)?(?:\.gz|\.bz2|\.xz)?\Z"  # Thunderbird keeps subfolders in NAME.sbd


def assign(folders: Sequence[Folder], choices: Choices, inherited: Inherited = NO_RENAMES) -> dict[Folder, Role]:
    """Give every folder a role. They come in reading order, the surest of each role first."""
    by_path: dict[tuple[str, ...], Role] = {}
    roles = {}
    for folder in sorted(folders, key=lambda folder: folder.path):
        parents = (by_path.get(folder.path[:depth]) for depth in range(len(folder.path) - 1, 0, -1))
        found = _found(folder, next(filter(None, parents), None), choices, inherited.get(folder.name))
        roles[folder] = by_path[folder.path] = _chosen(folder, choices) or found
    if Role.ALL not in roles.values():  # only there can mail that was sent or deleted pass for archived
        roles = {folder: Role.IGNORED if role == Role.ASIDE else role for folder, role in roles.items()}
    order = {
        folder: (list(Role).index(roles[folder]), not _flagged(folder), folder.name in inherited) for folder in roles
    }
    return {folder: roles[folder] for folder in sorted(roles, key=order.__getitem__)}


def use_of(folder: Folder, choices: Choices, inherited: Inherited = NO_RENAMES) -> Use | None:
    """Return what a folder is for, by the user's choice, its flag, its name or a former name."""
    if chosen := _chosen(folder, choices):
        return _CHOSEN[chosen]
    return _flagged(folder) or _named(folder.path) or inherited.get(folder.name)


def has_standard_use(folder: Folder) -> bool:
    return bool(_flagged(folder) or _named(folder.path))


def holds_sent_mail(folder: Folder, choices: Choices, inherited: Inherited = NO_RENAMES) -> bool:
    """Say whether a folder is Sent or one of its subfolders."""
    if use := use_of(folder, choices, inherited):
        return use == Use.SENT
    return use_of_name(_bare(folder.path)[0]) == Use.SENT and usual_role(folder.path) == Role.ASIDE


def is_called(folder: Folder, name: str) -> bool:
    spellings = folder.name, folder.title, ".".join(folder.path), "/".join(_bare(folder.path))
    return folded(name).strip("/") in map(folded, spellings)


def usual_role(path: tuple[str, ...]) -> Role | None:
    """Return the role that a folder's name gives it, or that of the folder at the top of its path."""
    if use := _named(path):
        return _ROLES[use]
    top, last = (_ROLES[use_of_name(_bare(path)[at]) or Use.OWN] for at in (0, -1))
    if last in (Role.JUNK, Role.ASIDE):
        return Role.IGNORED  # Archive/Spam does not hold ham, and a drag there is not a rescue
    return _OF_SUBFOLDERS.get(top)


def holds_other_mail(label: Label, name: str) -> bool:
    """Say whether a file's or folder's name contradicts the label, as Junk does among ham."""
    path = _bare(split_name(re.sub(_MAILBOX_ENDING, "", name)))
    # Any other dot may be part of a message's file name, as in draft.eml.
    return len(path) == 1 and usual_role(path) in _NOT_HOME_OF[label]


def reader_options(label: Label) -> dict[str, Any]:
    """Return the options that make a `Reader` skip mail that contradicts a label."""
    is_spam = None if label == UNLABELLED else label == SPAM
    options = {"avoid": partial(holds_other_mail, label), "is_spam": is_spam}
    return options | {"avoid_label": names_discarded_mail} if label == HAM else options


def _chosen(folder: Folder, choices: Choices) -> Role | None:
    return next((role for role, names in choices.items() if any(is_called(folder, name) for name in names)), None)


def _found(folder: Folder, parent: Role | None, choices: Choices, inherited: Use | None) -> Role:
    use = _flagged(folder) or _named(folder.path)
    role = _ROLES[use] if use else usual_role(folder.path) or _OF_SUBFOLDERS.get(parent or Role.OTHER) or Role.OTHER
    if parent == Role.IGNORED and role == Role.OTHER:
        return Role.IGNORED
    if inherited and (use == inherited or (not use and role in (Role.OTHER, Role.ARCHIVE))):
        return _ROLES[inherited]
    is_replaced = role in (Role.INBOX, Role.JUNK) and choices.get(role)
    return Role.IGNORED if is_replaced else role


def _flagged(folder: Folder) -> Use | None:
    return next((use for flag, use in _FLAGS.items() if flag in folder.uses), None)


def _named(path: tuple[str, ...]) -> Use | None:
    top, *below = _bare(path)
    return EXACT_PATHS.get(path) or (None if below else use_of_name(top))


def _bare(path: tuple[str, ...]) -> tuple[str, ...]:
    return path[1:] if len(path) > 1 and folded(path[0]) in _CONTAINERS else path

"""Look at an account's folders and list their keys, without reading any mail."""

from collections.abc import Sequence
from typing import NamedTuple

from spamfilter.accounts.account import Account, Folder, Unreachable, split_name
from spamfilter.accounts.roles import (
    NO_RENAMES,
    Choices,
    Inherited,
    Role,
    assign,
    has_standard_use,
    holds_sent_mail,
    is_called,
)
from spamfilter.errors import SourceError

NO_JUNK = "found no Junk folder; make one in your mail program, or name it with --junk"


class Listing(NamedTuple):
    """A folder that sync follows, as it is now."""

    folder: Folder
    role: Role
    read: dict[str, bool]  # by key
    tags: dict[str, str]


class Survey(NamedTuple):
    roles: dict[Folder, Role]  # of every folder
    listings: dict[str, Listing]  # by the folder's name, in reading order
    sent: list[Listing]

    def first(self, role: Role) -> Folder | None:
        return next((listing.folder for listing in self.listings.values() if listing.role == role), None)


def survey(account: Account, choices: Choices, inherited: Inherited = NO_RENAMES) -> Survey:
    account.inherit(inherited)
    roles = assign(account.folders(), choices, inherited)
    sent = {folder for folder in roles if holds_sent_mail(folder, choices, inherited)}
    opened = [
        Listing(folder, role, read, account.tags(folder))
        for folder, role in roles.items()
        if (role != Role.IGNORED or folder in sent) and (read := account.listing(folder)) is not None
    ]
    listings = {listing.folder.name: listing for listing in opened if listing.role != Role.IGNORED}
    return Survey(roles, listings, [listing for listing in opened if listing.folder in sent])


def unknown_names(found: Survey, names: Sequence[str], remembered: Sequence[str] = ()) -> list[str]:
    """Return the names that match no present or remembered folder."""
    known = [*found.roles, *(Folder(name, split_name(name)) for name in remembered)]
    return [name for name in names if not any(is_called(folder, name) for folder in known)]


def check_folders(found: Survey, location: str, choices: Choices, remembered: Sequence[str] = ()) -> None:
    """Raise if a chosen name is unknown, or if there is no inbox.

    Once an account is known, its owner may delete an archive or the unsure folder without stopping the filter.
    """
    titles = ", ".join(sorted(folder.title for folder in found.roles)) or "none"
    for role, names in choices.items():
        if not remembered or role not in (Role.ARCHIVE, Role.UNSURE):
            for name in unknown_names(found, names, remembered):
                raise SourceError(f"{location} has no folder named {name}; it has: {titles}")
    for name in choices.get(Role.UNSURE, ()):
        check_unsure_name(found, name)
    if not found.first(Role.INBOX):
        raise Unreachable(f"{location} has no inbox; point at one account, or give --inbox. Its folders: {titles}")


def check_unsure_name(found: Survey, name: str) -> None:
    named = {folder: role for folder, role in found.roles.items() if is_called(folder, name)}
    for folder, role in (named or {Folder(name, split_name(name)): Role.UNSURE}).items():
        if role != Role.UNSURE or has_standard_use(folder):
            raise SourceError(f"{name} has another use, and unsure mail needs a folder of its own")


def lacking_folder(found: Survey, choices: Choices) -> str:
    """Say which folder to file mail into is missing, if any."""
    if not found.first(Role.JUNK):
        return f"filed nothing: {NO_JUNK}"
    if (names := choices.get(Role.UNSURE)) and not found.first(Role.UNSURE):
        way_out = "make it in your mail program, or do without it by `spamfilter setup --no-unsure`"
        return f"found no folder named {names[0]}, so unsure mail stays in the inbox; {way_out}"
    return ""

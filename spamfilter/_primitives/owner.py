"""Keep what root makes in another user's folder usable by that user."""

import os


def give_to_owner(path: str, like: str = "") -> None:
    """If root has just made a file, give it to the owner of its folder, or of `like`."""
    if os.geteuid() == 0:
        owner = os.stat(like or os.path.dirname(os.path.abspath(path)))
        os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def become_owner(folder: str) -> None:
    """Give up root for good, for whoever owns the folder."""
    if os.geteuid() == 0 and os.path.isdir(folder) and (owner := os.stat(folder)).st_uid:
        os.setgroups([])
        os.setgid(owner.st_gid)
        os.setuid(owner.st_uid)

"""Carry out the plan for a mail server, or take it back. What each file held before is kept beside the config file."""

import json
import os
import pwd
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from glob import escape, glob
from pathlib import Path
from typing import NamedTuple

from spamfilter._primitives.programs import output_of
from spamfilter.accounts.dovecot import plugins_of
from spamfilter.errors import SettingsError, SourceError
from spamfilter.setup import postfix
from spamfilter.setup.autostart import own_command
from spamfilter.setup.config_file import text_of, write_whole
from spamfilter.setup.server_files import DAEMON, DELIVERY, TIMER, runs_our_script, unit_folder
from spamfilter.setup.server_plan import Plan, server_config

Warn = Callable[[str], object]
_START_SECONDS = 1  # by when a daemon that cannot start has exited
_HIDDEN = "/home/", "/root/"  # from the daemon, by its unit


class Changes(NamedTuple):
    """What differs from the machine as it is."""

    files: dict[Path, str | None]  # None removes one
    postfix: dict[str, str]


class _Before(NamedTuple):
    """The machine before the first setup. It is stored by position."""

    files: dict[str, tuple[str | None, str]]  # by path: what was there, and what we wrote
    milters: list[str]
    address: str  # of ours
    local_milters: Sequence[str] = ()  # what they were and what we made them, if we changed them


def changes_for(plan: Plan) -> Changes:
    _check_installation(plan)
    return _differing(plan.files, plan.postfix)


def has_user(plan: Plan) -> bool:
    with suppress(KeyError):
        return bool(pwd.getpwnam(plan.user))
    return False


def apply(plan: Plan, changes: Changes, warn: Warn) -> Iterator[str]:
    """Make the changes, seed the store, and start everything. Postfix comes last. Yield a word before a long step."""
    os.umask(0o022)
    if not has_user(plan):
        output_of("useradd", "--system", "--user-group", "--shell", "/usr/sbin/nologin", plan.user)
    user = pwd.getpwnam(plan.user)
    _check_that_it_runs(user)
    os.makedirs(folder := os.path.dirname(plan.store), 0o700, exist_ok=True)
    for name in (folder, *glob(f"{escape(plan.store)}*"), *glob(f"{escape(plan.store)}.troubles/*")):
        os.chown(name, user.pw_uid, user.pw_gid, follow_symlinks=False)

    before, present = _load() or _Before({}, postfix.milters(), ""), {path: text_of(path) for path in changes.files}
    for path, text in changes.files.items():
        before.files[str(path)] = before.files.get(str(path), (present[path], ""))[0], text or ""
    if (local := changes.postfix.get(postfix.LOCAL_MILTERS)) is not None:
        before = before._replace(local_milters=(postfix.setting(postfix.LOCAL_MILTERS, expanded=False), local))
    plugins = {protocol: {*plugins_of(protocol), "sieve"} for protocol in DELIVERY}
    present[_record()] = text_of(_record())
    write_whole(_record(), json.dumps(before._replace(address=plan.address)))
    try:
        _write(changes.files)
        if any(set(plugins_of(protocol)) != wanted for protocol, wanted in plugins.items()) or not runs_our_script():
            raise SourceError("Dovecot's settings clash with ours; make `!include_try spamfilter.conf` their last line")
        output_of("sievec", next(str(path) for path in plan.files if path.suffix == ".sieve"))
    except (SourceError, OSError) as error:
        _write(present)
        raise SourceError(f"{error}; the files have been put back") from error
    os.chown(server_config(), 0, user.pw_gid)
    os.chmod(server_config(), 0o640)
    _run(warn, "doveadm reload")

    yield "Learning from the mailboxes."
    environment = os.environ | {"SPAMFILTER_CONFIG": str(server_config()), "SPAMFILTER_DB": plan.store}
    if subprocess.run(own_command("sync", "dovecot:", "--no-move"), env=environment).returncode:
        warn("not every mailbox was learned; each later pass tries again")
    _run(warn, "systemctl daemon-reload", f"systemctl enable {DAEMON} {TIMER}", f"systemctl restart {DAEMON} {TIMER}")
    time.sleep(_START_SECONDS)
    try:
        output_of("systemctl", "is-active", DAEMON)
    except SourceError:
        warn("the daemon is not running; `journalctl -u spamfilter` says why")
    _change_postfix(changes.postfix, warn)


def changes_to_undo() -> Changes:
    if not (before := _load()):
        raise SettingsError(f"`setup --server` has left nothing to undo in {_record().parent}")
    files = {Path(path): _undone(Path(path), *texts) for path, texts in before.files.items()}
    milters = [each for each in postfix.milters() if not postfix.is_entry_for(each, before.address)]
    for at, each in enumerate(before.milters):  # others may have come or gone since
        if postfix.is_entry_for(each, before.address):
            milters.insert(at, each)
    settings = {postfix.MILTERS: " ".join(milters)}
    if before.local_milters and postfix.setting(postfix.LOCAL_MILTERS, expanded=False) == before.local_milters[1]:
        settings[postfix.LOCAL_MILTERS] = before.local_milters[0]
    if files.get(server_config(), "") is None:  # it names the store, and may have the keeper's own settings
        del files[server_config()]
    return _differing(files, settings)


def undo(changes: Changes, warn: Warn) -> None:
    """Put back what was there. Postfix comes first. The store stays."""
    _change_postfix(changes.postfix, warn)
    _run(warn, f"systemctl disable --now {TIMER}")
    if not (has_daemon := changes.files.get(unit_folder() / DAEMON, "") is not None):
        _run(warn, f"systemctl disable --now {DAEMON}")
    _write(changes.files)
    _record().unlink()
    _run(warn, "doveadm reload")
    _run(warn, "systemctl daemon-reload", *[f"systemctl try-restart {DAEMON}"] * has_daemon)


def _differing(files: Mapping[Path, str | None], settings: dict[str, str]) -> Changes:
    return Changes(
        {path: text for path, text in files.items() if text != text_of(path)},
        {name: value for name, value in settings.items() if value != postfix.setting(name, expanded=False)},
    )


def _undone(path: Path, former: str | None, written: str) -> str | None:
    """Return what a file is to hold again. Of one that we only added to, later changes are kept."""
    if former and written.startswith(former.rstrip()) and (present := text_of(path)) not in (None, written):
        return (present or "").replace(written.removeprefix(former.rstrip()).lstrip("\n"), "")
    return former


def _check_installation(plan: Plan) -> None:
    folder = os.path.dirname(plan.store)
    for path in (sys.executable, os.path.realpath(sys.executable), plan.store):
        if path.startswith(_HIDDEN):
            raise SettingsError(f"the daemon may not use {path}; install in /opt, and keep the store in /var/lib")
    is_own = has_user(plan) and os.path.isdir(folder) and os.stat(folder).st_uid == pwd.getpwnam(plan.user).pw_uid
    others = [path for path in glob(f"{escape(folder)}/*") if not path.startswith(plan.store) and ".backup" not in path]
    if others and not is_own:
        raise SettingsError(f"the store needs a folder of its own, and {folder} holds {os.path.basename(others[0])}")


def _check_that_it_runs(user: pwd.struct_passwd) -> None:
    with suppress(OSError):
        as_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": ()}
        if not subprocess.run(own_command("--version"), capture_output=True, cwd="/", **as_user).returncode:  # type: ignore[call-overload]
            return
    raise SettingsError(f"the user {user.pw_name} cannot run {sys.executable}, so nothing was changed")


def _write(files: dict[Path, str | None]) -> None:
    for path, text in files.items():
        if text is not None:
            write_whole(path, text, 0o644)
            continue
        for each in (path, *[path.with_suffix(".svbin")] * (path.suffix == ".sieve")):
            each.unlink(missing_ok=True)


def _change_postfix(settings: dict[str, str], warn: Warn) -> None:
    if settings:
        postfix.change(settings)
        _run(warn, "postfix reload")


def _run(warn: Warn, *commands: str) -> None:
    """Run commands in turn. If one fails, say which are left to run."""
    for at, command in enumerate(commands):
        try:
            output_of(*command.split())
        except SourceError as error:
            warn(f"{error}; run `{' && '.join(commands[at:])}` when that is mended")
            return


def _record() -> Path:
    return server_config().with_name("before-setup.json")


def _load() -> _Before | None:
    try:
        return _Before(*json.loads(text)) if (text := text_of(_record())) else None
    except (ValueError, TypeError) as error:
        raise SettingsError(f"{_record()} is damaged; delete it, and undo the earlier setup by hand") from error

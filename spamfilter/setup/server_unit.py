"""Read the unit of a daemon that is already there, so that a new one keeps what it was given."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from spamfilter.errors import SettingsError
from spamfilter.setup.config_file import text_of

_KNOWN = """Description After Before ExecStart ExecReload Environment User StateDirectory AmbientCapabilities
    NoNewPrivileges ProtectSystem ReadWritePaths ProtectHome PrivateTmp Restart WantedBy""".split()


class Unit(NamedTuple):
    db: str | None
    milter: str | None
    user: str | None
    flags: list[str]  # the rest of those of `serve`, but for --per-user
    variables: dict[str, str]


def read_unit(path: Path) -> Unit:
    """Raise if it has a setting that ours would drop."""
    text = re.sub(r"\\\r?\n", " ", text_of(path) or "")
    lines = re.findall(r"(?m)^\s*(\w+)\s*=\s*(.*?)\s*$", text.replace("%%", "%").replace("$$", "$"))
    if unknown := [key for key, _ in lines if key not in _KNOWN]:
        raise SettingsError(f"setup would drop {unknown[0]}= from {path}; move it with `systemctl edit spamfilter`")
    try:
        words, pairs = (
            [w for key, value in lines if key == name for w in shlex.split(value)]
            for name in ("ExecStart", "Environment")
        )
    except ValueError as error:
        raise SettingsError(f"{path} cannot be read: {error}") from error
    arguments = words[words.index("serve") + 1 :] if "serve" in words else []
    flags = [part for word in arguments if word != "--per-user" for part in word.split("=", 1)]
    variables = dict(each.partition("=")[::2] for each in pairs)
    named = variables.pop("SPAMFILTER_DB", None)
    return Unit(_take(flags, "--db") or named, _take(flags, "--milter"), dict(lines).get("User"), flags, variables)


def _take(flags: list[str], name: str) -> str | None:
    """Remove an option, and return its value."""
    if name not in flags[:-1]:
        return None
    del flags[at := flags.index(name)]
    return flags.pop(at)

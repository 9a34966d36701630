"""Install the systemd or launchd user service that runs `spamfilter sync --watch` on every saved account."""

import html
import os
import plistlib
import re
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path

from spamfilter._primitives.programs import output_of
from spamfilter.errors import SourceError

# The variables that locate the settings, the store, and programs such as a password command.
_PASSED_ON = """PATH SPAMFILTER_CONFIG XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME NOTMUCH_CONFIG SSL_CERT_FILE
    GNUPGHOME PASSWORD_STORE_DIR""".split()
_TRIES = 10
_BY_SHELL = "/bin/sh -c 'exec \"$$@\"' sh "  # for a program whose path systemd refuses
_UNIT = """[Unit]
Description=spamfilter: learn from mail folders, and file spam

[Service]
ExecStart={command}
{environment}
Restart=always
RestartSec=60

[Install]
WantedBy=default.target
"""


def own_command(*arguments: str) -> list[str]:
    """Return a command line for this installation, which works in any folder and with any PATH."""
    return [sys.executable, "-P", "-m", "spamfilter", *arguments]


def _environment() -> dict[str, str]:
    passed = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    return {name: value if name == "PATH" else os.path.abspath(value) for name, value in passed.items()}


class Autostart(ABC):
    path: Path
    kind: str
    how_to_start: str
    how_to_see_log: str

    @abstractmethod
    def install(self) -> str:
        """Write the service file, and start or restart it. Return any error, or ""."""

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def program(self) -> str:
        """Return the program that the service file runs."""

    def _write(self, content: bytes) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(content)


class Systemd(Autostart):
    kind = "systemd user unit"
    _NAME = "spamfilter-sync.service"
    how_to_start = f"systemctl --user enable --now {_NAME}"
    how_to_see_log = f"journalctl --user -u {_NAME}"

    def __init__(self) -> None:
        self.path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user", self._NAME)

    def install(self) -> str:
        settings = [f"Environment={quoted(f'{name}={value}')}" for name, value in _environment().items()]
        command = exec_line(own_command("sync", "--watch"))
        self._write(os.fsencode(_UNIT.format(command=command, environment="\n".join(settings))))
        return self._tell("daemon-reload") or self._tell("enable", self._NAME) or self._tell("restart", self._NAME)

    def remove(self) -> None:
        self._tell("disable", "--now", self._NAME)
        self.path.unlink(missing_ok=True)
        self._tell("daemon-reload")

    def is_running(self) -> bool:
        return not self._tell("is-active", self._NAME)

    def program(self) -> str:
        unit = os.fsdecode(self.path.read_bytes()).replace(_BY_SHELL, "")
        found = re.search(r'(?m)^ExecStart=(?:"((?:\\.|[^"])*)"|(\S+))', unit)
        return re.sub(r"[\\%$](.)", r"\1", found[1] or found[2] or "") if found else ""

    def _tell(self, *arguments: str) -> str:
        return _failure("systemctl", "--user", *arguments)


class Launchd(Autostart):
    kind = "launchd agent"
    _LABEL = "spamfilter.sync"

    def __init__(self) -> None:
        self.path = Path.home() / f"Library/LaunchAgents/{self._LABEL}.plist"
        self._log, self._domain = Path.home() / "Library/Logs/spamfilter.log", f"gui/{os.getuid()}"
        self.how_to_start, self.how_to_see_log = f"launchctl bootstrap {self._domain} {self.path}", f"tail {self._log}"

    def install(self) -> str:
        command = own_command("sync", "--watch")
        agent = {"Label": self._LABEL, "ProgramArguments": command, "EnvironmentVariables": _environment()}
        logs = dict.fromkeys(("StandardOutPath", "StandardErrorPath"), str(self._log))
        was_running = self.is_running()
        self.remove()
        self._write(plistlib.dumps({**agent, **logs, "RunAtLoad": True, "KeepAlive": True, "ThrottleInterval": 60}))
        for _ in range(_TRIES):  # bootout returns before the old agent has gone, and until then this fails
            if not (failure := _failure("launchctl", "bootstrap", self._domain, str(self.path))) or not was_running:
                break
            time.sleep(1)
        return failure

    def remove(self) -> None:
        _failure("launchctl", "bootout", f"{self._domain}/{self._LABEL}")
        self.path.unlink(missing_ok=True)

    def is_running(self) -> bool:
        return not _failure("launchctl", "print", f"{self._domain}/{self._LABEL}")

    def program(self) -> str:
        found = re.search(
            r"ProgramArguments</key>\s*<array>\s*<string>([^<]*)", self.path.read_text("utf-8", "replace")
        )
        return html.unescape(found[1]) if found else ""


def own_autostart() -> Autostart:
    return Launchd() if sys.platform == "darwin" else Systemd()


def exec_line(command: list[str]) -> str:
    """Spell a command for a unit's ExecStart."""
    line = " ".join(map(quoted, command)).replace("$", "$$")
    return _BY_SHELL + line if re.search(r"[\"'\\$*?[]", command[0]) else line


def quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.:=+-]+", word):
        return word
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%").replace("\n", "\\n"))


def _failure(*command: str) -> str:
    try:
        output_of(*command)
    except SourceError as error:
        return str(error)
    return ""

"""Other processes: the product's command line, its daemon and its peers."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

Command = Sequence[object]
SPAMFILTER = (sys.executable, "-m", "spamfilter")


def installed(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise click.ClickException(f"this needs {program}; on Debian, run `apt install {program}`")


def run(command: Command, stdin: bytes = b"", codes: Container[int] = (0,)) -> subprocess.CompletedProcess[bytes]:
    words = list(map(str, command))
    done = subprocess.run(words, input=stdin, capture_output=True)
    if done.returncode not in codes:
        raise click.ClickException(
            f"`{' '.join(words)}` exited {done.returncode}: {done.stderr.decode(errors='replace')}"
        )
    return done


def use_default_settings(empty_folder: Path) -> None:
    """Keep the user's own settings from the processes that this one starts."""
    for name in [name for name in os.environ if name.startswith("SPAMFILTER_")]:
        del os.environ[name]
    os.environ["XDG_CONFIG_HOME"] = str(empty_folder)


@contextmanager
def daemon(db: Path | str, log: Path, *options: str) -> Iterator[int]:
    """Serve spamd on loopback, and yield the port."""
    command = [*SPAMFILTER, "serve", "--spamd", "127.0.0.1:0", "--db", str(db), *options]
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr) as process:
        try:
            while not (announced := re.search(r"listening on .*:(\d+)\n", log.read_text())):
                if process.poll() is not None:
                    raise click.ClickException(log.read_text())
                time.sleep(0.05)
            yield int(announced[1])
        finally:
            process.terminate()

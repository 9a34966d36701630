"""Run the programs of a mail server."""

import os
import shutil
import subprocess

from spamfilter.errors import SourceError, describe

_SECONDS = 120


def find(name: str) -> str | None:
    return shutil.which(name, path=f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/usr/local/sbin")


def output_of(name: str, *arguments: str) -> str:
    """Return what a program prints. If it fails, raise with its first words."""
    if not (program := find(name)):
        raise SourceError(f"{name} is not installed")
    try:
        done = subprocess.run([program, *arguments], capture_output=True, stdin=subprocess.DEVNULL, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SourceError(f"{name}: {describe(error)}") from error
    if done.returncode:
        reason = os.fsdecode(done.stderr).strip().partition("\n")[0][:300]
        raise SourceError(f"{name} failed: {reason or f'it exited with {done.returncode}'}")
    return os.fsdecode(done.stdout).rstrip("\n")

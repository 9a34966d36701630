"""Change the config file, and keep its comments and layout."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from spamfilter.accounts.saved import AccountSettings
from spamfilter.settings import ACCOUNTS, config_path


def with_account(path: Path, name: str, account: AccountSettings, settings: Mapping[str, object]) -> str:
    """Return a config file's text with an account saved in it, and with these settings."""
    document = _read(path)
    for key, value in settings.items():
        document[_spelling(document, key)] = value
    values = {key: list(v) if isinstance(v, tuple) else v for key, v in account._asdict().items() if v}
    accounts = document.setdefault(_spelling(document, ACCOUNTS), tomlkit.table(is_super_table=True))
    if accounts.get(name) != values:
        accounts[name] = values
    return tomlkit.dumps(document)


def save_account(name: str, account: AccountSettings, db: str | None) -> None:
    """Save an account in the config file, and `db`, if given, as the default store."""
    write_whole(path := Path(config_path()), with_account(path, name, account, {"db": db} if db else {}))


def drop_account(name: str) -> None:
    document = _read(path := Path(config_path()))
    del document[key := _spelling(document, ACCOUNTS)][name]
    if key in document and not document[key]:
        del document[key]
    write_whole(path, tomlkit.dumps(document))


def text_of(path: Path) -> str | None:
    return os.fsdecode(path.read_bytes()) if path.exists() else None


def write_whole(path: Path, text: str, mode: int = 0o600) -> None:
    """Replace a file atomically, keeping its owner and mode. A new one is private, as a URL may hold a password."""
    (path := path.resolve()).parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(text.encode(errors="surrogateescape"))
            file.flush()
            os.fsync(descriptor)
            os.fchmod(descriptor, path.stat().st_mode if path.exists() else mode)
            with suppress(FileNotFoundError, PermissionError):
                os.fchown(descriptor, path.stat().st_uid, path.stat().st_gid)
        os.replace(partial, path)
    except BaseException:
        os.unlink(partial)
        raise


def _read(path: Path) -> Any:
    return tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")


def _spelling(document: Any, name: str) -> str:
    return next((key for key in document if key.lower().replace("-", "_") == name), name)

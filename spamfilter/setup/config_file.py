"""Change the config file, and keep its comments and layout."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit

from spamfilter.accounts.saved import AccountSettings
from spamfilter.settings import ACCOUNTS, config_path


def save_account(name: str, account: AccountSettings, db: str | None) -> None:
    """Save an account in the config file, and `db`, if given, as the default store."""
    with _editing() as document:
        if db:
            document[_spelling(document, "db")] = db
        values = {key: list(v) if isinstance(v, tuple) else v for key, v in account._asdict().items() if v}
        document.setdefault(_spelling(document, ACCOUNTS), tomlkit.table(is_super_table=True))[name] = values


def drop_account(name: str) -> None:
    with _editing() as document:
        del document[key := _spelling(document, ACCOUNTS)][name]
        if key in document and not document[key]:
            del document[key]


def _spelling(document: Any, name: str) -> str:
    return next((key for key in document if key.lower() == name), name)


@contextmanager
def _editing() -> Iterator[Any]:
    """Yield the parsed config, then save it atomically. The file is private, as a store's URL may hold a password."""
    path, text = os.path.realpath(config_path()), ""
    if os.path.exists(path):
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    yield (document := tomlkit.parse(text))
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=os.path.dirname(path))
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(tomlkit.dumps(document))
        os.replace(partial, path)
    except BaseException:
        os.unlink(partial)
        raise

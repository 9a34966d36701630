"""Settings: flags first, then SPAMFILTER_* in the environment, then config.toml in the user's config folder."""

import math
import os
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import platformdirs

from spamfilter.errors import SettingsError
from spamfilter.mail.decoding import find_charset
from spamfilter.models import DEFAULT_MODEL, MODEL_NAMES

ACCOUNTS = "accounts"  # the table of the config file that `accounts.saved` reads
SERVER_CONFIG = "/etc/spamfilter/config.toml"


class Settings(NamedTuple):
    db: str = ""  # empty for the default file
    model: str = DEFAULT_MODEL
    alpha: float | None = None  # None for the model's own
    cost_ratio: float = 99.0
    unsure_above: float = 0.5
    default_charset: str = "utf-8"
    keep: int = 50_000  # messages of each class; 0 for no bound
    grace_days: float = 3.0
    on_failure: str = "defer"
    history_days: float = 90.0  # 0 for no history
    history_rows: int = 50_000
    authserv_ids: Sequence[str] = ()  # of the servers whose Authentication-Results are trusted, in lower case

    @property
    def keeps_history(self) -> bool:
        return bool(self.history_days and self.history_rows)


# How each setting is read from text, what it must satisfy, and how to say so.
_RULES: dict[str, tuple[Callable[[str], Any], Callable[[Any], object], str]] = {
    "db": (os.path.expanduser, bool, "a file or a redis:// URL"),
    "model": (str.lower, MODEL_NAMES.__contains__, f"one of {', '.join(MODEL_NAMES)}"),
    "alpha": (float, lambda value: 1e-9 <= value <= 1e9, "a number from 1e-9 to 1e9"),
    "cost_ratio": (float, lambda value: 0 < value < math.inf, "a number above 0"),
    "unsure_above": (float, lambda value: 0 <= value <= 1, "a probability, from 0 to 1"),
    "default_charset": (str.lower, find_charset, "a charset such as utf-8, gb18030 or windows-1252"),
    "keep": (int, lambda value: value >= 0, "a whole number, 0 for no bound"),
    "grace_days": (float, lambda value: 0 <= value < math.inf, "a number of days, 0 or more"),
    "on_failure": (str.lower, ("defer", "pass").__contains__, "defer or pass"),
    "history_days": (float, lambda value: 0 <= value <= 10_000, "a number of days up to 10,000, 0 for no history"),
    "history_rows": (int, lambda value: 0 <= value <= 10**7, "a whole number up to 10,000,000, 0 for no history"),
    "authserv_ids": (
        lambda text: tuple(text.lower().replace(",", " ").split()),
        lambda names: all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in names),
        "a list of server names such as mx.example.org, with no wildcards",
    ),
}


def config_path() -> str:
    """Return the user's own file, or if they have none the mail server's, which only root and the daemon can read."""
    own = os.path.join(platformdirs.user_config_dir("spamfilter"), "config.toml")
    is_servers = not os.path.exists(own) and os.access(SERVER_CONFIG, os.R_OK)
    return os.environ.get("SPAMFILTER_CONFIG") or (SERVER_CONFIG if is_servers else own)


def load_settings(**flags: object) -> Settings:
    """Resolve every setting. A flag that is None was not given."""
    given = _from_config(config_path())
    for name in _RULES:
        variable = f"SPAMFILTER_{name.upper()}"
        if flags.get(name) is not None:
            given[name] = flags[name], name.replace("_", "-")
        elif os.environ.get(variable):
            given[name] = os.environ[variable], variable
    values = {name: _parse(name, value, origin) for name, (value, origin) in given.items()}
    if "db" not in values:
        values["db"] = _default_store()
    return Settings(**values)


def checked_settings(**given: object) -> Settings:
    """Take these values alone, with no config file or environment."""
    return Settings(**{name: _parse(name, value, name) for name, value in given.items() if value is not None})


def configured_store() -> str:
    """Return the store that is used without a flag or the environment."""
    if given := _from_config(config_path()).get("db"):
        return str(_parse("db", *given))
    return _default_store()


def _default_store() -> str:
    return os.path.join(platformdirs.user_data_dir("spamfilter"), "store.db")


def _parse(name: str, value: object, origin: str) -> Any:
    convert, valid, expected = _RULES[name]
    if name == "authserv_ids" and isinstance(value, list | tuple) and all(isinstance(v, str) for v in value):
        value = ",".join(value)
    try:
        parsed = convert(str(value).strip())
        if valid(parsed) and not isinstance(value, list | dict | bool):
            return parsed
    except ValueError:
        pass
    raise SettingsError(f"{origin} must be {expected}, not {value!r}")


def read_config(path: str) -> dict[str, Any]:
    """Return the file's tables and values, with the outermost names in one spelling."""
    if not os.path.exists(path) and not os.environ.get("SPAMFILTER_CONFIG"):
        return {}
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            table = tomllib.loads(file.read())
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from error
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def _from_config(path: str) -> dict[str, tuple[object, str]]:
    given = {key: (value, f"{key} in {path}") for key, value in read_config(path).items() if key != ACCOUNTS}
    if unknown := given.keys() - _RULES.keys():
        raise SettingsError(f"{path}: no setting is named {min(unknown)!r}; there are {', '.join(_RULES)}")
    db, origin = given.get("db", (None, ""))
    if isinstance(db, str) and db and ":" not in db:  # or a delivery agent and a shell would use different stores
        given["db"] = os.path.join(os.path.dirname(os.path.abspath(path)), os.path.expanduser(db)), origin
    return given

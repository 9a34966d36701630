"""Errors whose text is fit to show a user as it is."""


class SpamfilterError(Exception):
    """The base of every error that the filter raises on purpose."""


class SourceError(SpamfilterError):
    """Mail could not be read from where the user pointed."""


class StoreError(SpamfilterError):
    """The store is unreachable, busy, full, damaged, foreign or too new."""


class SettingsError(SpamfilterError, ValueError):
    """A setting has a value that cannot be used."""


def describe(error: BaseException) -> str:
    """Say in a line what went wrong, where a traceback would help nobody."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, SpamfilterError) else f"{type(error).__name__}: {error}"

"""Where learning is kept. `Ledger` holds the rules; a `Store` only keeps records and counts, atomically."""

from spamfilter.errors import StoreError
from spamfilter.store.base import Store

IN_MEMORY = ":memory:"


def is_url(location: str) -> bool:
    """A mistyped URL must not become the name of a file, password and all."""
    return "://" in location or location.lower().startswith(("redis:", "rediss:", "unix:", "redis//", "rediss//"))


def open_store(location: str) -> Store:
    """Name a store. Nothing is read, and nothing created, until it is used."""
    if location == IN_MEMORY:
        from spamfilter.store.memory import MemoryStore

        return MemoryStore()
    if is_url(location):
        try:
            from spamfilter.store.redis.link import RedisLink
            from spamfilter.store.redis.store import RedisStore
        except ModuleNotFoundError as error:
            raise StoreError("a store on Redis needs the redis extra: pip install '.[redis]' in the project") from error
        return RedisStore(RedisLink(location))
    from spamfilter.store.sqlite.file import SqliteFile
    from spamfilter.store.sqlite.store import SqliteStore

    return SqliteStore(SqliteFile(location))

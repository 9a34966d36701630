"""The connection to a Redis server or cluster: made on first use, and again after a failure or a fork."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from spamfilter.errors import StoreError
from spamfilter.store.base import DamageError, occupied
from spamfilter.store.redis import scripts
from spamfilter.store.redis.url import parse_url

_DEFAULTS = {"socket_connect_timeout": 3, "socket_timeout": 10, "protocol": 2}
_FAILURES = exceptions.RedisError, exceptions.RedisClusterException, OSError, UnicodeError
_MOST_NODES = 4  # that are tried in turn
_FIRST_DROP = 1 << 16  # bytes of history that a full server gives up; it doubles until the write fits


class RedisLink:
    def __init__(self, url: str) -> None:
        self._url = parse_url(url)
        self.location = self._url.location
        self._client: Any = None
        self._process = 0
        self._known_urls = [self._url.text]

    def call(self, command: str, key: str, *args: str | bytes) -> Any:
        return self._send(key, lambda client: client.execute_command(command, key, *args))

    def run(self, script: str, keys: Sequence[str], *args: str | bytes | int) -> Any:
        return self._send(keys[0], lambda client: _evaluate(client, script, keys, *args))

    def is_cluster(self) -> bool:
        with self._explained():
            return isinstance(self._connect(), redis.RedisCluster)

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None and self._process == os.getpid():
            client.close()

    def _send(self, key: str, request: Callable[[Any], Any]) -> Any:
        """Make a request. While the key's server is too full for it, drop the oldest history there and try again."""
        with self._explained():
            client, size = self._connect(), _FIRST_DROP
            while True:
                try:
                    return request(client)
                except exceptions.ResponseError as error:
                    if "maxmemory" not in str(error) or not _drop_history(client, key, size):
                        raise
                size *= 2

    def _connect(self) -> Any:
        """Of a cluster, any node that was once seen will do, since the one that was named may be the one that died."""
        if self._client is None or self._process != os.getpid():
            for url in self._known_urls[:-1]:
                with suppress(*_FAILURES):
                    return self._connect_to(url)
                self.close()
            return self._connect_to(self._known_urls[-1])
        return self._client

    def _connect_to(self, url: str) -> Any:
        # One retry replaces a connection that has gone stale. More would only keep the mail waiting.
        retry = Retry(NoBackoff(), 1, (exceptions.ConnectionError,))
        # The client is kept first so that `close` finds it, should the greeting fail.
        self._client, self._process = redis.Redis.from_url(url, retry=retry, **_DEFAULTS), os.getpid()
        greeting = self._client.execute_command("HELLO", 2)
        if dict(zip(greeting[::2], greeting[1::2], strict=True)).get(b"mode") == b"cluster":
            self.close()
            self._client = redis.RedisCluster.from_url(url, retry=retry, **_DEFAULTS)
            others = [self._url.at(node.host, node.port) for node in self._client.get_nodes()]
            self._known_urls = list(dict.fromkeys([url, self._url.text, *others]))[:_MOST_NODES]
        return self._client

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            self.close()
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> StoreError:
        text = str(error)
        if scripts.DAMAGED in text or "WRONGTYPE" in text:
            return DamageError(self.location, "some of its keys have been evicted, deleted or overwritten")
        if scripts.OCCUPIED in text:
            return occupied(self.location)
        if scripts.NEWER in text:
            problem = "was written by a newer spamfilter; upgrade to use it"
        elif scripts.OVERTAKEN in text:
            problem = "is being restored by another process"
        elif isinstance(error, exceptions.AuthenticationError):
            problem = "did not accept the user name and password, or wants them: redis://[USER]:PASSWORD@HOST"
        elif "maxmemory" in text:
            problem = "is out of memory; nothing is half written. Raise its maxmemory, or run `spamfilter prune`"
        elif isinstance(error, exceptions.ResponseError):
            problem = f"refused a command: {self._url.censor(text)}"
        else:
            problem = f"cannot be reached: {self._url.censor(text)}"
        return StoreError(f"{self.location} {problem}")


def _drop_history(client: Any, key: str, size: int) -> bool:
    """Free `size` bytes of history on the server that has the key. Return whether it had any."""
    keys = scripts.HISTORY_KEYS
    node_of = getattr(client, "get_node_from_key", None)  # only a cluster has it
    if node_of and node_of(key) != node_of(keys[0]):
        return False
    return bool(_evaluate(client, scripts.DROP_HISTORY, keys, size))


def _evaluate(client: Any, script: str, keys: Sequence[str], *args: str | bytes | int) -> Any:
    try:
        return client.evalsha(_sha(script), len(keys), *keys, *args)
    except exceptions.NoScriptError:
        return client.eval(script, len(keys), *keys, *args)


@cache
def _sha(script: str) -> str:
    return hashlib.sha1(script.encode(), usedforsecurity=False).hexdigest()

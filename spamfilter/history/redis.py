"""The history on Redis, which all hosts share. On a cluster it lies on the node that has the site's model."""

from collections.abc import Mapping, Sequence

from spamfilter.history.backend import MOST_DROPPED, HistoryBackend, Item
from spamfilter.store.redis.link import RedisLink
from spamfilter.store.redis.url import parse_url

# A sorted set by time, whose members are `TIME ALIAS ROW`; the details by time; the links by alias.
_KEYS = [f"spamfilter:{{user=}}:history:{part}" for part in ("rows", "details", "links")]

# The oldest time to keep, the most rows to keep, the most to drop, and then the items.
_ADD = """
local rows, details, links = unpack(KEYS)
for at = 4, #ARGV, 4 do
  local time, alias = ARGV[at], ARGV[at + 1]
  while redis.call('HSETNX', details, time, ARGV[at + 3]) == 0 do time = string.format('%.0f', time + 1) end
  redis.call('ZADD', rows, time, time .. ' ' .. alias .. ' ' .. ARGV[at + 2])
  if alias ~= '' then redis.call('HSETNX', links, alias, '') end
end
local surplus = math.max(redis.call('ZCOUNT', rows, 0, '(' .. ARGV[1]), redis.call('ZCARD', rows) - ARGV[2])
local dropped = surplus > 0 and redis.call('ZPOPMIN', rows, math.min(surplus, tonumber(ARGV[3]))) or {}
for at = 1, #dropped, 2 do
  local time, alias = string.match(dropped[at], '^(%d+) (%S*) ')
  redis.call('HDEL', details, time)
  redis.call('HDEL', links, alias)
end
"""
_LINK = """
for at = 1, #ARGV, 2 do
  if redis.call('HEXISTS', KEYS[3], ARGV[at]) == 1 then redis.call('HSET', KEYS[3], ARGV[at], ARGV[at + 1]) end
end
"""


class RedisHistory(HistoryBackend):
    def __init__(self, url: str) -> None:
        self._link = RedisLink(parse_url(url))
        self.location = self._link.location

    def add(self, items: Sequence[Item], oldest: int, most: int) -> None:
        values = [value for time, alias, row, detail in items for value in (b"%d" % time, alias.encode(), row, detail)]
        self._link.run(_ADD, _KEYS, oldest, most, len(items) + MOST_DROPPED, *values)

    def page(self, before: int, size: int) -> list[tuple[int, bytes]]:
        members = self._link.call("ZREVRANGEBYSCORE", _KEYS[0], f"({before}", "0", "LIMIT", "0", str(size))
        return [(int(time), row) for time, _, row in (member.split(b" ", 2) for member in members)]

    def detail(self, time: int) -> bytes | None:
        detail: bytes | None = self._link.call("HGET", _KEYS[1], str(time))
        return detail

    def links(self, aliases: Sequence[str]) -> dict[str, str]:
        texts = self._link.call("HMGET", _KEYS[2], *aliases) if aliases else []
        return {alias: text.decode() for alias, text in zip(aliases, texts, strict=True) if text is not None}

    def link(self, texts: Mapping[str, str]) -> None:
        self._link.run(_LINK, _KEYS, *(text for pair in texts.items() for text in pair))

    def clear(self) -> None:
        self._link.call("UNLINK", *_KEYS)

    def close(self) -> None:
        self._link.close()

"""The history on Redis, which all hosts share. On a cluster it lies on the node that has the site's model."""

from collections.abc import Sequence

from spamfilter.history.backend import MOST_BYTES_DROPPED, MOST_DROPPED, HistoryBackend, Item, most_bytes
from spamfilter.store.redis.link import RedisLink
from spamfilter.store.redis.scripts import HISTORY
from spamfilter.store.redis.scripts import HISTORY_KEYS as _KEYS

# The oldest time to keep, the most rows and bytes to keep, and then the items.
_ADD = f"""{HISTORY}
local info = tostring(redis.pcall('INFO', 'memory')) -- which may be denied
local limit = tonumber(string.match(info, '%smaxmemory:(%d+)')) or 0
local free = limit > 0 and limit - string.match(info, 'used_memory:(%d+)') or math.huge
-- Take at most half of the memory that other data leaves.
local room = math.max(math.min(tonumber(ARGV[3]), (bytes() + free) / 2), bytes() - {MOST_BYTES_DROPPED})

for at = 4, #ARGV, 4 do
  local time, alias = ARGV[at], ARGV[at + 1]
  while call('HSETNX', details, time, ARGV[at + 3]) == 0 do time = string.format('%.0f', time + 1) end
  local member = time .. ' ' .. alias .. ' ' .. ARGV[at + 2]
  call('ZADD', rows, time, member)
  index(member)
  if alias ~= '' then call('HSETNX', links, alias, '') end -- older releases know a row's alias by this
end
local surplus = math.max(call('ZCOUNT', rows, 0, '(' .. ARGV[1]), call('ZCARD', rows) - ARGV[2])
drop(math.min(surplus, (#ARGV - 3) / 4 + {MOST_DROPPED}), room)
"""
_REPLACE = f"""{HISTORY}
local time, alias, row, detail = unpack(ARGV)
local old, start = call('ZRANGEBYSCORE', rows, time, time)[1] or '', time .. ' ' .. alias .. ' '
if string.sub(old, 1, #start) ~= start then return end
remove(old)
call('ZADD', rows, time, start .. row)
call('HSET', details, time, detail)
index(start .. row)
"""
# Aliases, with spaces between -> their members of `rows`.
_FIND = f"""{HISTORY}
local found = {{}}
for alias in string.gmatch(ARGV[1], '%S+') do
  for _, entry in ipairs(entries(alias, -1)) do
    local time = string.match(entry, '%d+$')
    found[#found + 1] = call('ZRANGEBYSCORE', rows, time, time)[1]
  end
end
return found
"""


class RedisHistory(HistoryBackend):
    def __init__(self, url: str) -> None:
        self._link = RedisLink(url)
        self.location = self._link.location

    def add(self, items: Sequence[Item], oldest: int, most: int) -> None:
        values = [value for time, alias, row, detail in items for value in (b"%d" % time, alias.encode(), row, detail)]
        self._link.run(_ADD, _KEYS, oldest, most, most_bytes(most), *values)

    def replace(self, item: Item) -> None:
        self._link.run(_REPLACE, _KEYS, *item)

    def page(self, before: int, size: int) -> list[tuple[int, bytes]]:
        return _rows(self._link.call("ZREVRANGEBYSCORE", _KEYS[0], f"({before}", "0", "LIMIT", "0", str(size)))

    def find(self, aliases: Sequence[str]) -> list[tuple[int, bytes]]:
        return sorted(_rows(self._link.run(_FIND, _KEYS, " ".join(set(aliases)))), reverse=True)

    def detail(self, time: int) -> bytes | None:
        detail: bytes | None = self._link.call("HGET", _KEYS[1], str(time))
        return detail

    def old_links(self, aliases: Sequence[str]) -> dict[str, list[str]]:
        texts = self._link.call("HMGET", _KEYS[2], *aliases) if aliases else []
        return {
            alias: text.decode().split() for alias, text in zip(aliases, texts, strict=True) if text and text.strip()
        }

    def clear(self) -> None:
        self._link.call("UNLINK", *_KEYS)

    def close(self) -> None:
        self._link.close()


def _rows(members: list[bytes]) -> list[tuple[int, bytes]]:
    return [(int(time), row) for time, _, row in (member.split(b" ", 2) for member in members)]

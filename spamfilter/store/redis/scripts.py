"""The Lua that runs on the server, where each script is atomic. docs/reference/storage.md describes the keys.

A script on a namespace takes its keys in the order of PARTS, and answers first with its stamp: a random value that
every commit replaces, empty while there is no namespace. Ids and counts travel packed, since the client pays for each
argument and each item of a reply.
"""

LAYOUT = 1
PARTS = "head", "records", "keys", "counts"
DEPTH = 18  # a block holds the ids that share this many first bits
FIELD_BYTES = 3  # a block's number, little-endian, names its field

NEWER, DAMAGED, OCCUPIED, OVERTAKEN = "SPAMFILTER-NEWER", "SPAMFILTER-DAMAGED", "SPAMFILTER-FULL", "SPAMFILTER-LATE"

_NAMESPACE = f"""
local head, records, keys, counts = unpack(KEYS)
local layout, stamp, n_records, n_blocks = unpack(redis.call('HMGET', head, 'layout', 'stamp', 'records', 'blocks'))
if (tonumber(layout) or 0) > {LAYOUT} then return redis.error_reply('{NEWER} layout') end
stamp, n_records, n_blocks = stamp or '', tonumber(n_records) or 0, tonumber(n_blocks) or 0
if redis.call('HLEN', records) ~= n_records or redis.call('ZCARD', keys) ~= n_records
    or redis.call('HLEN', counts) ~= n_blocks then
  return redis.error_reply('{DAMAGED} keys')
end

-- Lua unpacks only a few thousand values at once.
local function in_batches(command, key, items, first, last)
  local replies = {{}}
  for at = first, last, 2000 do
    local reply = redis.call(command, key, unpack(items, at, math.min(at + 1999, last)))
    if command == 'HMGET' then
      for n = 1, #reply do replies[at - first + n] = reply[n] end
    end
  end
  return replies
end
"""

STAMP = _NAMESPACE + "return {stamp}"

# Packed ids, then record keys -> packed counts, records.
FETCH = f"""{_NAMESPACE}
local ids, fields, found = ARGV[1], {{}}, {{}}
local sub, find, byte, char = string.sub, string.find, string.byte, string.char
for n = 1, #ids / 8 do
  local low, middle, high = byte(ids, 8 * n - 2, 8 * n)
  local top, spare = low + 256 * middle + 65536 * high, {1 << (24 - DEPTH)}
  local number = (top - top % spare) / spare
  fields[n] = char(number % 256, number / 256 % 256, number / 65536)
end
local blocks, zero = in_batches('HMGET', counts, fields, 1, #fields), string.rep(char(0), 8)
for n = 1, #fields do
  local block, at = blocks[n], nil
  if block then
    if #block % 16 ~= 0 then return redis.error_reply('{DAMAGED} block') end
    local id = sub(ids, 8 * n - 7, 8 * n)
    at = find(block, id, 1, true)
    while at and at % 16 ~= 1 do at = find(block, id, at + 1, true) end
  end
  found[n] = at and sub(block, at + 8, at + 15) or zero
end
return {{stamp, table.concat(found), in_batches('HMGET', records, ARGV, 2, #ARGV)}}
"""

# ZRANGEBYLEX or its reverse, two bounds, a limit -> record keys.
KEYS = _NAMESPACE + "return {stamp, redis.call(ARGV[1], keys, ARGV[2], ARGV[3], 'LIMIT', 0, ARGV[4])}"

# -> the packed fields of all blocks.
FIELDS = _NAMESPACE + "return {stamp, table.concat(redis.call('HKEYS', counts))}"

# Packed fields -> their blocks, end to end.
BLOCKS = f"""{_NAMESPACE}
local fields = {{}}
for n = 1, #ARGV[1] / {FIELD_BYTES} do
  fields[n] = string.sub(ARGV[1], {FIELD_BYTES} * (n - 1) + 1, {FIELD_BYTES} * n)
end
local blocks = in_batches('HMGET', counts, fields, 1, #fields)
for n = 1, #fields do
  blocks[n] = blocks[n] or ''
  if #blocks[n] % 16 ~= 0 then return redis.error_reply('{DAMAGED} block') end
end
return {{stamp, table.concat(blocks)}}
"""

# The stamp expected, the new one, and the lengths of four lists that follow: records to delete, (key, record) pairs,
# blocks to delete, (field, block) pairs. The commit has been made if the answer is the new stamp.
COMMIT = f"""{_NAMESPACE}
if stamp ~= ARGV[1] then return {{stamp}} end
-- A full server refuses a script's first write and no later one, so the commit is whole or absent.
redis.call('HSET', head, 'layout', {LAYOUT}, 'stamp', ARGV[2])
local ends = {{[0] = 6}}
for n = 1, 4 do ends[n] = ends[n - 1] + tonumber(ARGV[2 + n]) end
local members = {{}}
for at = ends[1] + 1, ends[2], 2 do
  members[#members + 1] = '0'
  members[#members + 1] = ARGV[at]
end
in_batches('HDEL', records, ARGV, ends[0] + 1, ends[1])
in_batches('ZREM', keys, ARGV, ends[0] + 1, ends[1])
in_batches('HSET', records, ARGV, ends[1] + 1, ends[2])
in_batches('ZADD', keys, members, 1, #members)
in_batches('HDEL', counts, ARGV, ends[2] + 1, ends[3])
in_batches('HSET', counts, ARGV, ends[3] + 1, ends[4])
redis.call('HSET', head, 'records', redis.call('HLEN', records), 'blocks', redis.call('HLEN', counts))
return {{ARGV[2]}}
"""

# A full server accepts a deletion, and after that whatever else the script writes.
COMMIT_WHEN_FULL = "redis.call('HDEL', KEYS[1], 'nothing')" + COMMIT

# Keys: for each namespace, its live keys and then its staged ones. Arguments: 'force' or not, then each staged stamp.
SWAP = f"""
local size = {len(PARTS)}
for n = 2, #ARGV do
  local live = 2 * size * (n - 2)
  if (tonumber(redis.pcall('HGET', KEYS[live + 1], 'layout')) or 0) > {LAYOUT} then
    return redis.error_reply('{NEWER} layout')
  elseif ARGV[1] ~= 'force' and redis.call('EXISTS', unpack(KEYS, live + 1, live + size)) > 0 then
    return redis.error_reply('{OCCUPIED} namespace')
  elseif (redis.call('HGET', KEYS[live + size + 1], 'stamp') or '') ~= ARGV[n] then
    return redis.error_reply('{OVERTAKEN} restore')
  end
end
for live = 0, #KEYS - 1, 2 * size do
  for at = live + 1, live + size do
    redis.call('UNLINK', KEYS[at])
    if redis.call('EXISTS', KEYS[at + size]) == 1 then redis.call('RENAME', KEYS[at + size], KEYS[at]) end
  end
end
"""

# The key of a lease; a token and milliseconds, of which 0 gives the lease up -> whether the token had it or got it.
LEASE = """
if (redis.call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('DEL', KEYS[1]) -- first, so that a full server grants it too
if ARGV[2] ~= '0' then redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
return 1
"""

# The history's keys, and the start of every script on them. They are here because the store drops history when full.
HISTORY_KEYS = [f"spamfilter:{{user=}}:history:{part}" for part in ("rows", "details", "links", "aliases")]
HISTORY = """
local rows, details, links, aliases = unpack(KEYS)
local call = redis.call
local function bytes() return tonumber(call('HGET', details, 'bytes')) or 0 end
local function member_at(rank) return call('ZRANGE', rows, rank, rank)[1] end
local function parse(member) return string.match(member, '^(%d+) (%S*) ') end
local function size(time, member) return #member + call('HSTRLEN', details, time) + 500 end -- with Redis's overhead
local function entries(alias, most)
  return call('ZRANGEBYLEX', aliases, '[' .. alias .. ' ', '(' .. alias .. '!', 'LIMIT', 0, most)
end

local function index(member)
  local time, alias = parse(member)
  call('ZADD', aliases, 0, alias .. ' ' .. time)
  call('HINCRBY', details, 'bytes', size(time, member))
end

local function remove(member)
  local time, alias = parse(member)
  call('ZREM', rows, member)
  call('ZREM', aliases, alias .. ' ' .. time)
  call('HINCRBY', details, 'bytes', -size(time, member))
  call('HDEL', details, time)
  return alias
end

-- Drop the oldest rows, until that many have gone and the rest fit in that room.
local function drop(number, room)
  while (number > 0 or bytes() > room) and member_at(0) do
    local alias = remove(member_at(0))
    if #entries(alias, 1) == 0 then call('HDEL', links, alias) end
    number = number - 1
  end
end

-- Older releases keep neither the index nor the size. Making them again is slow, so it waits until they are far out.
local n_rows = call('ZCARD', rows)
if math.abs(call('ZCARD', aliases) - n_rows) > n_rows / 10 or bytes() < 0 then
  call('UNLINK', aliases) -- first, so that a full server accepts the rest
  call('HDEL', details, 'bytes')
  for rank = 0, n_rows - 1 do index(member_at(rank)) end
end
"""

# Bytes to free -> how many rows there were.
DROP_HISTORY = HISTORY + "drop(0, bytes() - ARGV[1]) return n_rows"

-- The one commit. A script cannot roll back, so it checks everything first.
--
-- KEYS: the bucket, its set of players, its rejects, n records, n lists,
--   chunks to write, chunks to delete, and the table of games' numbers if the records need it.
-- ARGV: the header below, then
--   moves:   field, expected position, new position
--   counts:  field, increment
--   rejects, ids of new players
--   n records, n lists ('' leaves one as it is), the chunks to write
local bucket, edition, writer, onChange, heads, keepRejects = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local n = #heads / 9
local urgent, floorField, floor = ARGV[10], ARGV[11], ARGV[12]
local checksumAt, checksum = ARGV[13], ARGV[14]
local moves = 15
local counts = moves + 3 * ARGV[6]
local rejects = counts + 2 * ARGV[7]
local newcomers = rejects + ARGV[8]
local values = newcomers + ARGV[9]
local written = #ARGV - values + 1
local step = 2000 -- unpack has a limit
local sub, call = string.sub, redis.call

local fields = {'edition', 'turn'}
for i = moves, counts - 1, 3 do fields[#fields + 1] = ARGV[i] end
local state = call('HMGET', bucket, unpack(fields))

-- Equal, not merely ahead: a Redis that went back in time must be noticed.
local changes = {'edition', edition}
for i = moves, counts - 1, 3 do
  if (state[3 + (i - moves) / 3] or '') ~= ARGV[i + 1] then return 'moved' end
  if ARGV[i + 1] ~= ARGV[i + 2] then
    changes[#changes + 1] = ARGV[i]
    changes[#changes + 1] = ARGV[i + 2]
  end
end
if state[1] and tonumber(state[1]) > tonumber(edition) then return 'stale ' .. state[1] end
if floor ~= '0' and (tonumber(call('HGET', bucket, floorField) or '0') or 0) < tonumber(floor) then return 'behind' end

local deleted = #KEYS
if checksum ~= '' then
  deleted = deleted - 1
  if call('GETRANGE', KEYS[#KEYS], checksumAt, checksumAt + 3) ~= checksum then return 'unnumbered' end
end

-- A writer that keeps losing to faster ones gets the bucket to itself for a moment.
local function now()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end
if n > 0 and state[2] and sub(state[2], 1, #writer) ~= writer then
  local left = tonumber(sub(state[2], #writer + 1)) - now()
  if left > 0 and left <= 250 then return 'busy' end
end

-- Full memory never refuses a removal, nor any write that follows one in a script.
if urgent == '1' then call('HDEL', bucket, '') end

-- Each head is a record's first nine bytes, or marks it absent or damaged.
-- Lua hashes every byte of a string, so whole records are not fetched.
for i = 1, n do
  local head, same = sub(heads, 9 * i - 8, 9 * i), true
  if head == '---------' then
    same = call('EXISTS', KEYS[3 + i]) == 0
  elseif head ~= '?????????' then
    local stored = redis.pcall('GETRANGE', KEYS[3 + i], '0', '8')
    same = stored == head
    if not same and onChange == 'skip' and type(stored) == 'string' and #stored == 9 then
      same, ARGV[values + n + i - 1] = true, ''
    end
    if not same and type(stored) == 'table' and not string.find(stored.err, 'WRONGTYPE') then return stored end
  end
  if not same then
    if onChange == 'turn' then call('HSET', bucket, 'turn', writer .. string.format('%.0f', now() + 250)) end
    return 'changed'
  end
end
if n == 0 and #changes == 2 and state[1] == edition then return 'ok' end

-- Full memory refuses only a script's first write, and an ACL may refuse any.
-- So each command that totals and counts depend on runs first where it does no harm.
call('HSET', bucket, 'edition', edition)
if counts < rejects then call('HINCRBY', bucket, ARGV[counts], 0) end
for from = newcomers, values - 1, step do
  call('SADD', KEYS[2], unpack(ARGV, from, math.min(from + step, values) - 1))
end
for from = rejects, newcomers - 1, step do
  call('LPUSH', KEYS[3], unpack(ARGV, from, math.min(from + step, newcomers) - 1))
  call('LTRIM', KEYS[3], 0, keepRejects - 1)
end

-- Chunks and lists before records: a refusal can then only come before any total has changed.
for from = written, 1, -step do
  local set, size = {}, 0
  for i = from, math.max(from - step + 1, 1), -1 do
    local value = ARGV[values + i - 1]
    if value ~= '' then
      set[size + 1], set[size + 2], size = KEYS[3 + i], value, size + 2
    end
  end
  if size > 0 then call('MSET', unpack(set)) end
end
if #changes > 2 then call('HSET', bucket, unpack(changes)) end

for i = counts, rejects - 1, 2 do call('HINCRBY', bucket, ARGV[i], ARGV[i + 1]) end
if n > 0 and state[2] then call('HDEL', bucket, 'turn') end

-- EXPIRE deletes as DEL would, and is among the rights that operators have given.
for i = 4 + written, deleted do call('EXPIRE', KEYS[i], 0) end
return 'ok'

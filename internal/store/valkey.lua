-- The store's atomic steps on Valkey or Redis. ARGV[1] names one, and each is safe to repeat.
--
-- An ID is OWNER:KIND:NAME, and times are Unix milliseconds. Under the prefix in KEYS[1]:
--   record:ID      used, created, expires and rank as big-endian int64, then the value
--   ids            every ID, in order
--   sizes, bytes   what each record counts towards the size cap, and their sum
--   used:original  originals by time of use; used:other has the rest
--   expires        records that expire, by that time
--   lease:ID       the holder of a lease
--   identity       a random text that is lost when the data is
local call, prefix = redis.call, KEYS[1]
local ids, sizes, bytes, expires = prefix .. 'ids', prefix .. 'sizes', prefix .. 'bytes', prefix .. 'expires'
local originals, others = prefix .. 'used:original', prefix .. 'used:other'
local steps = {}

local function record(id) return prefix .. 'record:' .. id end
local function by_use(id) return id:find('^[^:]*:original:') and originals or others end
local function whole(n) return string.format('%.0f', n) end

local function unindex(id)
  local size = call('HGET', sizes, id)
  call('HDEL', sizes, id)
  for _, index in ipairs { ids, expires, by_use(id) } do call('ZREM', index, id) end
  if size then call('DECRBY', bytes, size) end
end

local function drop(found)
  for _, id in ipairs(found) do
    call('UNLINK', record(id))
    unindex(id)
  end
  return #found
end

function steps.identity(fresh)
  if call('EXISTS', prefix .. 'identity') == 0 then call('SET', prefix .. 'identity', fresh) end
  return call('GET', prefix .. 'identity')
end

-- Returns the rank of a record that is live, or nil.
local function live_rank(id, now)
  local header = call('GETRANGE', record(id), 0, 31)
  if #header < 32 then return nil end
  local _, _, ends, rank = struct.unpack('>i8i8i8i8', header)
  return (ends == 0 or ends > now) and rank or nil
end

function steps.holds(now)
  local held = {}
  for i = 3, #ARGV do held[i - 2] = live_rank(ARGV[i], tonumber(now)) and 1 or 0 end
  return held
end

-- Returns the record that stays in place of this one, or nil.
function steps.save(id, data, overwrite, now)
  now = tonumber(now)
  local used, _, ends, rank = struct.unpack('>i8i8i8i8', data)
  local held_rank = live_rank(id, now)
  if overwrite ~= 'true' and held_rank and held_rank >= rank then return call('GET', record(id)) end

  call('SET', record(id), data) -- first, because a full server refuses only a script's first write
  unindex(id)
  local size = #data + #id
  call('HSET', sizes, id, size)
  call('INCRBY', bytes, size)
  call('ZADD', ids, 0, id)
  call('ZADD', by_use(id), whole(used), id)
  if ends ~= 0 then
    call('ZADD', expires, whole(ends), id)
    call('PEXPIRE', record(id), whole(ends - now))
  end
  return false
end

function steps.touch(now)
  local score = whole((struct.unpack('>i8', now)))
  for i = 3, #ARGV do
    local id = ARGV[i]
    if call('EXISTS', record(id)) == 1 then
      call('SETRANGE', record(id), 0, now)
      call('ZADD', by_use(id), score, id)
    end
  end
  return 0
end

-- Returns the ID, the length and the bytes up to last of each record.
function steps.list(from, to, batch, last)
  local rows = {}
  for _, id in ipairs(call('ZRANGEBYLEX', ids, from, to, 'LIMIT', 0, batch)) do
    table.insert(rows, id)
    table.insert(rows, call('STRLEN', record(id)))
    table.insert(rows, call('GETRANGE', record(id), 0, last))
  end
  return rows
end

function steps.remove(from, to, batch)
  return drop(call('ZRANGEBYLEX', ids, from, to, 'LIMIT', 0, batch))
end

function steps.owners()
  local owners, from = {}, '-'
  while true do
    local id = call('ZRANGEBYLEX', ids, from, '+', 'LIMIT', 0, 1)[1]
    if not id then return owners end
    table.insert(owners, id:match('^[^:]*'))
    from = '[' .. owners[#owners] .. ';' -- the character after the colon
  end
end

function steps.lease(id, holder, term)
  local key = prefix .. 'lease:' .. id
  if (call('GET', key) or holder) ~= holder then return 0 end
  if term == '0' then call('DEL', key) else call('SET', key, holder, 'PX', term) end
  return 1
end

function steps.sweep(now, stale, unprotected, cap, batch)
  local dropped = drop(call('ZRANGEBYSCORE', expires, '-inf', now, 'LIMIT', 0, batch))
      + drop(call('ZRANGEBYSCORE', originals, '-inf', '(' .. stale, 'LIMIT', 0, batch))
  cap, batch = tonumber(cap), tonumber(batch)
  if dropped >= batch then return dropped end

  -- Stay well under the server's own limit, where it would refuse readings or evict them.
  local info = redis.pcall('INFO', 'memory')
  local limit = type(info) == 'string' and tonumber(info:match('\nmaxmemory:(%d+)')) or 0
  if limit > 0 then cap = math.min(cap, limit / 2) end

  while dropped < batch and tonumber(call('GET', bytes) or 0) > cap do
    local oldest = call('ZRANGE', originals, 0, 0)
    if #oldest == 0 then oldest = call('ZRANGEBYSCORE', others, '-inf', '(' .. unprotected, 'LIMIT', 0, 1) end
    if #oldest == 0 then break end
    dropped = dropped + drop(oldest)
  end
  return dropped
end

return steps[ARGV[1]](ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6])

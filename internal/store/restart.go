package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// KEYS are a bucket and its rejects. ARGV is a walk's field, its epoch and first
// position, and then prefixes of counters. The position comes first, so that full
// memory refuses the whole.
const beginAfreshSource = `
local epoch = tonumber(string.match(redis.call('HGET', KEYS[1], ARGV[1]) or '', '^%d+') or '-1')
if epoch >= tonumber(ARGV[2]) then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
local fields = redis.call('HGETALL', KEYS[1])
for i = 1, #fields, 2 do
  for j = 4, #ARGV do
    if string.sub(fields[i], 1, #ARGV[j]) == ARGV[j] then redis.call('HDEL', KEYS[1], fields[i]) end
  end
end
redis.call('LTRIM', KEYS[2], 1, 0)
return 1`

// BeginAfresh begins the walk in each bucket where it has not begun, and in the same
// step drops that bucket's rejects, and its counters that have one of the prefixes.
func (k *Walk) BeginAfresh(ctx context.Context, s *Store, prefixes ...string) error {
	args := []any{positionField + k.Source, k.Epoch, k.after("")}
	for _, prefix := range prefixes {
		args = append(args, prefix)
	}
	return s.fail("resetting counts", eachBucket(ctx, s, k.Buckets,
		func(pipe redis.Pipeliner, b int) *redis.Cmd {
			return pipe.Eval(ctx, beginAfreshSource, []string{s.bucketKey("bucket", b), s.bucketKey("rejects", b)}, args...)
		},
		func(int, *redis.Cmd) {}))
}

// RequireFinished returns a move that changes nothing, and fails its commit unless the last
// walk of source in the bucket was of that epoch, and is done. Epoch 0 means none.
func RequireFinished(source string, epoch int64) Move {
	if epoch == 0 {
		return Move{Source: source}
	}
	done := (&Walk{Epoch: epoch}).done()
	return Move{source, done, done}
}

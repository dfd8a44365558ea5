package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// Full memory never refuses a removal, nor any write that follows one in a script.
// So this script first removes a field that no hash has, even from a key of another type.
var urgentScript = redis.NewScript(`
redis.pcall('HDEL', KEYS[1], '')
redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
return 1`)

// urgently runs a command on one key, though memory is full.
func (s *Store) urgently(ctx context.Context, command, key string, args ...any) error {
	return urgentScript.Run(ctx, s.redis, []string{key}, append([]any{command}, args...)...).Err()
}

package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// Imports returns what is stored of each imported file, by its digest.
func (s *Store) Imports(ctx context.Context) (map[string]string, error) {
	imports, err := s.redis.HGetAll(ctx, s.key("imports")).Result()
	return imports, s.fail("reading earlier imports", err)
}

var beginImportScript = redis.NewScript(`
if redis.call('HLEN', KEYS[1]) ~= tonumber(ARGV[1]) or (redis.call('HGET', KEYS[1], ARGV[2]) or '') ~= ARGV[3] then return 0 end
redis.call('HSET', KEYS[1], ARGV[2], ARGV[4])
return 1`)

// BeginImport stores a file's entry, unless another import has begun since Imports
// gave earlier. It reports whether it did.
func (s *Store) BeginImport(ctx context.Context, earlier map[string]string, digest string, entry []byte) (bool, error) {
	begun, err := beginImportScript.Run(ctx, s.redis, []string{s.key("imports")}, len(earlier), digest, earlier[digest], entry).Bool()
	return begun, s.fail("noting the import", err)
}

// SetImport replaces a file's entry.
func (s *Store) SetImport(ctx context.Context, digest string, entry []byte) error {
	return s.fail("noting the import", s.redis.HSet(ctx, s.key("imports"), digest, entry).Err())
}

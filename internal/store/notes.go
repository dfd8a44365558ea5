package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// StoredNotes returns the notes by key. Each is a time in Unix milliseconds, a space, and its text.
func (s *Store) StoredNotes(ctx context.Context) (map[string]string, error) {
	notes, err := s.redis.HGetAll(ctx, s.key("notes")).Result()
	return notes, s.fail("reading notes", err)
}

// ARGV is a key, a time and a text.
var noteScript = redis.NewScript(`
local held = redis.call('HGET', KEYS[1], ARGV[1])
if held and (tonumber(string.match(held, '^%d+') or '0') or 0) >= tonumber(ARGV[2]) then return 0 end
redis.call('HDEL', KEYS[1], '')
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2] .. ' ' .. ARGV[3])
return 1`)

// SetNote stores a note, unless its key has one that is as late.
func (s *Store) SetNote(ctx context.Context, key string, at int64, text []byte) error {
	return s.fail("storing a note", noteScript.Run(ctx, s.redis, []string{s.key("notes")}, key, at, text).Err())
}

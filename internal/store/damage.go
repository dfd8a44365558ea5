package store

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

const mostDamagedNoted = 1000

// ARGV is the limit, then the players.
var noteDamageScript = redis.NewScript(`
redis.call('SREM', KEYS[1], unpack(ARGV, 2))
local excess = redis.call('SCARD', KEYS[1]) + #ARGV - 1 - ARGV[1]
if excess > 0 then redis.call('SPOP', KEYS[1], excess) end
return redis.call('SADD', KEYS[1], unpack(ARGV, 2))`)

// noteDamage remembers damaged records for Damaged. To stay within its limit it
// forgets earlier ones, each of which is noted again by its next commit.
func (s *Store) noteDamage(ctx context.Context, players []string) error {
	if len(players) == 0 {
		return nil
	}
	args := []any{mostDamagedNoted}
	for _, id := range players[:min(len(players), mostDamagedNoted)] {
		args = append(args, id)
	}
	return s.fail("noting damaged records", noteDamageScript.Run(ctx, s.redis, []string{s.key("damaged")}, args...).Err())
}

// Damaged returns the players whose records were found damaged, and still are.
func (s *Store) Damaged(ctx context.Context) ([]string, error) {
	noted, err := s.redis.SMembers(ctx, s.key("damaged")).Result()
	if err != nil {
		return nil, s.fail("listing damaged records", err)
	}
	slices.Sort(noted)
	return s.Scan(ctx, noted, nil, func(string, *Record) error { return nil })
}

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

// NoteDamage is for damage that a read has found, or that must be noted before its commit.
func (s *Store) NoteDamage(ctx context.Context, players []string) error {
	return s.noteDamage(ctx, players)
}

// noteDamage remembers damaged records for NotedDamaged. To stay within its limit it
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

// NotedDamaged returns the players whose records have been found damaged, until
// ForgetDamage. Some may have been replaced since.
func (s *Store) NotedDamaged(ctx context.Context) ([]string, error) {
	noted, err := s.redis.SMembers(ctx, s.key("damaged")).Result()
	slices.Sort(noted)
	return noted, s.fail("listing damaged records", err)
}

// ForgetDamage takes players out of NotedDamaged.
func (s *Store) ForgetDamage(ctx context.Context, players []string) error {
	return s.fail("forgetting damaged records", s.redis.SRem(ctx, s.key("damaged"), players).Err())
}

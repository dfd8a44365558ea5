package store

import (
	"context"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// NoteCoolOffs remembers that players' lists must be made again at a time, in Unix milliseconds.
func (s *Store) NoteCoolOffs(ctx context.Context, players []string, end int64) error {
	pipe := s.redis.Pipeline()
	for _, id := range players {
		pipe.ZAdd(ctx, s.key("cool-offs"), redis.Z{Score: float64(end), Member: strconv.FormatInt(end, 10) + " " + id})
	}
	_, err := pipe.Exec(ctx)
	return s.fail("noting cool-offs", err)
}

// EndCoolOffs calls end with the players whose time has come by now, and forgets them if it succeeds.
func (s *Store) EndCoolOffs(ctx context.Context, now int64, end func(players []string) error) error {
	until := strconv.FormatInt(now, 10)
	due, err := s.redis.ZRangeArgs(ctx, redis.ZRangeArgs{Key: s.key("cool-offs"), Start: 0, Stop: until, ByScore: true}).Result()
	if err != nil || len(due) == 0 {
		return s.fail("reading cool-offs", err)
	}
	for i, member := range due {
		_, due[i], _ = strings.Cut(member, " ")
	}
	if err := end(due); err != nil {
		return err
	}
	return s.fail("ending cool-offs", s.redis.ZRemRangeByScore(ctx, s.key("cool-offs"), "0", until).Err())
}

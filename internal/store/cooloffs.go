package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// A CoolOff says that a player's list must be made again at a time, in Unix milliseconds.
type CoolOff struct {
	Player string
	End    int64
}

// NoteCoolOffs remembers cool-offs, though memory is full.
func (s *Store) NoteCoolOffs(ctx context.Context, coolOffs []CoolOff) error {
	for some := range slices.Chunk(coolOffs, pageSize) {
		var args []any
		for _, c := range some {
			args = append(args, c.End, strconv.FormatInt(c.End, 10)+" "+c.Player)
		}
		if err := s.urgently(ctx, "ZADD", s.key("cool-offs"), args...); err != nil {
			return s.fail("noting cool-offs", err)
		}
	}
	return nil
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

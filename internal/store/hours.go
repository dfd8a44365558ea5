package store

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// GameHour is a game in one of the hours since 1970.
type GameHour struct {
	Game string
	Hour int64
}

func (k keys) hourKey(hour int64) string { return k.key("trending:" + strconv.FormatInt(hour, 10)) }

// AddHourCounts adds to counts by game and hour, and keeps those hours for a while from now.
func (s *Store) AddHourCounts(ctx context.Context, counts map[GameHour]int64, keep time.Duration) error {
	pipe, hours := s.redis.Pipeline(), map[int64]bool{}
	for at, n := range counts {
		pipe.HIncrBy(ctx, s.hourKey(at.Hour), at.Game, n)
		hours[at.Hour] = true
	}
	for hour := range hours {
		pipe.Expire(ctx, s.hourKey(hour), keep)
	}
	_, err := pipe.Exec(ctx)
	return s.fail("noting activity", err)
}

// SumHourCounts returns each game's counts over the hours from first to last.
func (s *Store) SumHourCounts(ctx context.Context, first, last int64) (map[string]int, error) {
	pipe := s.redis.Pipeline()
	var hours []*redis.MapStringStringCmd
	for hour := first; hour <= last; hour++ {
		hours = append(hours, pipe.HGetAll(ctx, s.hourKey(hour)))
	}
	_, err := pipe.Exec(ctx)
	sums := map[string]int{}
	for _, hour := range hours {
		for game, count := range hour.Val() {
			n, _ := strconv.Atoi(count) // Redis itself wrote it
			sums[game] += n
		}
	}
	return sums, s.fail("reading activity", err)
}

// DropHourCounts removes the counts of every hour that can still matter.
func (s *Store) DropHourCounts(ctx context.Context) error {
	pipe := s.redis.Pipeline()
	for _, name := range recentHours(s.keys, "trending") {
		pipe.Expire(ctx, name, 0)
	}
	_, err := pipe.Exec(ctx)
	return s.fail("dropping activity", err)
}

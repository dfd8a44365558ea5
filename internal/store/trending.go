package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/plays"
)

func (k keys) trendingKey(hour int64) string { return k.key("trending:" + strconv.FormatInt(hour, 10)) }

// Trending returns the games played in the last 24 hours, by their number of
// different players. Each player counts in the hour of their last round only.
func (s *Store) Trending(ctx context.Context) ([]string, error) {
	pipe, now := s.redis.Pipeline(), hourOf(time.Now().Unix())
	var hours []*redis.MapStringStringCmd
	for hour := now - trendingHours + 1; hour <= now+1; hour++ { // one more, for clocks that run fast
		hours = append(hours, pipe.HGetAll(ctx, s.trendingKey(hour)))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, s.fail("reading activity", err)
	}
	players := map[string]int{}
	for _, hour := range hours {
		for game, count := range hour.Val() {
			n, _ := strconv.Atoi(count) // Redis itself wrote it
			players[game] += n
		}
	}
	e, err := s.Edition(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(players, func(game string, n int) bool {
		_, listed := e.Catalogue[game]
		stray := !listed && e.Trained != nil && max(n, e.Trained.PlayersOf(game)) < plays.FewestFirst // perhaps a mistyped id
		return n <= 0 || stray
	})
	return slices.SortedFunc(maps.Keys(players), func(a, b string) int {
		return cmp.Or(players[b]-players[a], cmp.Compare(a, b))
	}), nil
}

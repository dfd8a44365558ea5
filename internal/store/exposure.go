package store

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// ExposureDays is for how many days counts of impressions are kept, today included.
const ExposureDays = 7

// DayCount is a count of impressions on one of the days since 1970.
type DayCount struct {
	Name string
	Day  int64
}

func (k keys) exposureKey(day int64) string { return k.key("exposure:" + strconv.FormatInt(day, 10)) }

func recentDays(k keys, _ string) (all []string) {
	today := time.Now().Unix() / (24 * 3600)
	for day := today - ExposureDays + 1; day <= today; day++ {
		all = append(all, k.exposureKey(day))
	}
	return all
}

// AddExposure adds to counts by name and day.
func (s *Store) AddExposure(ctx context.Context, counts map[DayCount]int64) error {
	pipe, days := s.redis.Pipeline(), map[int64]bool{}
	for count, n := range counts {
		pipe.HIncrBy(ctx, s.exposureKey(count.Day), count.Name, n)
		days[count.Day] = true
	}
	for day := range days {
		pipe.Expire(ctx, s.exposureKey(day), (ExposureDays+1)*24*time.Hour)
	}
	_, err := pipe.Exec(ctx)
	return s.fail("noting impressions", err)
}

// SumExposure returns each name's counts over the last ExposureDays.
func (s *Store) SumExposure(ctx context.Context) (map[string]int64, error) {
	pipe := s.redis.Pipeline()
	var days []*redis.MapStringStringCmd
	for _, key := range recentDays(s.keys, "") {
		days = append(days, pipe.HGetAll(ctx, key))
	}
	_, err := pipe.Exec(ctx)
	sums := map[string]int64{}
	for _, day := range days {
		for name, count := range day.Val() {
			n, _ := strconv.ParseInt(count, 10, 64) // Redis itself wrote it
			sums[name] += n
		}
	}
	return sums, s.fail("reading impressions", err)
}

package store

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// Counts by period have one hash for each hour or day since 1970, which expires.

// GameHour is a game in one of the hours since 1970.
type GameHour struct {
	Game string
	Hour int64
}

func (k keys) hourKey(hour int64) string { return k.key("trending:" + strconv.FormatInt(hour, 10)) }

// hoursAround is how far from now an hour's counts are looked for. Those of the last day
// are read, and the machine that wrote them may have had another time.
const hoursAround = 26

func recentHours(k keys, _ string) []string {
	now := time.Now().Unix() / 3600
	return periodKeys(k.hourKey, now-hoursAround, now+hoursAround)
}

// AddHourCounts adds to counts by game and hour, and keeps those hours for a while from now.
func (s *Store) AddHourCounts(ctx context.Context, counts map[GameHour]int64, keep time.Duration) error {
	place := func(at GameHour) (key, field string) { return s.hourKey(at.Hour), at.Game }
	return s.fail("noting activity", addToPeriods(ctx, s, counts, place, keep))
}

// SumHourCounts returns each game's counts over the hours from first to last.
func (s *Store) SumHourCounts(ctx context.Context, first, last int64) (map[string]int, error) {
	sums, err := sumPeriods[int](ctx, s, periodKeys(s.hourKey, first, last))
	return sums, s.fail("reading activity", err)
}

// DropHourCounts removes the counts of every hour that can still matter.
func (s *Store) DropHourCounts(ctx context.Context) error {
	pipe := s.redis.Pipeline()
	for _, name := range recentHours(s.keys, "") {
		pipe.Expire(ctx, name, 0)
	}
	_, err := pipe.Exec(ctx)
	return s.fail("dropping activity", err)
}

// ExposureDays is for how many days counts of impressions are kept, today included.
const ExposureDays = 7

// DayCount is a count of impressions on one of the days since 1970.
type DayCount struct {
	Name string
	Day  int64
}

func (k keys) exposureKey(day int64) string { return k.key("exposure:" + strconv.FormatInt(day, 10)) }

func recentDays(k keys, _ string) []string {
	today := time.Now().Unix() / (24 * 3600)
	return periodKeys(k.exposureKey, today-ExposureDays+1, today)
}

// AddExposure adds to counts by name and day.
func (s *Store) AddExposure(ctx context.Context, counts map[DayCount]int64) error {
	place := func(count DayCount) (key, field string) { return s.exposureKey(count.Day), count.Name }
	return s.fail("noting impressions", addToPeriods(ctx, s, counts, place, (ExposureDays+1)*24*time.Hour))
}

// SumExposure returns each name's counts over the last ExposureDays.
func (s *Store) SumExposure(ctx context.Context) (map[string]int64, error) {
	sums, err := sumPeriods[int64](ctx, s, recentDays(s.keys, ""))
	return sums, s.fail("reading impressions", err)
}

func periodKeys(keyOf func(period int64) string, first, last int64) (all []string) {
	for period := first; period <= last; period++ {
		all = append(all, keyOf(period))
	}
	return all
}

// addToPeriods adds each count at its place, and keeps those keys for a while from now.
func addToPeriods[K comparable](ctx context.Context, s *Store, counts map[K]int64, place func(K) (key, field string), keep time.Duration) error {
	pipe, written := s.redis.Pipeline(), map[string]bool{}
	for count, n := range counts {
		key, field := place(count)
		pipe.HIncrBy(ctx, key, field, n)
		written[key] = true
	}
	for key := range written {
		pipe.Expire(ctx, key, keep)
	}
	_, err := pipe.Exec(ctx)
	return err
}

// sumPeriods returns each field's sum over the named keys.
func sumPeriods[N int | int64](ctx context.Context, s *Store, names []string) (map[string]N, error) {
	pipe, periods := s.redis.Pipeline(), make([]*redis.MapStringStringCmd, len(names))
	for i, name := range names {
		periods[i] = pipe.HGetAll(ctx, name)
	}
	_, err := pipe.Exec(ctx)
	sums := map[string]N{}
	for _, period := range periods {
		for field, count := range period.Val() {
			n, _ := strconv.ParseInt(count, 10, 64) // Redis itself wrote it
			sums[field] += N(n)
		}
	}
	return sums, err
}

package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// Trends is the live counts of first plays, which all consumers of a namespace share.
type Trends struct {
	Revision string // differs after every write; "" if there are none
	Model    string // the version of the trained model whose counts they go on from
	Counts   []byte
}

// TrendsRevision returns the revision alone, which is cheap to ask for.
func (s *Store) TrendsRevision(ctx context.Context) (string, error) {
	fields, err := s.redis.HMGet(ctx, s.key("trends"), "revision").Result()
	if err != nil {
		return "", s.fail("reading the trends", err)
	}
	revision, _ := fields[0].(string) // nil if there is none
	return revision, nil
}

// ReadTrends returns the stored trends, or the zero value.
func (s *Store) ReadTrends(ctx context.Context) (Trends, error) {
	fields, err := s.redis.HGetAll(ctx, s.key("trends")).Result()
	return Trends{fields["revision"], fields["model"], []byte(fields["counts"])}, s.fail("reading the trends", err)
}

var swapTrendsScript = redis.NewScript(`
if (redis.call('HGET', KEYS[1], 'revision') or '') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'revision', ARGV[2], 'model', ARGV[3], 'counts', ARGV[4])
return 1`)

// SwapTrends stores t, if the stored revision is still the given one.
func (s *Store) SwapTrends(ctx context.Context, was string, t Trends) (swapped bool, err error) {
	swapped, err = swapTrendsScript.Run(ctx, s.redis, []string{s.key("trends")}, was, t.Revision, t.Model, t.Counts).Bool()
	return swapped, s.fail("sharing the trends", err)
}

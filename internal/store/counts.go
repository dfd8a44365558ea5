package store

import (
	"context"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Counters returns the sum over all buckets of each counter whose name has one of the prefixes.
func (s *Store) Counters(ctx context.Context, prefixes ...string) (sums map[string]int64, err error) {
	sums = map[string]int64{}
	err = eachBucket(ctx, s, s.AllBuckets(),
		func(pipe redis.Pipeliner, b int) *redis.MapStringStringCmd {
			return pipe.HGetAll(ctx, s.bucketKey("bucket", b))
		},
		func(_ int, cmd *redis.MapStringStringCmd) {
			for name, value := range cmd.Val() {
				for _, prefix := range prefixes {
					if strings.HasPrefix(name, prefix) {
						n, _ := strconv.ParseInt(value, 10, 64) // Redis itself wrote it
						sums[name] += n
					}
				}
			}
		})
	return sums, s.fail("reading counts", err)
}

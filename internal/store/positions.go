package store

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

const positionField = "at:"

// positions returns where each of the buckets stands in each source. A source
// that a bucket has never taken from is at "".
func (s *Store) positions(ctx context.Context, buckets []int, sources ...string) ([][]string, error) {
	fields := make([]string, len(sources))
	for i, source := range sources {
		fields[i] = positionField + source
	}
	result := make([][]string, len(buckets))
	err := eachBucket(ctx, s, buckets,
		func(pipe redis.Pipeliner, bucket int) *redis.SliceCmd {
			return pipe.HMGet(ctx, s.bucketKey("bucket", bucket), fields...)
		},
		func(i int, cmd *redis.SliceCmd) {
			result[i] = make([]string, len(sources))
			for j, value := range cmd.Val() {
				result[i][j], _ = value.(string)
			}
		})
	return result, s.fail("reading positions", err)
}

// BucketPositions returns every bucket's position in a source.
func (s *Store) BucketPositions(ctx context.Context, source string) ([]string, error) {
	positions, err := s.positions(ctx, s.AllBuckets(), source)
	return slices.Concat(positions...), err
}

// eachBucket sends one command for each bucket, a few thousand at a time.
func eachBucket[C redis.Cmder](ctx context.Context, s *Store, buckets []int, ask func(redis.Pipeliner, int) C, take func(i int, cmd C)) error {
	const step = 2048
	for from := 0; from < len(buckets); from += step {
		pipe := s.redis.Pipeline()
		var cmds []C
		for _, bucket := range buckets[from:min(from+step, len(buckets))] {
			cmds = append(cmds, ask(pipe, bucket))
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		for i, cmd := range cmds {
			take(from+i, cmd)
		}
	}
	return nil
}

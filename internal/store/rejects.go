package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// RejectBucket takes the rejects that belong to no player. It keeps the latest
// KeptRejects, so that junk cannot fill Redis, and each other bucket a share of that.
const (
	RejectBucket = 0
	KeptRejects  = 10_000
)

// KeptRejectsIn returns how many rejects a bucket keeps.
func (k keys) KeptRejectsIn(bucket int) int {
	if bucket == RejectBucket {
		return KeptRejects
	}
	return max(KeptRejects/k.buckets, 8)
}

// LatestRejects returns up to most of each bucket's rejects, latest first.
func (s *Store) LatestRejects(ctx context.Context, most int) (rejects []string, err error) {
	err = s.eachReject(ctx, most, func(_ int, reject string) { rejects = append(rejects, reject) })
	return rejects, s.fail("reading rejects", err)
}

// RemoveRejects removes the kept rejects that drop picks.
func (s *Store) RemoveRejects(ctx context.Context, drop func(reject string) bool) error {
	removals := s.redis.Pipeline()
	err := s.eachReject(ctx, KeptRejects, func(bucket int, reject string) {
		if drop(reject) {
			removals.LRem(ctx, s.bucketKey("rejects", bucket), 0, reject)
		}
	})
	if err == nil {
		_, err = removals.Exec(ctx)
	}
	return s.fail("removing kept rejects", err)
}

func (s *Store) eachReject(ctx context.Context, most int, visit func(bucket int, reject string)) error {
	return eachBucket(ctx, s, s.AllBuckets(),
		func(pipe redis.Pipeliner, b int) *redis.StringSliceCmd {
			return pipe.LRange(ctx, s.bucketKey("rejects", b), 0, int64(most-1))
		},
		func(b int, cmd *redis.StringSliceCmd) {
			for _, reject := range cmd.Val() {
				visit(b, reject)
			}
		})
}

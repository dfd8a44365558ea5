package store

import (
	"context"
	"slices"
)

const mostDamagedNoted = 1000

// noteDamage remembers damaged records for Damaged. When it has too many, it
// forgets those that have been mended.
func (s *Store) noteDamage(ctx context.Context, players []string) error {
	if len(players) == 0 {
		return nil
	}
	noted, err := s.redis.SCard(ctx, s.key("damaged")).Result()
	if err == nil && noted >= mostDamagedNoted {
		var mended []string
		if _, mended, err = s.recheck(ctx); err == nil && len(mended) > 0 {
			noted, err = noted-int64(len(mended)), s.redis.SRem(ctx, s.key("damaged"), mended).Err()
		}
	}
	if err == nil && noted < mostDamagedNoted {
		err = s.redis.SAdd(ctx, s.key("damaged"), players[:min(len(players), mostDamagedNoted)]).Err()
	}
	return s.fail("noting damaged records", err)
}

// Damaged returns the players whose records were found damaged, and still are.
func (s *Store) Damaged(ctx context.Context) ([]string, error) {
	damaged, _, err := s.recheck(ctx)
	return damaged, err
}

func (s *Store) recheck(ctx context.Context) (damaged, mended []string, err error) {
	noted, err := s.redis.SMembers(ctx, s.key("damaged")).Result()
	if err != nil {
		return nil, nil, s.fail("listing damaged records", err)
	}
	slices.Sort(noted)
	damaged, err = s.Scan(ctx, noted, nil, func(string, *Record) error { return nil })
	return damaged, slices.DeleteFunc(noted, func(id string) bool {
		_, still := slices.BinarySearch(damaged, id)
		return still
	}), err
}

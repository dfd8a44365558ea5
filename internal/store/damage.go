package store

import (
	"context"
	"slices"
)

const mostDamagedNoted = 1000

// noteDamage remembers damaged records for Damaged.
func (s *Store) noteDamage(ctx context.Context, players []string) error {
	if len(players) == 0 {
		return nil
	}
	noted, err := s.redis.SCard(ctx, s.key("damaged")).Result()
	if err == nil && noted < mostDamagedNoted {
		err = s.redis.SAdd(ctx, s.key("damaged"), players[:min(len(players), mostDamagedNoted)]).Err()
	}
	return s.fail("noting damaged records", err)
}

// Damaged returns the players whose records were found damaged, and still are.
func (s *Store) Damaged(ctx context.Context) ([]string, error) {
	noted, err := s.redis.SMembers(ctx, s.key("damaged")).Result()
	if err != nil {
		return nil, s.fail("listing damaged records", err)
	}
	slices.Sort(noted)
	damaged, err := s.Scan(ctx, noted, nil, func(string, *Record) error { return nil })
	mended := slices.DeleteFunc(noted, func(id string) bool { return slices.Contains(damaged, id) })
	if err == nil && len(mended) > 0 {
		_ = s.redis.SRem(ctx, s.key("damaged"), mended).Err() // it only makes room, and a reader may lack the right
	}
	return damaged, err
}

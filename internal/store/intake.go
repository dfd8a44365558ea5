package store

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// The intake is one value of the caller's that says what the namespace reads. It is
// kept apart from the edition, because no list depends on it.

// Intake returns the stored intake, or "".
func (s *Store) Intake(ctx context.Context) (string, error) {
	text, err := s.redis.HGet(ctx, s.key("intake"), "settings").Result()
	return text, s.fail("reading "+s.key("intake"), unlessMissing(err))
}

// SwapIntake replaces the intake if it is still old, and reports whether it was.
func (s *Store) SwapIntake(ctx context.Context, old string, text []byte) (bool, error) {
	swapped, err := swapScript.Run(ctx, s.redis, []string{s.key("intake")}, "settings", old, text).Bool()
	return swapped, s.fail("writing "+s.key("intake"), err)
}

// Identity returns what tells this namespace from one of the same name in another
// Redis. If it has none yet, or has lost it, it takes the proposed one.
func (s *Store) Identity(ctx context.Context, proposed string) (string, error) {
	for {
		identity, err := s.redis.HGet(ctx, s.key("intake"), "identity").Result()
		if errors.Is(err, redis.Nil) {
			if err = swapScript.Run(ctx, s.redis, []string{s.key("intake")}, "identity", "", proposed).Err(); err == nil {
				continue
			}
		}
		return identity, s.fail("reading the namespace's identity", err)
	}
}

// HasIdentity reports whether the namespace's Identity is the given one.
func (s *Store) HasIdentity(ctx context.Context, identity string) (bool, error) {
	stored, err := s.redis.HGet(ctx, s.key("intake"), "identity").Result()
	return stored == identity, s.fail("reading the namespace's identity", unlessMissing(err))
}

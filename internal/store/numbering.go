package store

import (
	"context"
)

// KeepsNumbering reports whether records may depend on a table of games' numbers. That is so only on
// a single Redis, where the table and the records go back in time together. On a Cluster,
// the table's master could lose it while the others keep the records.
func (s *Store) KeepsNumbering() bool { return s.buckets == singleBuckets }

// NumberingKey is the key of that table.
func (k keys) NumberingKey() string { return k.key("game-numbers") }

// Numbering returns the table, which is empty if there is none.
func (s *Store) Numbering(ctx context.Context) ([]byte, error) {
	table, err := s.redis.Get(ctx, s.NumberingKey()).Bytes()
	return table, s.fail("reading "+s.NumberingKey(), unlessMissing(err))
}

// SwapNumbering replaces the table if it is still the old one, with one that begins with that.
func (s *Store) SwapNumbering(ctx context.Context, old, grown []byte) (swapped bool, err error) {
	swapped, err = s.redis.Eval(ctx, swapSource, []string{s.NumberingKey()}, old, grown).Bool()
	return swapped, s.fail("numbering games", err)
}

package store

import (
	"context"
	"slices"
)

// unsentPage bounds one command on the unsent records, some of which are large.
const unsentPage = 500

// KeepUnsent stores records that the control topic has not taken, though memory is full.
func (s *Store) KeepUnsent(ctx context.Context, records [][]byte) error {
	for some := range slices.Chunk(records, unsentPage) {
		if err := s.urgently(ctx, "SADD", s.key("unsent"), members(some)...); err != nil {
			return s.fail("keeping unsent decisions", err)
		}
	}
	return nil
}

// CountUnsent returns how many records KeepUnsent holds.
func (s *Store) CountUnsent(ctx context.Context) (int64, error) {
	n, err := s.redis.SCard(ctx, s.key("unsent")).Result()
	return n, s.fail("counting unsent decisions", err)
}

// ScanUnsent calls visit with pages of the unsent records, in no order. It may repeat some.
func (s *Store) ScanUnsent(ctx context.Context, visit func(records [][]byte) error) error {
	for cursor := uint64(0); ; {
		page, next, err := s.redis.SScan(ctx, s.key("unsent"), cursor, "", unsentPage).Result()
		if err != nil {
			return s.fail("reading unsent decisions", err)
		}
		records := make([][]byte, len(page))
		for i, text := range page {
			records[i] = []byte(text)
		}
		if len(records) > 0 {
			err = visit(records)
		}
		if cursor = next; cursor == 0 || err != nil {
			return err
		}
	}
}

// ForgetUnsent removes records that the control topic has taken.
func (s *Store) ForgetUnsent(ctx context.Context, records [][]byte) error {
	return s.fail("removing sent decisions", s.redis.SRem(ctx, s.key("unsent"), members(records)...).Err())
}

func members(records [][]byte) []any {
	args := make([]any, len(records))
	for i, record := range records {
		args[i] = record
	}
	return args
}

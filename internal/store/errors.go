package store

import (
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// fail says what was being done, and where.
func (s *Store) fail(doing string, err error) error {
	if err == nil {
		return nil
	}
	if redis.HasErrorPrefix(err, "OOM") {
		return fmt.Errorf("%s in Redis at %s: its memory is full, so raise maxmemory (%w)", doing, s.address, err)
	}
	if isCrossSlot(err) {
		return fmt.Errorf("%s in Redis at %s: it is sharded, and the namespace was laid out for one shard (%w)", doing, s.address, err)
	}
	return fmt.Errorf("%s in Redis at %s: %w", doing, s.address, err)
}

// SetupError is a fault in the settings or the server that waiting cannot mend.
type SetupError struct{ Err error }

func (e SetupError) Error() string { return e.Err.Error() }
func (e SetupError) Unwrap() error { return e.Err }

// unlessMissing drops the error that says only that a key or field does not exist.
func unlessMissing(err error) error {
	if errors.Is(err, redis.Nil) {
		return nil
	}
	return err
}

package store

import (
	"errors"
	"fmt"
)

// fail says what was being done, and where.
func (s *Store) fail(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s in Redis at %s: %w", doing, s.address, err)
}

// SetupError is a fault in the settings or the server that waiting cannot mend.
type SetupError struct{ Err error }

func (e SetupError) Error() string { return e.Err.Error() }
func (e SetupError) Unwrap() error { return e.Err }

// ErrInvalid marks a request that is at fault itself.
var ErrInvalid = errors.New("invalid request")

type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// ErrDamaged marks a stored value that cannot be read.
var ErrDamaged = errors.New("damaged")

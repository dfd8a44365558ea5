// Package clock waits in a way that a context can cut short.
package clock

import (
	"context"
	"time"
)

// Sleep waits for d. It returns ctx's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Await returns what work returns, or ctx's error if that ends first. The work then runs
// on unheeded, so it must change nothing. It is for reading a file before a command acts:
// a read of a pipe or a terminal cannot be cut short in any other way.
func Await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		if ctx.Err() != nil { // the same Ctrl-C may have ended a pipe's writer, and so cut the file short
			return none, ctx.Err()
		}
		return value, err
	}
}

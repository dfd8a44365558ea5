package web

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// A sharedRead lets all callers share the result of a costly read. A result lasts for
// a second, or for ten times what it took to read, so any number of open dashboards
// keeps Redis busy for a small part of the time at most.
type sharedRead[T any] struct {
	read    func(context.Context) (T, error)
	limit   time.Duration // on one read
	reading singleflight.Group
	latest  atomic.Pointer[sharedResult[T]]
}

type sharedResult[T any] struct {
	key     string
	value   T
	expires time.Time
}

func newSharedRead[T any](read func(context.Context) (T, error), limit time.Duration) *sharedRead[T] {
	return &sharedRead[T]{read: read, limit: limit}
}

// get reads again if the result has expired, or was read for another key. The read
// goes on when ctx ends, for the next caller.
func (s *sharedRead[T]) get(ctx context.Context, key string) (value T, err error) {
	if r := s.latest.Load(); r != nil && r.key == key && time.Now().Before(r.expires) {
		return r.value, nil
	}
	done := s.reading.DoChan(key, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.limit)
		defer cancel()
		start := time.Now()
		value, err := s.read(ctx)
		if err == nil {
			s.latest.Store(&sharedResult[T]{key, value, start.Add(min(max(time.Second, 10*time.Since(start)), s.limit))})
		}
		return value, err
	})
	select {
	case <-ctx.Done():
		return value, ctx.Err()
	case r := <-done:
		value, _ = r.Val.(T)
		return value, r.Err
	}
}

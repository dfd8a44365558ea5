package namespace

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"foldin/internal/clock"
	"foldin/internal/store"
)

// Await connects and calls ready, again and again until both succeed or the
// fault is one that waiting cannot mend. It tells waiting of every other fault.
func Await(ctx context.Context, c store.Config, log *slog.Logger, ready func(*Namespace) error, waiting func(error)) (*Namespace, error) {
	for attempt := 0; ; attempt++ {
		s, err := Open(ctx, c)
		if err == nil {
			if err = ready(s); err == nil {
				return s, nil
			}
			_ = s.Close() // err is the one to report
		}
		if _, fatal := errors.AsType[store.SetupError](err); fatal {
			return nil, err
		}
		if waiting(err); attempt%60 == 0 {
			log.Warn("waiting for Redis", "reason", err)
		}
		if err := clock.Sleep(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

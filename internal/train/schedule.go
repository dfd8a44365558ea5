package train

import (
	"context"
	"errors"
	"slices"
	"time"

	"foldin/internal/store"
)

const (
	emptyRetry  = 5 * time.Second
	firstRetry  = 15 * time.Second
	growthCheck = time.Minute
)

// Every runs j now and then once a period, until ctx ends or the settings are
// at fault. It tries again sooner after a failure, when Redis has lost the model,
// and when the number of players has doubled, so that a young platform does not wait
// a day for a model that knows it.
func (j Job) Every(ctx context.Context, period time.Duration, published func(Result) error) error {
	for retry, waiting := firstRetry, false; ctx.Err() == nil; {
		started := time.Now()
		_, players, err := j.Namespace.Counts(ctx)
		var result Result
		if err == nil {
			result, err = j.Run(ctx)
		}
		next := started.Add(period)
		switch _, fatal := errors.AsType[store.SetupError](err); {
		case ctx.Err() != nil:
		case fatal:
			return err
		case errors.Is(err, ErrNoPlay):
			if !waiting {
				j.Log.Info("waiting for play to learn from")
			}
			next = time.Now().Add(min(emptyRetry, period))
		case err != nil:
			next, retry = time.Now().Add(min(retry, period)), min(2*retry, period)
			j.Log.Error("the retrain failed", "reason", err, "next", next)
		default:
			if err := published(result); err != nil {
				return err
			}
			retry = firstRetry
			j.Log.Info("waiting for the next retrain", "next", next)
		}
		waiting = errors.Is(err, ErrNoPlay)
		j.await(ctx, next, 2*max(players, 1), result.Version)
	}
	return nil
}

// await returns at the given time, once there are that many players, or once the model
// of that version, if there is one, is no longer kept.
func (j Job) await(ctx context.Context, until time.Time, players int64, version string) {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	for check, lossCheck := time.Tick(growthCheck), time.Tick(emptyRetry); ; {
		select {
		case <-ctx.Done():
			return
		case <-lossCheck:
			if e, err := j.Namespace.Edition(ctx); err == nil && version != "" && !slices.Contains(e.Versions(), version) {
				return
			}
		case <-check:
			if _, now, err := j.Namespace.Counts(ctx); err == nil && now >= players {
				return
			}
		}
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"

	"foldin/internal/clock"
	"foldin/internal/namespace"
	"foldin/internal/plays"
)

// Data is the flags that name play to learn from: a history file or, without
// one, the live totals.
type Data struct {
	Source
	Redis
}

// Dataset reads the play. It is an error if there is none.
func (d Data) Dataset(ctx context.Context, env *Env) (data *plays.Dataset, err error) {
	if d.History != "" {
		return clock.Await(ctx, d.Files().Dataset)
	}
	if d.Games != "" {
		return nil, errors.New("--games goes with --history: the live totals use the catalogue in Redis")
	}
	err = d.With(ctx, func(s *namespace.Namespace) error {
		var damaged []string
		if data, damaged, err = s.Dataset(ctx, env.Progress); len(damaged) > 0 {
			env.Log.Warn("left out players whose records are damaged", "players", len(damaged), "first", damaged[0])
		}
		if err == nil && len(data.Players) == 0 {
			return fmt.Errorf("namespace %q in Redis at %s has no play yet", d.Namespace, s.Address())
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the live totals, as no --history FILE was given: %w", err)
	}
	return data, nil
}

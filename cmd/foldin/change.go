package main

import (
	"context"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/namespace"
)

// change calls act with an operator of a namespace that is safe to write to.
func change(ctx context.Context, env *cli.Env, r cli.Redis, act func(control.Operator) error) error {
	return r.With(ctx, func(s *namespace.Namespace) error {
		if err := s.CheckEviction(ctx); err != nil {
			return err
		}
		return act(control.Operator{Namespace: s, Progress: env.Progress})
	})
}

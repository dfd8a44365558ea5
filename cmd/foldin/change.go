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

// decide is change for an action that is recorded in the control topic.
func decide(ctx context.Context, env *cli.Env, d cli.Decider, act func(control.Operator) error) error {
	return d.Operate(ctx, env, func(o control.Operator) error {
		if err := o.Namespace.CheckEviction(ctx); err != nil {
			return err
		}
		return act(o)
	})
}

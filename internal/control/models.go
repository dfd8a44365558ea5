package control

import (
	"context"
	"time"

	"foldin/internal/edition"
	"foldin/internal/invalid"
)

// Rollback serves a kept model again: the given version or, if that is "", the one
// that the current replaced. It returns the version.
func (o Operator) Rollback(ctx context.Context, version string) (_ string, lists int, err error) {
	e, err := o.Namespace.Edition(ctx)
	if err != nil {
		return "", 0, err
	}
	if version == "" {
		if version = e.Before(e.Model); version == "" {
			return "", 0, invalid.Errorf("there is no earlier model to go back to")
		}
	}
	lists, err = o.amendGames(ctx, func(d *edition.Draft) error {
		if err := d.Serve(version); err != nil {
			return err
		}
		_, err := o.Namespace.ReadModel(ctx, version) // a damaged one must not become current
		return err
	})
	return version, lists, err
}

// StartExperiment splits players among arms, and gives each their arm's list.
func (o Operator) StartExperiment(ctx context.Context, name string, arms []edition.Arm) (lists int, err error) {
	now := time.Now().UnixMilli()
	return o.amend(ctx, func(d *edition.Draft) error { return d.StartExperiment(name, arms, now) })
}

// StopExperiment serves everybody from the current model again.
func (o Operator) StopExperiment(ctx context.Context) (lists int, err error) {
	now := time.Now().UnixMilli()
	return o.amend(ctx, func(d *edition.Draft) error { return d.StopExperiment(now) })
}

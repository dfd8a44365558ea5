package train

import (
	"context"
	"time"

	"foldin/internal/edition"
	"foldin/internal/launch"
	"foldin/internal/namespace"
	"foldin/internal/store"
)

// Interim keeps a namespace's served model up with games that the trained one lacks,
// as package launch decides. It remembers what it last looked at, so that looking
// again costs little while nothing has changed. The zero value is ready for use.
type Interim struct {
	edition int64
	dates   int
	games   store.GamesRevision
}

// Update reports whether it made a new edition. Refresh brings stored lists in line.
func (in *Interim) Update(ctx context.Context, n *namespace.Namespace) (changed bool, err error) {
	e, err := n.Edition(ctx)
	if err != nil {
		return false, err
	}
	now := time.Now().Unix()
	looked := Interim{edition: e.Number, dates: launch.DatesPassed(e.Games, now)}
	if looked.games, err = n.GamesRevision(ctx); err != nil || looked == *in && e.Trained != nil && !launch.DateDue(e.Edition, now) {
		return false, err
	}
	evidence, err := gatherEvidence(ctx, n, e.Edition)
	if err != nil {
		return false, err
	}
	amend, err := launch.Next(ctx, e.Edition, evidence, n, now)
	if err == nil && amend != nil {
		err = n.Amend(ctx, amend)
	}
	if err != nil {
		return false, err
	}
	*in = looked
	return amend != nil && n.Serving().Number != e.Number, nil
}

func gatherEvidence(ctx context.Context, n *namespace.Namespace, e *edition.Edition) (v launch.Evidence, err error) {
	if v.Games, err = n.Games(ctx, e.Catalogue); err != nil {
		return v, err
	}
	if e.Trained != nil {
		v.FirstPlayers, err = n.FirstPlayers(ctx, e)
		return v, err
	}
	counts, players, err := n.Counts(ctx)
	v.Events, v.Players = counts.Events, players
	return v, err
}

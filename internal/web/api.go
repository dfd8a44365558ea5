package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"time"

	"foldin/internal/experiment"
	"foldin/internal/format"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/recommend"
)

// An api answers calls from a server's parts.
type api struct {
	Parts
	log   *slog.Logger
	guard *guard

	lists   batcher[string]
	players batcher[snapshot]

	turns chan struct{} // bounds the memory of rankings under way

	// The places of meteredBody. Lobbies cannot take those of operators.
	bodies, actionBodies chan struct{}
	gamesAnswer          gamesAnswer

	trending    *sharedRead[[]string]
	statuses    *sharedRead[*liveStatus]
	experiments *sharedRead[*experiment.Report]
	exposures   *sharedRead[namespace.Exposure]
	latencies   []latencySample // only readStatus uses it
}

func newAPI(p Parts, log *slog.Logger, g *guard) *api {
	a := &api{Parts: p, log: log, guard: g, turns: make(chan struct{}, 4*runtime.GOMAXPROCS(0))}
	a.bodies, a.actionBodies = make(chan struct{}, largeBodies), make(chan struct{}, largeBodies)
	a.lists.fetch = p.Namespace.CurrentLists
	a.players.fetch = a.readPlayers
	a.trending, a.statuses = newSharedRead(p.Namespace.Trending, answerTimeout), newSharedRead(a.readStatus, reportTimeout)
	a.exposures = newSharedRead(p.Namespace.Exposure, reportTimeout)
	a.experiments = newSharedRead(func(ctx context.Context) (*experiment.Report, error) {
		return experiment.Read(ctx, p.Namespace, experiment.Options{})
	}, reportTimeout)
	return a
}

func (a *api) ready(ctx context.Context) error {
	if a.Consumer != nil {
		return a.Consumer.Ready()
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err := a.players.get(ctx, recommend.Nobody)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %v from Redis at %s", answerTimeout, a.Namespace.Address())
	}
	return err
}

// A snapshot is a player and the edition, both read after the call arrived. So
// whatever an operator's command had done by then holds in the answer, and so
// does every decision that this process has read in the control topic.
type snapshot struct {
	*recommend.Edition
	id      string
	record  *player.Record
	found   bool
	damaged bool
	now     int64
}

// readPlayers reads only the edition for recommend.Nobody.
func (a *api) readPlayers(ctx context.Context, ids []string) ([]snapshot, error) {
	e, err := a.Namespace.CurrentEdition(ctx)
	if err != nil {
		return nil, err
	}
	now, records := time.Now().UnixMilli(), make(map[string]*player.Record, len(ids))
	players := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == recommend.Nobody })
	var r player.Record
	damaged, err := a.Namespace.CurrentPlayers(ctx, players, &r, func(id string) error {
		records[id], r = new(r), player.Record{}
		return nil
	})
	snapshots := make([]snapshot, len(ids))
	for i, id := range ids {
		record, found := records[id]
		if !found {
			record = new(player.Record)
		}
		snapshots[i] = snapshot{e, id, record, found, slices.Contains(damaged, id), now}
	}
	return snapshots, err
}

// look reads a player, or nobody, once the parameters have proved sound.
func (a *api) look(ctx context.Context, p *params, id string) (*snapshot, error) {
	if err := p.done(); err != nil {
		return nil, err
	}
	s, err := namespace.Patiently(ctx, replayTimeout, func() (snapshot, error) { return a.players.get(ctx, id) })
	if err == nil && s.damaged {
		err = fmt.Errorf("the record of player %q is %w, so show them nothing", id, format.ErrDamaged)
	}
	return &s, err
}

// inTurn calls rank once few enough other calls are ranking.
func (a *api) inTurn(ctx context.Context, rank func() (any, error)) (any, error) {
	select {
	case a.turns <- struct{}{}:
		defer func() { <-a.turns }()
		return rank()
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for other calls' rankings: %w", ctx.Err())
	}
}

package learn

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"foldin/internal/eval"
	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/network"
	"foldin/internal/plays"
)

const (
	hiddenUnits    = 24
	fewestForUnits = 1000 // examples, below which the network stays linear
	firstRound     = 6000 // moves, from which the shortlist's weights are learned
)

// moveExamples is the moves whose games were on their shortlists, as the network learns from them.
type moveExamples struct {
	moves      []int
	shortlists [][]int32
	examples   []network.Example
}

// moveExamplesOf returns the examples of some moves under m. With no shortlists given, it takes m's own.
func (b *timeBed) moveExamplesOf(m *model.Model, moves []int, shortlists [][]int32, played bool) (kept moveExamples) {
	examples, lists := make([]network.Example, len(moves)), make([][]int32, len(moves))
	b.eachMove(m, moves, played, func(i int, r *fold.Ranker, t *plays.Timeline, q fold.Query) {
		if len(t.Stops) == 0 {
			return
		}
		games := r.Shortlist(t, q)
		if shortlists != nil {
			games = shortlists[i]
		}
		if chosen := slices.Index(games, b.Moves[moves[i]].Game()); chosen >= 0 {
			examples[i], lists[i] = network.Example{Features: r.Features(games).Clone(), Games: len(games), Chosen: chosen}, slices.Clone(games)
			for _, f := range b.without {
				if int(f) < examples[i].Features.Rows {
					clear(examples[i].Features.Row(int(f)))
				}
			}
		}
	})
	for i, e := range examples {
		if e.Games > 0 {
			kept.moves, kept.shortlists, kept.examples = append(kept.moves, moves[i]), append(kept.shortlists, lists[i]), append(kept.examples, e)
		}
	}
	return kept
}

// prior returns the stage that learning starts from.
func (b *timeBed) prior() model.Stage {
	s := model.DefaultStage()
	for _, f := range b.without {
		s.Shortlist[f], s.Network.Linear[f] = 0, 0
	}
	return s
}

// learnStages returns the stages for m, a model of the past with a Sequence.
// published has learned from all moves, and candidate from all but the gate's.
func (b *timeBed) learnStages(ctx context.Context, m *model.Model) (candidate, published model.Stages, err error) {
	if candidate.New, published.New, err = b.learnStage(ctx, m, false); err != nil {
		return candidate, published, err
	}
	// With no returns to learn from, habits keep their default weights beside the rest.
	candidate.Any, published.Any = candidate.New, published.New
	if slices.ContainsFunc(b.Moves, func(m eval.Move) bool { return m.Return }) {
		_, published.Any, err = b.learnStage(ctx, m, true)
	}
	return candidate, published, err
}

// learnStage learns the shortlist's weights on the default shortlists, and then the
// network on the shortlists that it will be given.
func (b *timeBed) learnStage(ctx context.Context, m *model.Model, played bool) (candidate, published model.Stage, err error) {
	stage, moves := b.prior(), b.movesFor(played)
	first := b.moveExamplesOf(m.WithStages(model.Stages{New: stage, Any: stage}), spread(b.others(moves), firstRound), nil, played)
	for _, e := range first.examples {
		for f := range model.FeaturePlayed {
			if !slices.Contains(fold.Shortlisting, f) {
				clear(e.Features.Row(int(f)))
			}
		}
	}
	linear, err := network.Fit(ctx, first.examples, stage.Shortlist, 0, m.Settings.Seed)
	if err != nil {
		return candidate, published, err
	}
	stage.Shortlist = linear.Linear

	all := b.moveExamplesOf(m.WithStages(model.Stages{New: stage, Any: stage}), moves, nil, played)
	fit := func(into *model.Stage, examples []network.Example) func() error {
		return func() (err error) {
			units := hiddenUnits
			if len(examples) < fewestForUnits || b.linear {
				units = 0
			}
			into.Shortlist = stage.Shortlist
			into.Network, err = network.Fit(ctx, examples, stage.Network.Linear, units, m.Settings.Seed)
			return err
		}
	}
	var both errgroup.Group
	both.Go(fit(&published, all.examples))
	if !played { // the gate judges first plays
		var others []network.Example
		for i, move := range all.moves {
			if !b.forGate(move) {
				others = append(others, all.examples[i])
			}
		}
		both.Go(fit(&candidate, others))
	}
	err = both.Wait()
	return candidate, published, err
}

// spread returns at most n of the moves, evenly spaced.
func spread(moves []int, n int) []int {
	kept := make([]int, min(n, len(moves)))
	for i := range kept {
		kept[i] = moves[i*len(moves)/len(kept)]
	}
	return kept
}

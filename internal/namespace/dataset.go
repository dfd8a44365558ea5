package namespace

import (
	"context"
	"math"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// Dataset reads every player's totals, but for those whose records are damaged.
func (n *Namespace) Dataset(ctx context.Context, report progress.Func) (d *plays.Dataset, damaged []string, err error) {
	return n.read(ctx, math.MaxInt, math.MaxInt, report)
}

// TrainingSet is Dataset for a random sample of the players that has about that many pairs, if all
// of them have more. It still reads and counts everybody.
func (n *Namespace) TrainingSet(ctx context.Context, mostPairs int, report progress.Func) (d *plays.Dataset, damaged []string, err error) {
	return n.read(ctx, math.MaxInt, mostPairs, report)
}

// Sample is Dataset for at most that many players, evenly spread.
func (n *Namespace) Sample(ctx context.Context, most int) (*plays.Dataset, error) {
	d, _, err := n.read(ctx, most, math.MaxInt, nil)
	return d, err
}

func (n *Namespace) read(ctx context.Context, mostPlayers, mostPairs int, report progress.Func) (d *plays.Dataset, damaged []string, err error) {
	edition, err := n.Edition(ctx)
	if err != nil {
		return nil, nil, err
	}
	games, err := n.Games(ctx, edition.Catalogue)
	if err != nil {
		return nil, nil, err
	}
	players, err := n.Players(ctx)
	if err != nil {
		return nil, nil, err
	}
	players = every(1+len(players)/mostPlayers, players)
	pairs, err := n.estimatePairs(ctx, players)
	if err != nil {
		return nil, nil, err
	}
	builder := plays.NewBuilder(games, min(pairs, mostPairs)/10*11) // a little more, so that the matrix need not be copied as it grows
	if pairs > mostPairs {
		builder.Sample(float64(mostPairs) / float64(pairs))
	}
	var r player.Record
	var history plays.History
	damaged, err = n.Scan(ctx, players, &r, report, func(id string) error {
		history = r.History(history)
		builder.Add(id, history, r.Visits...)
		return nil
	})
	return builder.Dataset(), damaged, err
}

func (n *Namespace) estimatePairs(ctx context.Context, players []string) (int, error) {
	const step = 200
	var r player.Record
	var history plays.History
	pairs := 0
	_, err := n.Scan(ctx, every(step, players), &r, nil, func(string) error {
		history = r.History(history)
		pairs += len(history)
		return nil
	})
	return pairs * step, err
}

func every(step int, players []string) []string {
	sample := make([]string, 0, len(players)/step+1)
	for i := step / 2; i < len(players); i += step {
		sample = append(sample, players[i])
	}
	return sample
}

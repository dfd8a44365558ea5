package store

import (
	"context"
	"math"

	"foldin/internal/plays"
	"foldin/internal/progress"
)

// Dataset reads every player's totals, but for those whose records are damaged.
func (s *Store) Dataset(ctx context.Context, report progress.Func) (d *plays.Dataset, damaged []string, err error) {
	return s.Sample(ctx, math.MaxInt, report)
}

// Sample is Dataset for at most that many players, evenly spread.
func (s *Store) Sample(ctx context.Context, most int, report progress.Func) (d *plays.Dataset, damaged []string, err error) {
	edition, err := s.Edition(ctx)
	if err != nil {
		return nil, nil, err
	}
	games, err := s.Games(ctx, edition.Catalogue)
	if err != nil {
		return nil, nil, err
	}
	players, err := s.Players(ctx)
	if err != nil {
		return nil, nil, err
	}
	players = every(1+len(players)/most, players)
	pairs, err := s.estimatePairs(ctx, players)
	if err != nil {
		return nil, nil, err
	}
	builder := plays.NewBuilder(games, pairs)
	var history plays.History
	damaged, err = s.Scan(ctx, players, report, func(id string, r *Record) error {
		history = r.History(history)
		builder.Add(id, history)
		return nil
	})
	return builder.Dataset(), damaged, err
}

// estimatePairs errs on the high side, so that the matrix need not be copied as it grows.
func (s *Store) estimatePairs(ctx context.Context, players []string) (int, error) {
	const step = 200
	var history plays.History
	pairs := 0
	_, err := s.Scan(ctx, every(step, players), nil, func(_ string, r *Record) error {
		history = r.History(history)
		pairs += len(history)
		return nil
	})
	return pairs * step * 11 / 10, err
}

func every(step int, players []string) []string {
	sample := make([]string, 0, len(players)/step+1)
	for i := step / 2; i < len(players); i += step {
		sample = append(sample, players[i])
	}
	return sample
}

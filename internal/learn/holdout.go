package learn

import (
	"context"
	"math"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/eval"
	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/plays"
)

const (
	fewestHeld = 20   // players, below which a score says too little to act on
	mostHeld   = 2000 // players
	listLength = 10   // that NDCG judges
)

// sample returns enough of d's players to choose settings on. Who is in it
// depends on their ids, so it changes little from night to night.
func sample(d *plays.Dataset) *plays.Dataset {
	pairs := max(1_000_000, 40*len(d.Games))
	if len(d.Game) <= pairs {
		return d
	}
	share := float64(pairs) / float64(len(d.Game))
	s := &plays.Dataset{Games: d.Games, Speeds: d.Speeds, Catalogue: d.Catalogue, Start: []int{0}}
	for p, id := range d.Players {
		if float64(xxhash.Sum64String(id)) < share*math.MaxUint64 {
			from, to := d.Start[p], d.Start[p+1]
			s.Game, s.Seconds = append(s.Game, d.Game[from:to]...), append(s.Seconds, d.Seconds[from:to]...)
			s.Players, s.Start = append(s.Players, id), append(s.Start, len(s.Game))
		}
	}
	return s
}

// testBed is players who are held out of training, and the means to try settings on them.
type testBed struct {
	*eval.Split
	trainer *model.Trainer
	whole   *plays.Dataset
}

// holdOut holds out a share of d, which is a part of whole. It returns nil if
// that is too few players.
func holdOut(d, whole *plays.Dataset, share float64, seed uint64) *testBed {
	split := eval.Newcomers(d, share, mostHeld, seed)
	if split.Players() < fewestHeld {
		return nil
	}
	return &testBed{Split: split, trainer: model.NewTrainer(split.Train), whole: whole}
}

// fit trains the bed's part of the data with settings that are meant for the whole.
// It scales the penalty down to match, or the search would choose one too small.
func (b *testBed) fit(ctx context.Context, s model.Settings) (*model.Model, error) {
	if model.KindNamed(s.Kind).PenaltyGrows {
		s.Regularization *= math.Sqrt(float64(len(b.Train.Game)) / float64(len(b.whole.Game)))
	}
	return b.trainer.Fit(ctx, s, nil)
}

// ndcg returns each held-out player's NDCG under m.
func (b *testBed) ndcg(m *model.Model) []float64 {
	engine := fold.New(m)
	return b.NDCG(listLength, func() func(*eval.Case) []int32 {
		ranker := engine.Ranker()
		return func(c *eval.Case) []int32 {
			return ranker.RankRow(c.Games, c.Seconds, fold.Query{Size: listLength}).Games
		}
	})
}

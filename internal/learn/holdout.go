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
	return d.Only(func(id string) bool { return float64(xxhash.Sum64String(id)) < share*math.MaxUint64 })
}

// fitter fits models to a part of the data.
type fitter struct {
	trainer *model.Trainer
	share   float64 // of the whole data's pairs
}

func newFitter(part, whole *plays.Dataset) fitter {
	return fitter{model.NewTrainer(part), float64(len(part.Game)) / float64(len(whole.Game))}
}

// fit trains the part with settings that are meant for the whole. It scales the
// penalty down to match, or the search would choose one too small.
func (f fitter) fit(ctx context.Context, s model.Settings) (*model.Model, error) {
	if model.KindNamed(s.Kind).PenaltyGrows {
		s.Regularization *= math.Sqrt(f.share)
	}
	return f.trainer.Fit(ctx, s, nil)
}

// testBed is players who are held out of training, and the means to try settings on them.
type testBed struct {
	*eval.Split
	fitter
}

// holdOut holds out a share of d, which is a part of whole. It returns nil if
// that is too few players.
func holdOut(d, whole *plays.Dataset, share float64, seed uint64) *testBed {
	split := eval.Newcomers(d, share, mostHeld, seed)
	if split.Players() < fewestHeld {
		return nil
	}
	b := &testBed{Split: split, fitter: newFitter(split.Train, whole)}
	b.trainer.Timeless = true
	return b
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

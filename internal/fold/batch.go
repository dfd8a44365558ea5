package fold

import (
	"iter"

	"foldin/internal/kernel"
)

// A large catalogue's factors outgrow the cache, so a Batch reads them once for
// batchPlayers players, in blocks of blockBytes.
const (
	batchPlayers = 8
	blockBytes   = 16 << 10
)

// Batch is Ranker.Scores for many rows. It is scratch space for one goroutine.
type Batch []*Ranker

// Batch returns a new Batch.
func (e *Engine) Batch() Batch {
	b := Batch{e.Ranker()}
	for e.trained > smallCatalogue && len(b) < batchPlayers {
		b = append(b, e.Ranker())
	}
	return b
}

// Scores yields the scores of n rows in order, each valid until the next.
func (b Batch) Scores(n int, row func(i int) (games []int32, seconds []float32)) iter.Seq2[int, []float32] {
	return func(yield func(int, []float32) bool) {
		for from := 0; from < n; from += len(b) {
			group := b[:min(len(b), n-from)]
			if len(b) == 1 {
				b[0].Scores(row(from))
			} else {
				group.score(from, row)
			}
			for i, r := range group {
				if !yield(from+i, r.scores[:len(r.model.Games)]) {
					return
				}
			}
		}
	}
}

// score gives each Ranker the scores of one row.
func (b Batch) score(first int, row func(int) ([]int32, []float32)) {
	personal := make(Batch, 0, batchPlayers)
	for i, r := range b {
		if r.gather(row(first + i)) {
			r.sumTerms()
			personal = append(personal, r)
		} else {
			copy(r.scores, r.share)
		}
	}
	factors, games := b[0].model.Factors, b[0].counting[:b[0].trained]
	block := max(blockBytes/4/max(factors.Stride, 1), kernel.Lanes)
	for from := 0; from < len(games); from += block {
		for _, r := range personal {
			kernel.Dots(r.ranked[from:], factors, games[from:min(from+block, len(games))], r.vector())
		}
	}
	for _, r := range personal {
		kernel.AddScaled(r.scores, r.scores, 1, r.ranked)
		r.scoreLaunches()
	}
}

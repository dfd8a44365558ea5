package fold

import (
	"foldin/internal/kernel"
	"foldin/internal/trend"
)

// Trends is how much each game is being taken up, made ready for ranking. It never
// changes, so any goroutine may use it, but only with a model that has the same games.
type Trends struct {
	bySpan [trend.Spans][]float32 // by game
}

// A game's trend is ln(1 + trendScale · its share of all first plays). Shares mean
// the same on a sample as on the whole platform. quietPlays are added to the total,
// or the one game that was played on a quiet day would be all the rage.
const (
	trendScale = 1000
	quietPlays = 50
)

// Trends returns the counts as ranking reads them, or nil if the model has no use for them.
func (e *Engine) Trends(counts *trend.Counts) *Trends {
	if e.model.Sequence == nil {
		return nil
	}
	t := new(Trends)
	for span := range t.bySpan {
		t.bySpan[span] = e.byGame()
	}
	for game, level := range counts.Levels() {
		if g, known := e.index[game]; known {
			for span, plays := range level {
				if plays > 1e-9 { // less would be subnormal in the end, and slow
					t.bySpan[span][g] = float32(plays)
				}
			}
		}
	}
	for _, levels := range t.bySpan {
		total := float64(quietPlays)
		for _, plays := range levels {
			total += float64(plays)
		}
		kernel.Log1p(levels, trendScale/float32(total))
	}
	return t
}

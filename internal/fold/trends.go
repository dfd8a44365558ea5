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
func (e *Engine) Trends(counts *trend.Counts) *Trends { return e.trendsOf(counts, trend.Level{}) }

// LiveTrends is Trends for counts that have gone on from the model's own. After an old history or an
// outage little is left of those, and a few plays would have shares unlike any that the model has
// learned from. So it makes them up to a quarter of what they were.
func (e *Engine) LiveTrends(counts *trend.Counts) *Trends { return e.trendsOf(counts, e.leastPlays) }

// quarterOf returns a quarter of all first plays in counts.
func quarterOf(counts *trend.Counts) (quarter trend.Level) {
	for _, level := range counts.Levels() {
		for span, plays := range level {
			quarter[span] += plays / 4
		}
	}
	return quarter
}

// trendsOf makes a total below least, or below quietPlays, up to that with plays dealt out by popularity.
func (e *Engine) trendsOf(counts *trend.Counts, least trend.Level) *Trends {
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
	for span, levels := range t.bySpan {
		total, least := sumOf(levels), max(least[span], quietPlays)
		if total < least {
			kernel.AddScaled(levels, levels, float32((least-total)/max(sumOf(e.share), 1e-9)), e.share)
		}
		kernel.Log1p(levels, trendScale/float32(max(total+quietPlays, least)))
	}
	return t
}

func sumOf(values []float32) (sum float64) {
	for _, v := range values {
		sum += float64(v)
	}
	return sum
}

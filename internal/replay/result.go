package replay

import (
	"maps"
	"slices"
	"time"

	"foldin/internal/eval"
	"foldin/internal/player"
)

// Result is what a Replay found.
type Result struct {
	Groups [eval.Groups]Summary
	Days   []Day // those with a first play
}

// Summary is one group's means over first plays. Intervals allow for one player's
// plays being alike.
type Summary struct {
	Players, FirstPlays int
	HitRate, NDCG       [Upkeeps]eval.Estimate
	Gain                eval.Estimate // in hit rate, of Live over Nightly
}

// Day is everyone's hit rates on one day.
type Day struct {
	Start   time.Time
	HitRate [Upkeeps]float64
}

// score is sums over first plays.
type score struct {
	plays       float64
	hits, gains [Upkeeps]float64
}

func (s *score) add(t score) {
	s.plays += t.plays
	for upkeep := range Upkeeps {
		s.hits[upkeep] += t.hits[upkeep]
		s.gains[upkeep] += t.gains[upkeep]
	}
}

func (s *score) hitRates() (rates [Upkeeps]float64) {
	for upkeep, hits := range s.hits {
		rates[upkeep] = hits / s.plays
	}
	return rates
}

func (r *Result) summarise(scores map[string]*score, records map[string]*player.Record, speed func(string) float64) {
	players := slices.Sorted(maps.Keys(scores))
	cases := make([]eval.Case, len(players))
	for i, id := range players {
		for _, play := range records[id].History(nil) {
			cases[i].Time += max(play.Seconds(speed(play.Game)), 0)
		}
	}
	eval.MarkLight(cases)
	for group := range eval.Groups {
		var members []*score
		for i, id := range players {
			if group.Has(cases[i].Light) {
				members = append(members, scores[id])
			}
		}
		r.Groups[group] = summaryOf(members)
	}
}

func summaryOf(players []*score) (summary Summary) {
	var hits, gains [Upkeeps]eval.Ratio
	var gain eval.Ratio
	for _, s := range players {
		summary.Players, summary.FirstPlays = summary.Players+1, summary.FirstPlays+int(s.plays)
		gain.Add(s.hits[Live]-s.hits[Nightly], s.plays)
		for upkeep := range Upkeeps {
			hits[upkeep].Add(s.hits[upkeep], s.plays)
			gains[upkeep].Add(s.gains[upkeep], s.plays)
		}
	}
	summary.Gain = gain.Estimate(0, -1)
	for upkeep := range Upkeeps {
		summary.HitRate[upkeep], summary.NDCG[upkeep] = hits[upkeep].Estimate(0, 0), gains[upkeep].Estimate(0, 0)
	}
	return summary
}

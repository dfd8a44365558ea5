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
	Of   [Targets]Breakdown
	Days []Day // those with a first play
}

// Breakdown is one target's figures.
type Breakdown struct {
	Groups   [eval.Groups]Summary
	ByLength [len(Lengths)]Summary
}

// Lengths divides rows by how many games their player had played before them.
// Each range begins at its Least, and ends where the next begins.
var Lengths = [...]struct {
	Name  string
	Least int
}{{"0", 0}, {"1-2", 1}, {"3-9", 3}, {"10-29", 10}, {"30+", 30}}

func lengthOf(games int) (length int) {
	for length+1 < len(Lengths) && games >= Lengths[length+1].Least {
		length++
	}
	return length
}

// Summary is means over some predicted rows. Intervals allow for one player's
// rows being alike.
type Summary struct {
	Players, Plays int
	HitRate, NDCG  [Upkeeps]eval.Estimate
	Gain           eval.Estimate // in hit rate, of Live over Nightly
	Lead           eval.Estimate // in NDCG, of Live over Plain
}

// Day is everyone's hit rates for new games on one day.
type Day struct {
	Start   time.Time
	HitRate [Upkeeps]float64
}

// playerScores is one player's scores, by target and by length.
type playerScores [Targets][len(Lengths)]score

// score is sums over predicted rows.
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

func (r *Result) summarise(scores map[string]*playerScores, records map[string]*player.Record, speed func(string) float64) {
	players := slices.Sorted(maps.Keys(scores))
	cases := make([]eval.Case, len(players))
	for i, id := range players {
		for _, play := range records[id].History(nil) {
			cases[i].Time += max(play.Seconds(speed(play.Game)), 0)
		}
	}
	eval.MarkLight(cases)
	for target := range Targets {
		var groups [eval.Groups]sums
		var byLength [len(Lengths)]sums
		for i, id := range players {
			var all score
			for length, s := range scores[id][target] {
				byLength[length].addPlayer(s)
				all.add(s)
			}
			for group := range eval.Groups {
				if group.Has(cases[i].Light) {
					groups[group].addPlayer(all)
				}
			}
		}
		for group := range groups {
			r.Of[target].Groups[group] = groups[group].summary()
		}
		for length := range byLength {
			r.Of[target].ByLength[length] = byLength[length].summary()
		}
	}
}

// sums is a Summary in the making.
type sums struct {
	players, plays int
	hits, gains    [Upkeeps]eval.Ratio
	gain, lead     eval.Ratio
}

func (t *sums) addPlayer(s score) {
	if s.plays == 0 {
		return
	}
	t.players, t.plays = t.players+1, t.plays+int(s.plays)
	t.gain.Add(s.hits[Live]-s.hits[Nightly], s.plays)
	t.lead.Add(s.gains[Live]-s.gains[Plain], s.plays)
	for upkeep := range Upkeeps {
		t.hits[upkeep].Add(s.hits[upkeep], s.plays)
		t.gains[upkeep].Add(s.gains[upkeep], s.plays)
	}
}

func (t *sums) summary() Summary {
	s := Summary{Players: t.players, Plays: t.plays, Gain: t.gain.Estimate(0, -1), Lead: t.lead.Estimate(0, -1)}
	for upkeep := range Upkeeps {
		s.HitRate[upkeep], s.NDCG[upkeep] = t.hits[upkeep].Estimate(0, 0), t.gains[upkeep].Estimate(0, 0)
	}
	return s
}

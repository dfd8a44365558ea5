package fold

import (
	"slices"

	"foldin/internal/kernel"
	"foldin/internal/model"
	"foldin/internal/plays"
)

const (
	hour = 60 * 60
	day  = 24 * hour
	week = 7 * day

	habitFeatures = int(model.Features - model.FeaturePlayed)
	visitFade     = 0.9      // what is left of a visit for each later one
	lately        = 3 * day  // the age at which a visit counts half
	soon          = 2 * hour // how far ahead a time of day counts half
	longKnown     = 365      // days; also for a game with no times
)

// habits is the features of the player's own play of each game. All ages are
// counted from the player's latest round.
type habits struct {
	table  kernel.Matrix // habit features × played games
	column []int32       // by game: 1 + its column, or 0 if it is unplayed
	played []int32
}

func (h *habits) row(f model.Feature) []float32 { return h.table.Row(int(f - model.FeaturePlayed)) }

func (h *habits) set(t *plays.Timeline) {
	for _, g := range h.played {
		h.column[g] = 0
	}
	h.played = append(h.played[:0], t.Games...)
	stride := kernel.Pad(len(t.Games))
	h.table = kernel.Matrix{Rows: habitFeatures, Cols: len(t.Games), Stride: stride, Data: kernel.Resize(h.table.Data, habitFeatures*stride)}
	clear(h.table.Data)

	now := t.Stops[len(t.Stops)-1].At()
	played, share, pace, known := h.row(model.FeaturePlayed), h.row(model.FeatureTimeShare), h.row(model.FeaturePace), h.row(model.FeatureKnown)
	var shares, paces float32
	for i, g := range t.Games {
		h.column[g], played[i], known[i] = int32(i+1), 1, longKnown
		if t.First[i] > 0 {
			known[i] = min(float32(max(now-t.First[i], 0))/day, longKnown)
		}
		share[i], pace[i] = t.Seconds[i], t.Seconds[i]/(known[i]+7) // a week more, or a game from today would have all the pace
		shares, paces = shares+share[i], paces+pace[i]
	}
	for i := range t.Games {
		share[i], pace[i] = 100*(share[i]/shares), 100*(pace[i]/paces)
	}
	h.addVisits(t.Stops[max(len(t.Stops)-plays.MaxVisits, 0):])
	kernel.Log1p(h.table.Data[int(model.FeatureTimeShare-model.FeaturePlayed)*stride:], 1)
}

// addVisits sets the features that the stops decide, before their logarithms.
func (h *habits) addVisits(stops []plays.Stop) {
	visits, latest, late := h.row(model.FeatureVisits), h.row(model.FeatureLatestVisits), h.row(model.FeatureLatelyVisited)
	movesAgo, hoursAgo := h.row(model.FeatureMovesAgo), h.row(model.FeatureHoursAgo)
	ownStep, ownHour, ownWeekday := h.row(model.FeatureOwnStep), h.row(model.FeatureOwnHour), h.row(model.FeatureOwnWeekday)
	last, faded := stops[len(stops)-1], float32(4)
	h.row(model.FeatureJustPlayed)[h.column[last.Game()]-1] = 1
	for i, stop := range slices.Backward(stops) {
		c, age := h.column[stop.Game()]-1, float32(last.At()-stop.At())
		if visits[c] == 0 { // these two fall to 0 with age, which is what a game with no stop has
			movesAgo[c], hoursAgo[c] = plays.MaxVisits/float32(len(stops)-i), 30*day/(hour+age)
		}
		visits[c]++
		latest[c] += faded
		late[c] += 4 * lately / (lately + age)
		faded *= visitFade
		if i > 0 && stops[i-1].Game() == last.Game() {
			ownStep[c] += 2
		}
		seconds := last.At() - stop.At()
		if ahead := day - seconds%day; ahead < day {
			ownHour[c] += 2 * soon / float32(soon+ahead)
		}
		if week-seconds%week < day {
			ownWeekday[c]++
		}
	}
}

// addTo adds each played game's weighted features to its score.
func (h *habits) addTo(scores, weights []float32) {
	for f := model.FeaturePlayed; f < model.Features; f++ {
		row, weight := h.row(f), weights[f]
		for i, g := range h.played {
			scores[g] += weight * row[i]
		}
	}
}

// fill sets the habit rows of x, which has a column for each of the games.
func (h *habits) fill(x kernel.Matrix, games []int32) {
	rows := x.Data[int(model.FeaturePlayed)*x.Stride:]
	clear(rows)
	for i, g := range games {
		if c := int(h.column[g]) - 1; c >= 0 {
			for f := range habitFeatures {
				rows[f*x.Stride+i] = h.table.Data[f*h.table.Stride+c]
			}
		}
	}
}

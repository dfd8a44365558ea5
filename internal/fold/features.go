package fold

import (
	"math"

	"foldin/internal/kernel"
	"foldin/internal/model"
)

// features returns the features of some games for the player that read was given.
func (r *inTime) features(games []int32) kernel.Matrix {
	r.fillTrained(games)
	r.fillLabels(games)
	r.fillOccasion()
	pick(r.row(model.FeatureShare), r.logShare, games)
	for span, levels := range r.live.bySpan {
		pick(r.row(model.FeatureTrendDay+model.Feature(span)), levels, games)
	}
	if !r.played {
		return r.x.Slice(0, int(model.FeaturePlayed))
	}
	r.habits.fill(r.x, games)
	return r.x
}

func (r *inTime) row(f model.Feature) []float32 { return r.x.Row(int(f)) }

// fillTrained sets the features that only trained games have. An added game gets
// zeros, as a game does that nobody had played when the weights were learned.
func (r *inTime) fillTrained(games []int32) {
	r.trainedOnly = append(r.trainedOnly[:0], games...)
	rows := r.trainedOnly
	for i, g := range rows {
		if g >= r.trained {
			rows[i] = 0
		}
	}
	for t := range model.Terms {
		r.terms[t].values(r.row(model.FeatureTaste+model.Feature(t)), rows)
	}
	kernel.Dots(r.row(model.FeatureRecentTaste), r.model.Factors, rows, r.recentVector())
	cosines := r.row(model.FeatureLastTaste)
	clear(cosines)
	for _, last := range r.last.rows {
		kernel.Dots(cosines, r.model.Factors, rows, r.model.Factors.Row(int(last)))
		for i, g := range rows {
			cosines[i] /= r.norms[last]*r.norms[g] + 1e-12
		}
	}
	for i, byGame := range [...][]float32{r.steps.Links, r.steps.Lifts, r.detours.Lifts, r.detours.Links} {
		pick(r.row(model.FeatureRecentAfter+model.Feature(i)), byGame, rows)
	}
	kernel.Log1p(r.x.Slice(int(model.FeatureRecentAfter), int(model.FeatureRecentOnward)+1).Data, stepScale)
	for i, g := range games {
		if g >= r.trained {
			for f := range model.FeaturePlayed {
				r.row(f)[i] = 0
			}
		}
	}
}

// recentVector is the ALS fold-in of the recent games, with their weights in their confidences.
func (r *inTime) recentVector() []float32 {
	s, rows := &r.recentALS, r.recent.rows
	if len(rows) == 0 {
		return s.zero
	}
	s.extra = kernel.Resize(s.extra, len(rows))
	for i, weight := range r.recent.rowWeights {
		s.extra[i] = 3 * float32(r.model.Confidence.Alpha) * weight
	}
	taste := s.solveWeighed(rows, 1)
	if taste.x == nil {
		return s.vector(rows, taste.z)
	}
	return taste.x
}

func (r *inTime) fillLabels(games []int32) {
	played := r.player.Games
	r.even = kernel.Resize(r.even, len(played))
	for i, share := 0, 1/float32(len(played)); i < len(played); i++ {
		r.even[i] = share
	}
	r.allLabels.Set(played, r.even)
	r.allLabels.Of(r.row(model.FeatureLikeAll), games)
	r.recent.labels.Of(r.row(model.FeatureLikeRecent), games)
	r.last.labels.Of(r.row(model.FeatureLikeLast), games)
}

// fillOccasion sets the features that are the same for every game.
func (r *inTime) fillOccasion() {
	stops, pause := r.player.Stops, int64(day)
	if n := len(stops); n > 1 {
		pause = stops[n-1].At() - stops[n-2].At()
	}
	for i, value := range [...]float32{
		float32(math.Log(float64(len(r.player.Games)))),
		float32(math.Log1p(float64(min(pause, 30*day)) / 600)),
		r.recent.mean(r.logShare),
		r.recent.mean(r.live.bySpan[1]),
	} {
		row := r.row(model.FeatureLength + model.Feature(i))
		for j := range row {
			row[j] = value
		}
	}
}

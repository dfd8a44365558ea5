package fold

import (
	"slices"

	"foldin/internal/coplay"
	"foldin/internal/kernel"
	"foldin/internal/model"
)

// explanationInTime is the scratch space of Explain for a list that was ranked in time.
//
// A score is built up in three steps: the game's popularity, then its trend, then all
// that the player's own games say. The last step's gain is shared among its features
// by the network's mean slopes, and each feature's among the games that caused it.
type explanationInTime struct {
	*explanation
	from, to, slopes [model.Features]float32

	place       map[string]int // in reasons, of each played game
	recentTaste kernel.Matrix  // the recent fold-in, split by row of the recent games
	raw         []float32
}

func (e *explanationInTime) of(g int32, score float32) []Reason {
	if e.place == nil {
		e.prepare()
	}
	e.reasons = e.reasons[:0]
	for _, played := range e.timeline.Games {
		e.reasons = append(e.reasons, Reason{Term: TermPlayed, Game: e.model.Games[played]})
	}
	e.game[0] = g
	x := e.inTime.features(e.game[:])
	e.inTime.scorer.Score(e.inTime.final, &e.inTime.stage.Network, x)
	e.to = [model.Features]float32{}
	for f := range x.Rows {
		e.to[f] = x.Row(f)[0]
	}
	trend := e.climb()
	e.creditWhole(g)
	e.creditRecent(g)
	e.creditLabels(g)
	if own := slices.Index(e.timeline.Games, g); own >= 0 {
		for f := model.FeaturePlayed; f < model.Features; f++ {
			e.reasons[own].add(termHabit, e.slopes[f]*e.to[f])
		}
	}
	e.reasons = slices.DeleteFunc(e.reasons, func(r Reason) bool { return r.Score == 0 })
	if trend != 0 {
		e.reasons = append(e.reasons, Reason{Term: TermTrend, Score: trend})
	}
	if lift := score - e.inTime.final[0]; lift > 1e-4 && e.launched(g) {
		e.reasons = append(e.reasons, Reason{Term: TermNew, Score: lift})
	}
	for _, r := range e.reasons {
		score -= r.Score
	}
	return append(e.reasons, Reason{Term: TermName(model.Popularity), Score: score})
}

func (e *explanationInTime) prepare() {
	e.place = make(map[string]int, len(e.timeline.Games))
	for i, g := range e.timeline.Games {
		e.place[e.model.Games[g]] = i
	}
	if r := e.inTime; len(r.recent.rows) > 0 {
		r.recentVector()
		e.recentTaste = r.recentALS.parts(r.recent.rows)
	}
}

func (r *Reason) add(t model.Term, score float32) {
	r.Parts[t], r.Score = r.Parts[t]+score, r.Score+score
}

// climb returns the gain of the second step, and sets the slopes of the third.
func (e *explanationInTime) climb() (trend float32) {
	n := &e.inTime.stage.Network
	e.from = [model.Features]float32{}
	copy(e.from[model.FeaturePopularity:], e.to[model.FeaturePopularity:model.FeatureRecentTaste])
	popular := e.from
	clear(popular[model.FeatureTrendDay : model.FeatureTrendMonth+1])
	n.Slopes(e.slopes[:], popular[:], e.from[:])
	for f := model.FeatureTrendDay; f <= model.FeatureTrendMonth; f++ {
		trend += e.slopes[f] * e.from[f]
	}
	n.Slopes(e.slopes[:], e.from[:], e.to[:])
	return trend
}

// creditWhole shares out the terms of the whole history.
func (e *explanationInTime) creditWhole(g int32) {
	if g >= e.trained || !e.hasEvidence {
		return
	}
	for t, term := range e.terms {
		if played, ok := term.(playedTerm); ok {
			played.split(e.parts, g)
			for i, part := range e.parts {
				e.reasons[e.place[e.sources[i]]].add(model.Term(t), e.slopes[model.FeatureTaste+model.Feature(t)]*part)
			}
		}
	}
}

// creditRecent shares out what the factors and tables say of the recent games.
func (e *explanationInTime) creditRecent(g int32) {
	if g >= e.trained {
		return
	}
	r, s := e.inTime, e.model.Sequence
	e.credit(model.FeatureRecentTaste, termRecent, &r.recent, func(i int) float32 {
		return kernel.Dot(e.recentTaste.Row(i), e.model.Factors.Row(int(g)))
	})
	e.credit(model.FeatureLastTaste, termRecent, &r.last, func(int) float32 { return 1 })
	for _, source := range [...]struct {
		feature model.Feature
		table   *coplay.Table
		second  bool // which number of the table's pairs
	}{
		{model.FeatureRecentAfter, s.Steps, false},
		{model.FeatureRecentBefore, s.Steps, true},
		{model.FeatureRecentOnward, s.Detours, false},
		{model.FeatureRecentAround, s.Detours, true},
	} {
		e.credit(source.feature, termNext, &r.recent, func(i int) float32 {
			value, second := source.table.At(r.recent.rows[i], g)
			if source.second {
				value = second
			}
			return r.recent.rowWeights[i] * value
		})
	}
}

// credit shares a feature's gain among a view's rows, in proportion to what each added
// to it. Where those cancel out, the feature is about 0, and dividing would magnify rounding.
func (e *explanationInTime) credit(f model.Feature, t model.Term, v *view, added func(row int) float32) {
	var sum, size float32
	e.raw = e.raw[:0]
	for i := range v.rows {
		part := added(i)
		e.raw, sum, size = append(e.raw, part), sum+part, size+max(part, -part)
	}
	if max(sum, -sum) <= 1e-4*size {
		return
	}
	raw := e.raw
	for _, played := range v.games {
		if e.rowOf(played) >= 0 {
			e.reasons[e.place[e.model.Games[played]]].add(t, e.slopes[f]*e.to[f]*(raw[0]/sum))
			raw = raw[1:]
		}
	}
}

// creditLabels shares out likeness, which is a plain sum over the games of each view.
func (e *explanationInTime) creditLabels(g int32) {
	for i, played := range e.timeline.Games {
		alike := e.likeness.Between(played, g)
		if alike == 0 {
			continue
		}
		slope := e.slopes[model.FeatureLikeAll] / float32(len(e.timeline.Games))
		if recent := slices.Index(e.inTime.recent.games, played); recent >= 0 {
			slope += e.slopes[model.FeatureLikeRecent] * e.inTime.recent.weights[recent]
		}
		if played == e.inTime.last.games[0] {
			slope += e.slopes[model.FeatureLikeLast]
		}
		e.reasons[i].add(termLikeness, slope*alike)
	}
}

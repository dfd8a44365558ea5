package fold

import (
	"cmp"
	"slices"

	"foldin/internal/bpr"
	"foldin/internal/coplay"
	"foldin/internal/kernel"
	"foldin/internal/model"
	"foldin/internal/plays"
)

// Query narrows one list.
type Query struct {
	Size          int            // DefaultSize unless it is positive
	Eligible      *EligibleGames // nil is all games
	Exclude       []string
	IncludePlayed bool // whether the history's own games may be listed
	Popular       bool // rank by popularity alone; the history then only filters
}

// List is games, best first, as indexes into the model's Games. It has as many
// as were asked for, unless fewer are eligible. It is valid until its Ranker
// makes another.
type List struct {
	Games    []int32
	Scores   []float32
	Personal bool // whether anything but popularity ranked them
}

// Ranker is scratch space for one goroutine. Once that has grown to fit, ranking
// allocates nothing.
type Ranker struct {
	*Engine
	list List

	played  []int32 // the history's games that the model has
	seconds []float32
	barred  []int32 // games to leave out of this list

	// The evidence: trained games, in rising order, and their times.
	rows  []int32
	times []float32

	als       solver
	bpr       *bpr.Solver
	sums      coplay.Sums
	taste     taste
	attention []float32 // by row; it averages 1

	scores, ranked []float32 // by game, padded
	isBarred       []bool    // by game; all false between calls
	top            kernel.Top
	pruning        pruning
}

// Ranker returns a new Ranker.
func (e *Engine) Ranker() *Ranker {
	m := e.model
	r := &Ranker{Engine: e, scores: e.byGame(), ranked: e.byGame(), isBarred: make([]bool, len(m.Games))}
	r.als = newSolver(m.Factors, e.products)
	switch m.Kind {
	case model.KindBPR:
		r.bpr = m.BPR.Solver()
	case model.KindBlend:
		r.sums = m.CoPlay.NewSums()
	}
	return r
}

// Rank returns the list for a history. With nothing to go on, that is the
// popular list.
func (r *Ranker) Rank(h plays.History, q Query) List {
	games, seconds := r.Row(h)
	return r.RankRow(games, seconds, q)
}

// Row returns the history's games that the model has, and their active time. The
// result is valid until the Ranker is given another history.
func (r *Ranker) Row(h plays.History) (played []int32, seconds []float32) {
	played, seconds, speeds := r.played[:0], r.seconds[:0], r.model.Speeds
	for i := range h {
		if g, known := r.index[h[i].Game]; known {
			if t := float32(h[i].Seconds(speeds[g])); t > 0 {
				played, seconds = append(played, g), append(seconds, t)
			}
		}
	}
	r.played, r.seconds = played, seconds
	return played, seconds
}

// RankRow is Rank for a row of a data set whose games are numbered as the model's.
func (r *Ranker) RankRow(games []int32, seconds []float32, q Query) List {
	r.barred = r.barred[:0]
	if !q.IncludePlayed {
		r.barred = append(r.barred, games...)
	}
	eligible, size := r.narrow(&q)
	if q.Popular || !r.gather(games, seconds) {
		return r.popular(eligible, size)
	}
	r.foldIn()
	if r.trained > smallCatalogue {
		return r.bestOfMany(eligible, size)
	}
	r.scoreAll()
	return r.best(eligible, size)
}

// narrow bars the query's exclusions, and returns its eligible games and its list's size.
func (r *Ranker) narrow(q *Query) (*EligibleGames, int) {
	for _, id := range q.Exclude {
		if g, known := r.index[id]; known {
			r.barred = append(r.barred, g)
		}
	}
	return cmp.Or(q.Eligible, r.allGames), cmp.Or(max(q.Size, 0), DefaultSize)
}

// gather sets the evidence, and reports whether there is any.
func (r *Ranker) gather(games []int32, seconds []float32) bool {
	if r.model.Kind == model.KindPopular {
		return false
	}
	rows, times, rule := r.rows[:0], r.times[:0], r.model.Confidence
	last, rising := int32(-1), true
	for i, g := range games {
		if g >= r.trained {
			g = r.standIn[g-r.trained]
		}
		if g >= 0 && rule.Keeps(seconds[i]) {
			rows, times = append(rows, g), append(times, seconds[i])
			last, rising = g, rising && g > last
		}
	}
	if r.rows, r.times = rows, times; !rising {
		r.sortEvidence()
	}
	return len(rows) > 0
}

// sortEvidence puts the evidence in order, so that rounding does not depend on
// the order given, and adds up the times of a game that occurs twice.
func (r *Ranker) sortEvidence() {
	total := r.ranked // which is free until the scores are in
	for _, g := range r.rows {
		total[g] = 0
	}
	for i, g := range r.rows {
		total[g] += r.times[i]
	}
	slices.Sort(r.rows)
	r.rows, r.times = slices.Compact(r.rows), r.times[:0]
	for _, g := range r.rows {
		r.times = append(r.times, total[g])
	}
}

// popular returns the most played eligible games that are not barred.
func (r *Ranker) popular(s *EligibleGames, size int) List {
	for _, g := range r.barred {
		r.isBarred[g] = true
	}
	games := r.list.Games[:0]
	for _, g := range s.popular {
		if len(games) == size {
			break
		}
		if !r.isBarred[g] {
			games = append(games, g)
		}
	}
	for _, g := range r.barred {
		r.isBarred[g] = false
	}
	return r.finish(games, r.share, false)
}

// best returns the eligible games with the highest scores that are not barred.
func (r *Ranker) best(s *EligibleGames, size int) List {
	r.filter(s, r.scores)
	return r.finish(append(r.list.Games[:0], r.top.Of(r.ranked, size)...), r.scores, true)
}

// filter sets ranked to the values, with kernel.Out for each game that may not be listed.
func (r *Ranker) filter(s *EligibleGames, values []float32) {
	kernel.AddScaled(r.ranked, values, 1, s.mask)
	for _, g := range r.barred {
		r.ranked[g] = kernel.Out
	}
}

func (r *Ranker) finish(games []int32, scores []float32, personal bool) List {
	r.list = List{Games: games, Scores: kernel.Resize(r.list.Scores, len(games)), Personal: personal}
	for i, g := range games {
		r.list.Scores[i] = scores[g]
	}
	return r.list
}

package fold

import (
	"cmp"

	"foldin/internal/bpr"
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

	als        solver
	bpr        *bpr.Solver
	taste      taste
	neighbors  neighborhood
	terms      [model.Terms]term
	termValues []float32 // scratch space for one term, by game

	scores   []float32 // by game
	ranked   []float32 // by game: what filter leaves, and scratch space before that
	isBarred []bool    // by game; all false between calls
	top      kernel.Top
	pruning  pruning
}

// Ranker returns a new Ranker.
func (e *Engine) Ranker() *Ranker {
	m := e.model
	r := &Ranker{Engine: e, scores: e.byGame(), ranked: e.byGame(), termValues: e.byGame(), isBarred: make([]bool, len(m.Games))}
	r.als = newSolver(m.Factors, e.products)
	if m.BPR != nil {
		r.bpr = m.BPR.Solver()
	}
	if m.CoPlay != nil {
		r.neighbors.Sums = m.CoPlay.NewSums()
	}
	for t, definition := range termDefinitions {
		r.terms[t] = definition.start(r)
	}
	return r
}

// Rank returns the list for a history. With nothing to go on, that is the
// popular list.
func (r *Ranker) Rank(h plays.History, q Query) List {
	games, seconds := r.Row(h)
	return r.RankRow(games, seconds, q)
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
	r.sumTerms()
	if candidates, narrowed := r.candidates(eligible, size); narrowed {
		r.scoreCandidates(candidates)
		return r.bestAmong(candidates, eligible, size)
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

// popular returns the most played eligible games that are not barred.
func (r *Ranker) popular(eligible *EligibleGames, size int) List {
	for _, g := range r.barred {
		r.isBarred[g] = true
	}
	games := r.list.Games[:0]
	for _, g := range eligible.popular {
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
func (r *Ranker) best(eligible *EligibleGames, size int) List {
	r.filter(eligible, r.scores)
	return r.finish(append(r.list.Games[:0], r.top.Of(r.ranked, size)...), r.scores, true)
}

// bestAmong is best where only the candidates have whole scores.
func (r *Ranker) bestAmong(candidates []int32, eligible *EligibleGames, size int) List {
	for _, g := range candidates {
		r.ranked[g] = r.scores[g] + eligible.mask[g]
	}
	for _, g := range r.barred {
		r.ranked[g] = kernel.Out
	}
	values := r.pruning.room(len(candidates))
	pick(values, r.ranked, candidates)
	games := r.list.Games[:0]
	for _, i := range r.top.Of(values, size) {
		games = append(games, candidates[i])
	}
	return r.finish(games, r.scores, true)
}

// filter sets ranked to the values, with kernel.Out for each game that may not be listed.
func (r *Ranker) filter(eligible *EligibleGames, values []float32) {
	kernel.AddScaled(r.ranked, values, 1, eligible.mask)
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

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
	Barred        []int32 // like Exclude, by their indexes in the model's Games
	IncludePlayed bool    // whether the history's own games may be listed
	Popular       bool    // rank by popularity alone; the history then only filters
	Trends        *Trends // nil is those that the model was trained with
}

// List is games, best first, as indexes into the model's Games. It has as many
// as were asked for, unless fewer are eligible. It is valid until its Ranker
// makes another.
type List struct {
	Games    []int32
	Scores   []float32
	Personal bool // whether anything but popularity ranked them
	Basis    Basis
}

// Basis is what Explain needs of the query that gave a list.
type Basis struct {
	includePlayed bool
	trends        *Trends
}

// Ranker is scratch space for one goroutine. Once that has grown to fit, ranking
// allocates nothing.
type Ranker struct {
	*Engine
	list List

	numbers  numbering
	timeline plays.Timeline
	visits   []plays.Stop
	barred   []int32 // games to leave out of this list
	hashed   []byte  // see Fingerprint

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
	marked   []bool    // by game; all false between calls
	promoted []int32   // the games that their peers' scores lifted
	top      kernel.Top
	pruning  pruning

	inTime *inTime // if the model has a Sequence
}

// Ranker returns a new Ranker.
func (e *Engine) Ranker() *Ranker {
	m := e.model
	r := &Ranker{Engine: e, scores: e.byGame(), ranked: e.byGame(), termValues: e.byGame(), marked: make([]bool, len(m.Games))}
	r.numbers.index, r.als = e.index, newSolver(m.Factors, e.products)
	if m.BPR != nil {
		r.bpr = m.BPR.Solver()
	}
	if m.CoPlay != nil {
		r.neighbors.Sums = m.CoPlay.NewSums()
	}
	if m.Sequence != nil {
		r.inTime = newInTime(r)
	}
	for t, definition := range termDefinitions {
		r.terms[t] = definition.start(r)
	}
	return r
}

// Rank returns the list for a history and its latest visits. With nothing to go
// on, that is the popular list.
func (r *Ranker) Rank(h plays.History, q Query, visits ...plays.Visit) List {
	return r.RankTimeline(r.timelineOf(h, visits, q.IncludePlayed), q)
}

// RankTimeline is Rank for a player of a data set whose games are numbered as the model's.
func (r *Ranker) RankTimeline(t *plays.Timeline, q Query) List {
	if q.Popular || !r.ranksInTime(t) {
		return r.RankRow(t.Games, t.Seconds, q)
	}
	return r.inTime.rank(t, q)
}

func (r *Ranker) ranksInTime(t *plays.Timeline) bool { return r.inTime != nil && len(t.Stops) > 0 }

// RankRow is RankTimeline for play that has no times.
func (r *Ranker) RankRow(games []int32, seconds []float32, q Query) List {
	eligible, size := r.narrowFor(games, &q)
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

// narrowFor is narrow for a player of the given games.
func (r *Ranker) narrowFor(played []int32, q *Query) (*EligibleGames, int) {
	r.barred = r.barred[:0]
	if !q.IncludePlayed {
		r.barred = append(r.barred, played...)
	}
	return r.narrow(q)
}

// narrow bars the query's exclusions, and returns its eligible games and its list's size.
func (r *Ranker) narrow(q *Query) (*EligibleGames, int) {
	r.barred = append(r.barred, q.Barred...)
	for _, id := range q.Exclude {
		if g, known := r.index[id]; known {
			r.barred = append(r.barred, g)
		}
	}
	return cmp.Or(q.Eligible, r.allGames), cmp.Or(max(q.Size, 0), DefaultSize)
}

// popular returns the most played eligible games that are not barred.
func (r *Ranker) popular(eligible *EligibleGames, size int) List {
	if eligible.unsorted {
		r.sortByPlayers(eligible.popular)
	}
	r.mark(r.barred, true)
	games := r.list.Games[:0]
	for _, g := range eligible.popular {
		if len(games) == size {
			break
		}
		if !r.marked[g] {
			games = append(games, g)
		}
	}
	r.mark(r.barred, false)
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

package fold

import (
	"foldin/internal/kernel"
	"foldin/internal/model"
)

// A term is one of the parts that a score adds up, each times its weight. Each
// Ranker has its own, so a term may keep scratch space. It is called after the
// fold-in, and only for a model that gives it a weight.
//
// To add a term, list it last among the constants of model.Term, and call
// defineTerm in a file of its own. Scores, reasons and the fitting of weights
// all go through that definition.
type term interface {
	// values sets dst[i] to the term's value for the trained game games[i].
	values(dst []float32, games []int32)
}

// A playedTerm is a term that the played games cause. Reasons credit it to those
// games, where any other term is a reason under its own name.
type playedTerm interface {
	term
	// split sets parts[i] to what the Ranker's rows[i] adds to the value for
	// game g. The parts sum to that value.
	split(parts []float32, g int32)
}

var termDefinitions [model.Terms]struct {
	name  string
	start func(*Ranker) term
}

// defineTerm gives a term its name in reasons, and the way to make it for a Ranker.
func defineTerm(t model.Term, name string, start func(*Ranker) term) {
	termDefinitions[t].name, termDefinitions[t].start = name, start
}

// The further ways in which a played game adds to a score in time. They have no
// weights of their own, and exist only in reasons.
const (
	termRecent = model.Terms + iota
	termNext
	termLikeness
	termHabit
	allTerms
)

// TermName returns a term's name in reasons.
func TermName(t model.Term) string {
	if t >= model.Terms {
		return [...]string{"recent", "next", "likeness", "habit"}[t-model.Terms]
	}
	return termDefinitions[t].name
}

// fuseTerms is false only in tests, which compare the two ways of sumTerms.
var fuseTerms = true

// foldIn solves the player's taste, times tasteWeight, and adds up the played
// games' rows of the co-play table. The terms read both.
func (r *Ranker) foldIn(tasteWeight float32) {
	if r.model.CoPlay == nil {
		r.solveTaste(tasteWeight)
		return
	}
	r.model.CoPlay.Prefetch(r.rows)
	r.solveTaste(tasteWeight)
	r.sumNeighbors(r.als.extra)
}

// sumTerms folds the player in, and sets every trained game's score to the weighted
// sum of its terms, but for taste. Taste costs a product of two vectors for each
// game, so it is added later, to the candidates alone.
//
// The terms up to model.Popularity are summed in one pass, which
// BenchmarkFusedTerms shows to be worth having. Each later term takes its own.
func (r *Ranker) sumTerms() {
	w := r.weights()
	r.foldIn(w[model.Taste])
	next := model.Popularity + 1
	switch {
	case !fuseTerms:
		clear(r.scores)
		next = model.Taste + 1
	case r.model.CoPlay != nil:
		sums, coPlay := &r.neighbors, r.termValues[:kernel.Pad(int(r.trained))]
		copy(coPlay, sums.Lifts)
		kernel.Log1p(coPlay, sums.perGame)
		kernel.Mix(r.scores[:len(coPlay)], sums.Links, sums.Squares, coPlay, r.popularity,
			w[model.Neighbors], w[model.Closest], w[model.CoPlay], w[model.Popularity])
	default:
		copy(r.scores, r.popularity) // whose weight is 1, if the model has the term
	}
	for t := next; t < model.Terms; t++ {
		if w[t] != 0 {
			r.terms[t].values(r.termValues[:r.trained], r.counting[:r.trained])
			kernel.AddScaled(r.scores, r.scores, w[t], r.termValues)
		}
	}
}

// weights returns the weights of the terms, which depend on the evidence's length.
func (r *Ranker) weights() *[model.Terms]float32 {
	return &r.weightsByLength[min(len(r.rows), model.LastKnot)]
}

// Terms sets dst[i] to the unweighted terms of the trained game candidates[i], for
// a model whose weights are learned. No candidate may be repeated. It returns the
// length of history that decides the weights, and leaves dst alone if that is 0.
func (r *Ranker) Terms(dst [][model.Terms]float32, games []int32, seconds []float32, candidates []int32) int {
	if !r.gather(games, seconds) {
		return 0
	}
	r.foldIn(1)
	values := r.termValues[:len(candidates)]
	for t, term := range r.terms {
		term.values(values, candidates)
		for i, value := range values {
			dst[i][t] = value
		}
	}
	return len(r.rows)
}

// pick sets dst[i] to byGame[games[i]].
func pick(dst, byGame []float32, games []int32) {
	for i, g := range games {
		dst[i] = byGame[g]
	}
}

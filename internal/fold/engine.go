// Package fold turns a history and a model into a list.
//
// A list depends on the whole history and on nothing before it, so the order and
// the batching of events cannot matter. The package does no I/O, reads no
// clock and knows no rules: the caller says which games are eligible.
//
// A list is made in stages, which Ranker.RankRow runs:
//
//   - evidence.go: the history becomes rows of the model, with their times.
//   - terms.go: the player is folded in, and the weighted terms are summed.
//   - candidates.go: games that cannot reach the list are set aside.
//   - score.go: the candidates' scores are completed, and the best are listed.
//
// If the model has a Sequence and the history has times, Ranker.RankTimeline
// ranks in time instead:
//
//   - recent.go and habit.go: the player's latest games, and their returns.
//   - shortlist.go: a weighted sum picks the games that could come next.
//   - features.go: those get all their features, and a small network orders them.
//
// A game is trained if the model was fitted to it, and added if it was put into the
// model afterwards. Slices by game are padded to a multiple of kernel.Lanes.
package fold

import (
	"math"

	"foldin/internal/kernel"
	"foldin/internal/likeness"
	"foldin/internal/model"
	"foldin/internal/trend"
)

// DefaultSize is the length of a list whose query gives none.
const DefaultSize = 20

// Up to this many games, the products of every two games' factors stay in the
// processor's cache, and scoring all games is quicker than choosing which to score.
const smallCatalogue = 768

// Engine is a model, made ready for ranking. It is safe for concurrent use.
type Engine struct {
	model   *model.Model
	index   map[string]int32
	trained int32   // the number of trained games, which come first
	standIn []int32 // for each added game, the trained game that it counts as, or -1
	boosted []*model.Launch

	personal bool // whether a history can change the order of games
	allGames *EligibleGames

	counting   []int32   // 0, 1, 2 and so on, for kernels that take a list of rows
	share      []float32 // of players, by game; padded, like the two below
	popularity []float32 // each game's popularity term
	norms      []float32 // the length of each game's factors

	cosineWeights   []float32              // by trained game; see Similar
	weightsByLength [][model.Terms]float32 // by the number of played games

	// Of a model with a Sequence only.
	likeness   *likeness.Index
	trends     *Trends     // the model's own
	logShare   []float32   // by game
	leastPlays trend.Level // see LiveTrends

	// Of a small catalogue only.
	byFactor kernel.Matrix // the factors, transposed
	products kernel.Matrix // K = WWᵀ, of ALS
}

// New returns the engine for m.
func New(m *model.Model) *Engine {
	games := len(m.Games)
	e := &Engine{model: m, index: make(map[string]int32, games), trained: int32(m.Info.Games)}
	e.personal = model.KindNamed(m.Kind).Personal()
	for g, id := range m.Games {
		e.index[id] = int32(g)
	}
	for i := range max(games, m.Factors.Cols) {
		e.counting = append(e.counting, int32(i))
	}
	e.share, e.popularity, e.norms = e.byGame(), e.byGame(), e.byGame()
	copy(e.share, m.Share)
	e.allGames = e.everyGame()
	for range games - m.Info.Games {
		e.standIn = append(e.standIn, -1)
	}
	for i, l := range m.Launches {
		if l.Boost > 0 {
			e.boosted = append(e.boosted, &m.Launches[i])
		}
		if l.Game >= e.trained && l.HasReliablePeers {
			e.standIn[l.Game-e.trained] = l.Peers[0]
		}
	}
	if e.personal {
		e.prepareFactors()
		e.prepareLikeness()
		m.PopularityTerm(e.popularity)
		for n := range model.LastKnot + 1 {
			e.weightsByLength = append(e.weightsByLength, m.WeightsAt(n))
		}
	}
	if m.Sequence != nil {
		e.prepareSequence()
	}
	return e
}

// byGame returns a zero for each game, and padding.
func (e *Engine) byGame() []float32 { return kernel.Floats(kernel.Pad(len(e.model.Games))) }

func (e *Engine) prepareFactors() {
	w := e.model.Factors
	for g := range w.Rows {
		e.norms[g] = length(w.Row(g))
	}
	if w.Rows > smallCatalogue {
		return
	}
	e.byFactor = kernel.NewMatrix(w.Cols, w.Rows)
	for g := range w.Rows {
		for f, v := range w.Row(g)[:w.Cols] {
			e.byFactor.Row(f)[g] = v
		}
	}
	if e.model.BPR == nil {
		e.products = kernel.NewMatrix(w.Rows, w.Rows)
		for g := range w.Rows {
			kernel.Dots(e.products.Row(g), w, e.counting[:w.Rows], w.Row(g))
		}
	}
}

func length(v []float32) float32 { return float32(math.Sqrt(float64(kernel.Dot(v, v)))) }

// Model returns the model that e ranks by.
func (e *Engine) Model() *model.Model { return e.model }

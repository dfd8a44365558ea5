package fold

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

// Lists makes several lists from one scoring, as the rows of a lobby need. Each is the
// list that Rank, or Similar, would give. It is scratch space for one goroutine.
type Lists struct {
	ranker   *Ranker
	last     Query
	played   []int32 // of the history; for Similar, the game itself
	personal bool
	inTime   bool
	habits   bool // the player's have been read, which lists with played games need
	whole    bool // every game has its score, and not only the last list's candidates
}

// Lists returns a Lists that works in r's memory. Any other use of r ends its scoring.
func (r *Ranker) Lists() *Lists { return &Lists{ranker: r} }

// Rank is Ranker.Rank, and begins a scoring.
func (l *Lists) Rank(h plays.History, q Query, visits ...plays.Visit) List {
	r := l.ranker
	list := r.Rank(h, q, visits...)
	l.last, l.played, l.personal = q, append(l.played[:0], r.timeline.Games...), list.Personal
	l.inTime = !q.Popular && r.ranksInTime(&r.timeline)
	l.habits = q.IncludePlayed
	l.whole = l.inTime || r.trained <= smallCatalogue
	return list
}

// Similar is Ranker.Similar for one of the model's games, and begins a scoring.
func (l *Lists) Similar(game int32, q Query, kept *Likenesses) List {
	r := l.ranker
	q.IncludePlayed = false
	l.last, l.played, l.inTime, l.whole = q, append(l.played[:0], game), false, true
	slot := kept.slots[game]
	if slot != nil && slot.Load() != nil && !q.Popular {
		l.personal = true
		copy(r.scores, *slot.Load())
		return l.Again(q)
	}
	list, _ := r.Similar(r.model.Games[game], q)
	if l.personal = list.Personal; l.personal && slot != nil {
		slot.Store(new(slices.Clone(r.scores)))
	}
	return list
}

// keptLikenesses bounds the scores in a Likenesses, at 4 bytes each.
const keptLikenesses = 8 << 20

// Likenesses keeps Similar's scores for the most played games, once they have been worked out. They
// are the same for every player, and cost more than a list. It is safe for concurrent use.
type Likenesses struct {
	slots []*atomic.Pointer[[]float32] // by game; nil if its scores are not kept
}

// Likenesses returns an empty Likenesses.
func (e *Engine) Likenesses() *Likenesses {
	popular := e.allGames.popular
	kept := &Likenesses{make([]*atomic.Pointer[[]float32], len(popular))}
	for _, g := range popular[:min(len(popular), keptLikenesses/max(len(popular), 1))] {
		kept.slots[g] = new(atomic.Pointer[[]float32])
	}
	return kept
}

// Serves reports whether Again can give a list with or without played games. A scoring that
// was begun with them serves both.
func (l *Lists) Serves(includePlayed bool) bool { return !l.inTime || l.habits || !includePlayed }

// Again returns another list of the same scoring. Of q it reads only the size, and which
// games may be listed.
func (l *Lists) Again(q Query) List {
	r := l.ranker
	q.Popular, q.Trends = l.last.Popular, l.last.Trends
	l.last = q
	eligible, size := r.narrowFor(l.played, &q)
	switch {
	case !l.personal:
		return r.popular(eligible, size)
	case l.inTime && q.IncludePlayed != r.inTime.played:
		r.inTime.setStage(q.IncludePlayed)
		r.inTime.sumAll()
		return r.inTime.order(r.inTime.pickAmong(eligible, size), size, &q)
	case l.inTime:
		for _, g := range r.inTime.shortlist { // the network's scores have replaced their sums
			r.scores[g] = r.ranked[g]
		}
		return r.inTime.order(r.inTime.pickAmong(eligible, size), size, &q)
	}
	l.scoreEveryGame()
	return r.best(eligible, size)
}

func (l *Lists) scoreEveryGame() {
	if !l.whole {
		l.ranker.sumTerms()
		l.ranker.scoreAll()
		l.whole = true
	}
}

// Rest says how the last list would go on, which must have asked for ShortlistSize games or
// more. It returns, in rising order, all the games that the query allows, and values by
// game. Those that the list lacks follow in the order of their values, the earlier of equals
// first, and their scores are their values plus shift. All is valid until the next call.
func (l *Lists) Rest() (games []int32, values []float32, shift float32) {
	r := l.ranker
	switch eligible := cmp.Or(l.last.Eligible, r.allGames); {
	case l.inTime:
		shift = r.inTime.shift
	case l.personal:
		l.scoreEveryGame()
		r.filter(eligible, r.scores)
	default:
		r.filter(eligible, r.share)
	}
	return r.top.AtLeast(r.ranked, -math.MaxFloat32), r.ranked, shift
}

// Allows reports whether the last list's query lets it have a game.
func (l *Lists) Allows(game int32) bool {
	r := l.ranker
	return int(game) < len(r.model.Games) && cmp.Or(l.last.Eligible, r.allGames).mask[game] == 0 && !slices.Contains(r.barred, game)
}

// Subset makes EligibleGames of a few games, at a cost that does not grow with the
// catalogue. It is scratch space for one goroutine.
type Subset struct{ eligible EligibleGames }

// Subset returns a new Subset.
func (e *Engine) Subset() *Subset {
	return &Subset{EligibleGames{mask: slices.Repeat([]float32{kernel.Out}, kernel.Pad(len(e.model.Games))), unsorted: true}}
}

// Of returns the given games, none of which may be repeated. The result is valid until the next call.
func (s *Subset) Of(games []int32) *EligibleGames {
	e := &s.eligible
	for _, g := range e.popular {
		e.mask[g] = kernel.Out
	}
	e.popular = append(e.popular[:0], games...)
	for _, g := range games {
		e.mask[g] = 0
	}
	return e
}

package recommend

import (
	"slices"

	"foldin/internal/fold"
)

// A source gives games in the order that they have before any rule moves them. What it
// returns is valid until its next first.
type source interface {
	// first returns the best games and their scores: as many as depth, unless there are no more.
	first(depth int) (games []int32, scores []float32)
	// rest returns all its games, and by game a value that orders those that first left
	// out. Of equal values the earlier in games is better. A score is a value plus shift.
	rest() (games []int32, values []float32, shift float32)
	// allows reports whether a rule may bring in a game. Call first before it.
	allows(game int32) bool
}

// A scoring is a source in a model's order. It scores the games once, for any number of lists.
type scoring struct {
	s      *scratch
	lists  *fold.Lists
	query  fold.Query
	like   int32 // unless it is byTaste, the games are scored by their likeness to this one
	scored bool
	last   fold.List
}

const byTaste = -1

// scoringOf returns the player's own scoring, with or without played games, or with like
// that of the games like that one. A call may have only one like.
func (s *scratch) scoringOf(includePlayed bool, like int32, eligible *fold.EligibleGames) *scoring {
	c := &s.own
	if like != byTaste {
		c = &s.alike
	}
	if c.lists == nil {
		ranker := s.Ranker
		if c == &s.alike {
			ranker = s.engine.Ranker()
		}
		c.s, c.lists = s, ranker.Lists()
	}
	c.like = like
	c.query = fold.Query{Eligible: eligible, IncludePlayed: includePlayed, Popular: s.q.Popular || s.arm.Popular, Trends: s.arm.trends, Barred: c.query.Barred}
	return c
}

func (c *scoring) first(depth int) ([]int32, []float32) {
	c.query.Size, c.query.Barred = depth, c.query.Barred[:0]
	for _, g := range c.s.barred {
		if g < c.s.inModel {
			c.query.Barred = append(c.query.Barred, g)
		}
	}
	switch {
	case c.scored && c.lists.Serves(c.query.IncludePlayed):
		c.last = c.lists.Again(c.query)
	case c.like != byTaste:
		c.last = c.lists.Similar(c.like, c.query, c.s.likenesses)
	default:
		c.last = c.lists.Rank(c.s.history, c.query, c.s.visits...)
	}
	c.scored = true
	return c.last.Games, c.last.Scores
}

func (c *scoring) rest() ([]int32, []float32, float32) { return c.lists.Rest() }

func (c *scoring) allows(g int32) bool { return c.lists.Allows(g) }

// An order is games in an order that is the same for every player.
type order struct {
	ids        []string // as they were given
	games      []int32  // each once
	values     []float32
	unnumbered []string
}

func (t *gameTable) newOrder(ids []string) *order {
	o := &order{ids: ids, values: make([]float32, len(t.ids))}
	for _, id := range ids {
		if g, known := t.numbers[id]; !known {
			o.unnumbered = append(o.unnumbered, id)
		} else if o.values[g] == 0 {
			o.games = append(o.games, g)
			o.values[g] = -float32(len(o.games))
		}
	}
	return o
}

// isOf reports whether o was made from that very slice.
func (o *order) isOf(ids []string) bool {
	return o != nil && len(ids) == len(o.ids) && (len(ids) == 0 || &ids[0] == &o.ids[0])
}

// An orderedSource is the games of an order that one row may have.
type orderedSource struct {
	*order
	allowed []bool
	flags   []flags
	read    int // how many of the order's games have been looked at
	picked  []int32
	scores  []float32
}

func (s *scratch) sourceOf(o *order, eligible *eligibleSet) *orderedSource {
	s.ordered.order, s.ordered.allowed, s.ordered.flags = o, eligible.allowed, s.flags
	return &s.ordered
}

func (o *orderedSource) first(depth int) ([]int32, []float32) {
	o.read, o.picked = 0, o.picked[:0]
	o.pick(depth)
	o.scores = slices.Grow(o.scores[:0], len(o.picked))
	for _, g := range o.picked {
		o.scores = append(o.scores, o.values[g])
	}
	return o.picked, o.scores
}

func (o *orderedSource) pick(depth int) {
	for ; o.read < len(o.games) && len(o.picked) < depth; o.read++ {
		if g := o.games[o.read]; o.allows(g) {
			o.picked = append(o.picked, g)
		}
	}
}

func (o *orderedSource) rest() ([]int32, []float32, float32) {
	o.pick(len(o.games))
	return o.picked, o.values, 0
}

func (o *orderedSource) allows(g int32) bool { return o.allowed[g] && o.flags[g]&isBarred == 0 }

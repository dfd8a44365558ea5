package recommend

import (
	"math"
	"slices"

	"foldin/internal/fold"
	"foldin/internal/rules"
)

// The stages move games once a source has given them an order. None can add a game that
// the source does not allow, or make a list shorter.
//
//  1. Boosts (boost.go) and rotation (rotation.go) give the first games new places.
//  2. The list is filled from the top. A place goes to its pin (pin.go), to a game that is
//     being tried (try.go), or else to the first game that caps and families (cap.go) admit.
//
// So a longer list begins with the shorter one, and pages fit together.

// reach is how many of a source's first games the first step moves, and how far down.
const reach = 256

// A spot is where a list will be shown, which decides the rules that hold in it.
type spot struct {
	row    string // or rules.List
	source string
	among  *eligibleSet // has all of the source's games
	end    int          // the last place of a row; 0 for a list, which has further pages
	tries  bool         // whether games may be tried here
}

// holds reports whether a rule holds in a spot. With no rows of its own, it does if usually is true.
func (s *scratch) holds(r *rules.Rule, at spot, usually bool) bool {
	if len(r.Rows) > 0 {
		usually = slices.Contains(r.Rows, at.row)
	}
	return usually && r.Holds(s.market, s.now/1000)
}

// A mover is the stage that has moved a game, and the operator's rule if there is one.
type mover struct {
	term, rule string
	whole      bool // it has placed the game whatever its score, and so is its only reason
}

// A move says that a game is not where its own score would have put it.
type move struct {
	place int
	by    *mover
	own   float32 // its score before
}

// A candidate is a game that waits for its place.
type candidate struct {
	game   int32
	own    float32 // its score
	was    int32   // its place in the source, counted from 1
	place  float32 // after the first step
	lifted bool
	by     *mover // of the first step
	heldBy *mover // of the second, once it has let a later game go first
}

// A waiting is a candidate's turn in the pool. It is small, as a long list moves it often.
type waiting struct {
	tier  uint64 // as last worked out, which is never above what it is now
	game  int32
	index int32 // in the candidates
	held  bool  // its candidate has a heldBy
}

// An arranger is the state of the list that is being made.
type arranger struct {
	pins   []*pin // by place
	boosts []*boost
	limits []*limit
	lift   float32 // the most that boosts divide a place by
	sinks  bool    // whether rotation holds
	trying tries

	from     source
	among    *eligibleSet
	best     []int32 // the source's first games
	bestOwn  []float32
	unplaced int // the first of best that may not have been placed
	all      []candidate
	queue    []waiting // of all, in order of place
	pool     []waiting // those of the queue that have not been placed
	furthest int32     // the last place that any placed game had in the source
	beyond   beyondPool

	counts  []int32  // by group; see limit
	tiers   []uint64 // by group
	counted []int32  // the groups that are not at 0
	floor   uint64   // no game that is left has a lower tier

	games  []int32
	scores []float32
	moves  []move

	pinnedLater []*pin // past the list's end, though their games would otherwise be in it
}

// arrange returns the first games of a source under the rules of a spot. The results are
// valid until the next list.
func (s *scratch) arrange(from source, at spot, size int) (games []int32, scores []float32, moves []move) {
	s.from, s.among, s.pinnedLater = from, at.among, s.pinnedLater[:0]
	s.choosePins(at)
	s.chooseBoosts(at)
	s.chooseLimits(at)
	s.chooseTries(at)
	s.sinks = len(s.rotation.games) > 0 && at.source != rules.Fixed
	if len(s.pins)+len(s.boosts)+len(s.limits) == 0 && !s.sinks && s.trying.pool == nil {
		games, scores = from.first(size)
		return games, scores, nil
	}
	// This many are nearly always enough, and cost less to find than all that the first step reaches.
	depth := size + size/4 + len(s.pins)
	depth = max(depth, min(int(float32(depth)*s.lift), reach), fold.ShortlistSize)
	if !s.fill(size, depth) {
		s.fill(size, reach)
	}
	return s.games, s.scores, s.moves
}

// fill makes the list from the source's first games. It reports false if it needs to see
// more of those that the first step reaches.
func (s *scratch) fill(size, depth int) bool {
	s.best, s.bestOwn = s.from.first(depth)
	s.games, s.scores, s.moves, s.unplaced, s.furthest = s.games[:0], s.scores[:0], s.moves[:0], 0, 0
	s.resetLimits()
	pins := s.reservePins()
	defer s.clearFlags()

	more := len(s.best) == depth
	unsure := more && depth < reach && (len(s.boosts) > 0 || s.sinks)
	if s.fillPool(); unsure { // a later game may be boosted to any place after this one
		s.pool = s.pool[:s.placesUpTo(float32(depth)/s.lift)]
	}
	s.beyond = beyondPool{looked: !more, last: -1}
	for len(s.games) < size {
		if len(pins) > 0 && pins[0].place <= len(s.games)+1 {
			s.put(pins[0].game, &pins[0].mover)
			pins = pins[1:]
			continue
		}
		if g, found := s.gameToTry(); found {
			s.pool = slices.DeleteFunc(s.pool, func(w waiting) bool { return w.game == g })
			s.count(g)
			s.put(g, tried)
			continue
		}
		i, tier := s.firstAdmitted()
		if tier > s.floor {
			s.floor = max(s.floor, s.lowestPossibleTier())
		}
		if tier > s.floor && unsure {
			return false
		}
		if c, found := s.takeAdmitted(i, tier); found {
			s.place(&c)
		} else if len(pins) > 0 { // the list ends before the pin's place
			s.put(pins[0].game, &pins[0].mover)
			pins = pins[1:]
		} else {
			break
		}
	}
	s.pinnedLater = slices.DeleteFunc(append(s.pinnedLater[:0], pins...), func(p *pin) bool {
		return !slices.Contains(s.best[:min(size, len(s.best))], p.game)
	})
	return true
}

// fillPool takes the first step.
func (s *scratch) fillPool() {
	s.all, s.queue = s.all[:0], s.queue[:0]
	for i, g := range s.best {
		if s.flags[g]&isPlaced != 0 {
			continue
		}
		s.flags[g] |= isInPool
		c := candidate{game: g, own: s.bestOwn[i], was: int32(i + 1), place: float32(i + 1)}
		if i < reach && (len(s.boosts) > 0 || s.sinks) {
			s.replace(&c)
		}
		at, w := len(s.queue), waiting{game: g, index: int32(len(s.all))}
		for s.all, s.queue = append(s.all, c), append(s.queue, w); at > 0 && s.all[s.queue[at-1].index].place > c.place; at-- {
			s.queue[at] = s.queue[at-1]
		}
		s.queue[at] = w
	}
	s.pool = s.queue
}

// replace gives a candidate its new place. Of two in one place, the one that was moved
// there goes on in its direction.
func (s *scratch) replace(c *candidate) {
	const nudge = 1.0 / 64
	sunk := c.place
	if s.sinks {
		sunk = s.rotation.sink(c.game, c.place)
	}
	factor, by := s.boostOf(c.game)
	switch place := sunk / factor; {
	case place < c.place:
		c.place, c.by, c.lifted = place-nudge, by, true
	case place > c.place:
		if factor >= 1 {
			by = passedOver
		}
		c.place, c.by = min(place, reach)+nudge, by
	}
}

func (s *scratch) placesUpTo(place float32) int {
	n := len(s.pool)
	for n > 0 && s.all[s.pool[n-1].index].place > place {
		n--
	}
	return n
}

// place adds a candidate to the list. Scores still fall from place to place: a game that
// has gone down scores no more than the one before it, and one that has gone up scores as
// the best that it has passed.
func (s *scratch) place(c *candidate) {
	score, by := min(c.own, s.lastScore()), c.heldBy
	if c.lifted {
		score = s.scoreOfPlace()
	}
	rose, fell := c.lifted && s.best[s.unplaced] != c.game, !c.lifted && s.furthest > c.was
	if rose && score > c.own || by == nil && (rose || fell || score != c.own) {
		by = c.by
	}
	s.furthest = max(s.furthest, c.was)
	if by != nil {
		s.moves = append(s.moves, move{len(s.games), by, c.own})
	}
	s.count(c.game)
	s.flags[c.game] |= isPlaced
	s.games, s.scores = append(s.games, c.game), append(s.scores, score)
}

// put adds a game that a stage has chosen for the next place.
func (s *scratch) put(g int32, by *mover) {
	s.flags[g] |= isPlaced
	s.moves = append(s.moves, move{place: len(s.games), by: by})
	s.games, s.scores = append(s.games, g), append(s.scores, s.scoreOfPlace())
}

func (s *scratch) lastScore() float32 {
	if len(s.scores) == 0 {
		return math.MaxFloat32
	}
	return s.scores[len(s.scores)-1]
}

// scoreOfPlace returns the score that the next place would have, were no game to be moved there.
func (s *scratch) scoreOfPlace() float32 {
	for s.unplaced < len(s.best) && s.flags[s.best[s.unplaced]]&isPlaced != 0 {
		s.unplaced++
	}
	switch {
	case s.unplaced < len(s.best):
		return min(s.bestOwn[s.unplaced], s.lastScore())
	case len(s.scores) > 0:
		return s.lastScore()
	}
	return 0 // the source has only pinned games
}

func (s *scratch) clearFlags() {
	for _, games := range [...][]int32{s.best, s.games} {
		for _, g := range games {
			s.flags[g] &^= isInPool | isPlaced
		}
	}
	for _, p := range s.pins {
		s.flags[p.game] &^= isPlaced
	}
}

package recommend

import (
	"encoding/binary"
	"math"

	"foldin/internal/plays"
	"foldin/internal/rules"
)

// A limit is a cap, or the rule of one game of a family before a second. It sorts games into
// groups, and each time that a list has most games of a group, the group's others go up a tier.
// A place goes to the first game of the lowest tier. So a limit is passed only when no game
// that keeps it is left, and then as little as possible.
type limit struct {
	*rules.Rule
	mover
	groups []int32 // by game; 0 is none
	most   int32
	step   uint64 // from one tier to the next
}

// A family's steps never add up to one of a cap, so that families give way to caps.
const (
	familyStep = 1
	capStep    = 1 << 24
	noTier     = math.MaxUint64
)

func (r *modelRanker) prepareLimits(set *rules.Set) {
	r.groups = 1
	for i := range set.Caps {
		c := &set.Caps[i]
		r.addLimit(limit{Rule: &c.Rule, term: TermCap, rule: c.Name, most: int32(c.Most), step: capStep}, r.matching(&c.Match), c.GroupOf)
	}
	if *set.OnePerFamily {
		family := limit{Rule: new(rules.Rule), term: TermFamily, most: 1, step: familyStep}
		r.addLimit(family, r.matching(new(rules.Match)), func(g *plays.Game) (string, bool) { return g.Family, g.Family != "" })
	}
}

// addLimit numbers a limit's groups. It leaves out one that no list can reach.
func (r *modelRanker) addLimit(l limit, matches []bool, groupOf func(*plays.Game) (string, bool)) {
	numbers, sizes, reachable := map[string]int32{}, map[string]int32{}, false
	l.groups = make([]int32, len(r.ids))
	for g := range l.groups {
		if name, counts := groupOf(&r.details[g]); counts && matches[g] {
			if numbers[name] == 0 {
				numbers[name] = r.groups
				r.groups++
			}
			sizes[name]++
			l.groups[g], reachable = numbers[name], reachable || sizes[name] > l.most
		}
	}
	if reachable {
		r.allLimits = append(r.allLimits, l)
	}
}

func (s *scratch) chooseLimits(at spot) {
	s.limits = s.limits[:0]
	for i := range s.allLimits {
		if l := &s.allLimits[i]; s.holds(l.Rule, at, at.source != rules.Fixed) {
			s.limits = append(s.limits, l)
		}
	}
}

func (s *scratch) resetLimits() {
	for _, group := range s.counted {
		s.counts[group], s.tiers[group] = 0, 0
	}
	s.counted, s.floor = s.counted[:0], 0
}

// count notes that the list has a game.
func (s *scratch) count(g int32) {
	for _, l := range s.limits {
		if group := l.groups[g]; group != 0 {
			s.counts[group]++
			s.tiers[group], s.counted = uint64(s.counts[group]/l.most)*l.step, append(s.counted, group)
		}
	}
}

func (s *scratch) tierOf(g int32) (tier uint64) {
	for _, l := range s.limits {
		tier += s.tiers[l.groups[g]]
	}
	return tier
}

// limitOn returns the first limit that puts a game behind another, or with -1 behind any.
func (s *scratch) limitOn(g, other int32) *mover {
	for _, l := range s.limits {
		if tier := s.tiers[l.groups[g]]; other < 0 && tier > 0 || other >= 0 && tier > s.tiers[l.groups[other]] {
			return &l.mover
		}
	}
	return nil
}

// firstAdmitted returns where the pool has its first game of its lowest tier, and that tier.
func (s *scratch) firstAdmitted() (first int, lowest uint64) {
	lowest = noTier
	// The first pass looks only for the floor, and so passes quickly over the games that are held back.
	for i := range s.pool {
		if w := &s.pool[i]; w.tier <= s.floor {
			if w.tier = s.tierOf(w.game); w.tier <= s.floor {
				return i, w.tier
			}
		}
	}
	for i := range s.pool {
		if w := &s.pool[i]; w.tier < lowest {
			if w.tier = s.tierOf(w.game); w.tier < lowest {
				first, lowest = i, w.tier
			}
		}
	}
	return first, lowest
}

// capSamples returns one allowed game for each way in which the caps group them.
func (r *modelRanker) capSamples(allowed []bool) (samples []int32) {
	seen, groups := map[string]bool{}, []byte{}
	for g, isAllowed := range allowed {
		groups = groups[:0]
		for i := range r.allLimits {
			if l := &r.allLimits[i]; l.step == capStep {
				groups = binary.AppendUvarint(groups, uint64(l.groups[g]))
			}
		}
		if isAllowed && !seen[string(groups)] {
			seen[string(groups)], samples = true, append(samples, int32(g))
		}
	}
	return samples
}

// lowestPossibleTier returns a tier that no game is below. Once every provider has had its
// share, say, that spares looking through all games for one that keeps the cap.
func (s *scratch) lowestPossibleTier() uint64 {
	samples := s.among.samples()
	if len(samples) == 0 {
		return 0
	}
	lowest := uint64(noTier)
	for _, g := range samples {
		lowest = min(lowest, s.tierOf(g)/capStep*capStep)
	}
	return lowest
}

// takeAdmitted takes the game that firstAdmitted has found, unless one beyond the pool has a
// lower tier. It reports false if no game is left.
func (s *scratch) takeAdmitted(i int, tier uint64) (c candidate, found bool) {
	if tier > s.floor {
		c, found = s.admitBeyond(&tier)
	}
	switch {
	case found:
		i = len(s.pool)
	case tier == noTier:
		return c, false
	default:
		c = s.all[s.pool[i].index]
	}
	for j := range s.pool[:i] {
		if passed := &s.pool[j]; !passed.held {
			by := s.limitOn(passed.game, c.game)
			s.all[passed.index].heldBy, passed.held = by, by != nil
		}
	}
	if s.floor = tier; !found {
		copy(s.pool[1:], s.pool[:i])
		s.pool = s.pool[1:]
	}
	return c, true
}

// beyondPool is the source's rest, which is asked for only when the pool is not enough.
type beyondPool struct {
	looked bool
	games  []int32
	values []float32
	shift  float32
	last   int32 // of the games taken from here, the one that is furthest down, or -1
}

// admitBeyond returns the best game beyond the pool whose tier is below the given one, and lowers that to it.
func (s *scratch) admitBeyond(tier *uint64) (candidate, bool) {
	b := &s.beyond
	if !b.looked {
		b.games, b.values, b.shift = s.from.rest()
		b.looked = true
	}
	best, lowest, highest := int32(-1), *tier, float32(math.Inf(1))
	for _, g := range b.games {
		value := b.values[g]
		if value <= highest && lowest == s.floor || s.flags[g]&(isInPool|isPlaced) != 0 {
			continue
		}
		if t := s.tierOf(g); t < lowest || t == lowest && value > highest {
			best, lowest, highest = g, t, value
		}
	}
	if best < 0 {
		return candidate{}, false
	}
	c := candidate{game: best, own: highest + b.shift, was: math.MaxInt32}
	if *tier = lowest; b.last >= 0 && (highest > b.values[b.last] || highest == b.values[b.last] && best < b.last) {
		c.heldBy = s.limitOn(best, -1)
	} else {
		b.last = best
	}
	return c, true
}

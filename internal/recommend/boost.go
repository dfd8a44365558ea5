package recommend

import "foldin/internal/rules"

// A boost divides the places of some games by a factor. Several multiply, up to rules.MaxFactor.
type boost struct {
	*rules.Rule
	mover
	factor float32
	games  []bool
}

func (r *modelRanker) prepareBoosts(boosts []rules.Boost) {
	for i := range boosts {
		b := &boosts[i]
		r.allBoosts = append(r.allBoosts, boost{&b.Rule, mover{term: TermBoost, rule: b.Name}, float32(b.Factor), r.matching(&b.Match)})
	}
}

func (s *scratch) chooseBoosts(at spot) {
	s.boosts, s.lift = s.boosts[:0], 1
	for i := range s.allBoosts {
		if b := &s.allBoosts[i]; s.holds(b.Rule, at, at.source != rules.Fixed) {
			s.boosts, s.lift = append(s.boosts, b), min(s.lift*max(b.factor, 1), rules.MaxFactor)
		}
	}
}

// boostOf returns a game's factor, and the boost that adds most to it.
func (s *scratch) boostOf(g int32) (factor float32, by *mover) {
	var up, down *boost
	product := 1.0
	for _, b := range s.boosts {
		if !b.games[g] {
			continue
		}
		if product *= float64(b.factor); b.factor > 1 && (up == nil || b.factor > up.factor) {
			up = b
		} else if b.factor < 1 && (down == nil || b.factor < down.factor) {
			down = b
		}
	}
	switch {
	case product > 1:
		return float32(min(product, rules.MaxFactor)), &up.mover
	case product < 1:
		return float32(max(product, 1.0/rules.MaxFactor)), &down.mover
	}
	return 1, nil
}

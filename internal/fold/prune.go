package fold

import "foldin/internal/kernel"

// pruning is the scratch space of bestOfMany.
type pruning struct {
	games        []int32
	dots, values []float32
}

// bestOfMany is scoreAll and best for a large catalogue. It gives the same list,
// but reads the factors of few games: a taste score is at most ‖x‖·‖factors‖, and
// most games are too rare, and their factors too short, for that to reach the list.
func (r *Ranker) bestOfMany(s *EligibleGames, size int) List {
	const favourites = 160
	p, x := &r.pruning, r.vector()
	r.filter(s, r.scores)
	ceilings := r.ranked
	kernel.AddScaled(ceilings, ceilings, 1.001*length(x), r.norms) // a little more, for rounding
	for g := int(r.trained); g < len(r.model.Games); g++ {
		ceilings[g] = kernel.Out
	}

	// The last of the best among any games is a floor for the list.
	floor := r.floorAmong(s.popular[:min(len(s.popular), favourites)], size)
	floor = max(floor, r.floorAmong(r.top.Of(ceilings, size), size))
	for _, l := range r.model.Launches {
		if l.Reach > 0 {
			for _, peer := range l.Peers {
				ceilings[peer] = -kernel.Out
			}
			ceilings[l.Game] = -kernel.Out
		}
	}
	if floor <= unproven {
		r.scoreAll()
		return r.best(s, size)
	}

	p.games = append(p.games[:0], r.top.AtLeast(ceilings, floor-1e-5*(1+max(floor, -floor)))...)
	for i, dot := range r.tastes(p.games) {
		r.scores[p.games[i]] += dot
	}
	r.launch()
	for _, g := range p.games {
		ceilings[g] = r.scores[g] + s.mask[g]
	}
	for _, g := range r.barred {
		ceilings[g] = kernel.Out
	}
	values := p.room(len(p.games))
	for i, g := range p.games {
		values[i] = ceilings[g]
	}
	games := r.list.Games[:0]
	for _, i := range r.top.Of(values, size) {
		games = append(games, p.games[i])
	}
	return r.finish(games, r.scores, true)
}

// floorAmong returns the score that size of the given games reach, or kernel.Out.
// ranked says which games are eligible.
func (r *Ranker) floorAmong(games []int32, size int) float32 {
	p := &r.pruning
	p.games = p.games[:0]
	for _, g := range games {
		if r.ranked[g] != kernel.Out {
			p.games = append(p.games, g)
		}
	}
	values := p.room(len(p.games))
	for i, dot := range r.tastes(p.games) {
		values[i] = r.scores[p.games[i]] + dot
	}
	if best := r.top.Of(values, size); len(best) == size {
		return values[best[size-1]]
	}
	return kernel.Out
}

// tastes returns the taste scores of the trained games among the given ones,
// which come first.
func (r *Ranker) tastes(games []int32) []float32 {
	for len(games) > 0 && games[len(games)-1] >= r.trained {
		games = games[:len(games)-1]
	}
	r.pruning.dots = kernel.Resize(r.pruning.dots, len(games))
	kernel.Dots(r.pruning.dots, r.model.Factors, games, r.vector())
	return r.pruning.dots
}

// room returns space for n values, padded with kernel.Out.
func (p *pruning) room(n int) []float32 {
	p.values = kernel.Resize(p.values, kernel.Pad(n))
	for i := n; i < len(p.values); i++ {
		p.values[i] = kernel.Out
	}
	return p.values
}

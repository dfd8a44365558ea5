package fold

import "foldin/internal/kernel"

// pruning is the scratch space of candidates.
type pruning struct {
	games        []int32
	dots, values []float32
}

// candidates returns, in rising order, the games whose scores the list may need. It
// reports false if all games should be scored, as in a small catalogue.
//
// The list is the same as if all were scored. A game's taste term is at most
// ‖x‖·‖factors‖, which gives a ceiling on its score without reading its factors, and
// the ceiling of most games is below a score that enough others are known to reach.
func (r *Ranker) candidates(eligible *EligibleGames, size int) ([]int32, bool) {
	if r.trained <= smallCatalogue {
		return nil, false
	}
	const mostPlayed = 160
	p, x := &r.pruning, r.vector()
	r.filter(eligible, r.scores)
	ceilings := r.ranked
	kernel.AddScaled(ceilings, ceilings, 1.001*length(x), r.norms) // a little more, for rounding
	for g := int(r.trained); g < len(r.model.Games); g++ {
		ceilings[g] = kernel.Out
	}

	// If size games reach a score, no game below it is listed. The most played games
	// and those with the highest ceilings are likely to give a high floor.
	floor := r.floorAmong(eligible.popular[:min(len(eligible.popular), mostPlayed)], size)
	floor = max(floor, r.floorAmong(r.top.Of(ceilings, size), size))
	// A boosted game takes its score from its peers, so all of them are candidates.
	for _, l := range r.model.Launches {
		if l.Boost > 0 {
			for _, peer := range l.Peers {
				ceilings[peer] = -kernel.Out
			}
			ceilings[l.Game] = -kernel.Out
		}
	}
	if floor <= unproven {
		return nil, false
	}
	p.games = append(p.games[:0], r.top.AtLeast(ceilings, floor-1e-5*(1+max(floor, -floor)))...)
	return p.games, true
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

// tastes returns the taste scores of the trained games among the given ones.
// Any added games must come last, and are left out.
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

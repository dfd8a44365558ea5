package learn

import (
	"cmp"
	"math"
	"slices"

	"foldin/internal/fold"
	"foldin/internal/kernel"
	"foldin/internal/likeness"
	"foldin/internal/model"
	"foldin/internal/plays"
)

const (
	peerCount    = 7
	peerPool     = 4096 // the most played games, from which peers are taken
	labelPlayers = 2    // first players that a game's category, provider and tags together count as
	mostUses     = 2    // promoted games that share a peer
	mostFirst    = 64   // first players that are looked at
)

// placer finds the trained games that a new one is like.
type placer struct {
	model  *model.Model
	ranker *fold.Ranker
	pool   []int32          // possible peers, most played first
	labels likeness.Profile // of the game in hand
	crowd  []float32        // the direction of everybody's taste
	uses   []int            // by place in pool: of how many promoted games it is a peer
	kin    []float32        // by place in pool
	top    kernel.Top
}

// launch returns the launches of those games that have a boost or a place.
// all is the ids of the trained and the added games.
func launch(m *model.Model, all []string, c plays.Catalogue, games []youngGame) []model.Launch {
	p := newPlacer(m, all, c, games)
	if len(p.pool) == 0 {
		return nil
	}
	var launches []model.Launch
	for _, g := range games {
		if l := p.place(g); len(l.Peers) > 0 {
			launches = append(launches, l)
		}
	}
	slices.SortFunc(launches, func(a, b model.Launch) int { return cmp.Compare(a.Game, b.Game) })
	return launches
}

func newPlacer(m *model.Model, all []string, c plays.Catalogue, games []youngGame) *placer {
	q := fold.Query{Size: peerPool}
	for _, g := range games {
		if g.boost > 0 {
			q.Exclude = append(q.Exclude, g.id)
		}
	}
	p := &placer{model: m, ranker: fold.New(m).Ranker(), crowd: kernel.Floats(m.Factors.Stride)}
	p.pool = slices.DeleteFunc(slices.Clone(p.ranker.Rank(nil, q).Games), func(g int32) bool { return int(g) >= m.Info.Games })
	labels := make([][]string, len(all))
	for g, id := range all {
		labels[g] = likeness.Labels(c[id])
	}
	p.labels = likeness.NewIndex(labels, make([]float32, len(all)), 0).Profile()
	for _, g := range p.pool {
		kernel.AddScaled(p.crowd, p.crowd, m.Share[g], m.Factors.Row(int(g)))
	}
	normalise(p.crowd)
	p.uses = make([]int, len(p.pool))
	return p
}

func normalise(v []float32) {
	if length := math.Sqrt(float64(kernel.Dot(v, v))); length > 1e-15 {
		kernel.AddScaled(v, v, float32(1/length-1), v)
	}
}

// place returns g's launch, which has no peers if there is no reason for any.
//
// A trained game is the closest peer of few boosted games, or a launch of many like
// games would fill the lists of their audience. A game whose closest peer is used
// up gets no boost.
func (p *placer) place(g youngGame) model.Launch {
	kin := p.kinOf(g.game)
	first := g.players[:min(len(g.players), mostFirst)]
	direction, players := p.direction(first)
	l := model.Launch{Game: g.game, Boost: g.boost, HasReliablePeers: players > 0 || len(kin) > 0}
	switch {
	case g.boost == 0 && (!l.HasReliablePeers || int(g.game) < p.model.Info.Games):
		return l
	case g.boost == 0 && players == 0:
		l.Peers, l.Mix = []int32{p.pool[slices.Index(kin, slices.Max(kin))]}, []float32{1}
		return l
	}
	ratings := p.rate(direction, players, kin)
	if g.boost > 0 {
		for i, uses := range p.uses {
			ratings[i] *= [mostUses + 1]float32{1, 0.7, 0.01}[min(uses, mostUses)]
		}
	}
	best := p.top.Of(ratings, peerCount)
	if p.uses[best[0]] >= mostUses {
		l.Boost = 0
	}
	var total float32
	for _, i := range best {
		total += ratings[i]
	}
	for _, i := range best {
		l.Peers, l.Mix = append(l.Peers, p.pool[i]), append(l.Mix, ratings[i]/total)
		if l.Boost > 0 {
			p.uses[i]++
		}
	}
	if l.Boost > 0 && players >= plays.FewestFirst {
		l.Boost = min(l.Boost, p.sufficientBoost(l, first))
	}
	return l
}

// kinOf returns how like a game the catalogue makes each game of the pool, or nil if it makes none like it.
func (p *placer) kinOf(game int32) []float32 {
	p.labels.Reset()
	p.labels.Add(game, 1)
	if p.labels.Empty() {
		return nil
	}
	p.kin = kernel.Resize(p.kin, len(p.pool))
	if p.labels.Of(p.kin, p.pool); slices.Max(p.kin) == 0 {
		return nil
	}
	return p.kin
}

// sufficientBoost returns the boost that would have put the game in the top ten of
// half of its first players. More would push it at people who are unlike them.
func (p *placer) sufficientBoost(l model.Launch, first []plays.History) float32 {
	var needed []float32
	for _, h := range first {
		if boost, ok := p.ranker.BoostFor(&l, p.ranker.Timeline(h), listLength); ok {
			needed = append(needed, boost)
		}
	}
	if len(needed) == 0 {
		return 1
	}
	slices.Sort(needed)
	return needed[len(needed)/2]
}

// direction returns what sets the players' vectors apart from everybody's, and
// how many of them have one.
func (p *placer) direction(histories []plays.History) (sum []float32, players int) {
	if len(histories) == 0 {
		return nil, 0
	}
	sum = kernel.Floats(len(p.crowd))
	for _, h := range histories {
		if x := p.ranker.Vector(p.ranker.Row(h)); x != nil {
			normalise(x)
			kernel.AddScaled(sum, sum, 1, x)
			players++
		}
	}
	// Half of what all players share is taken out. Keeping it all would make the most
	// played games every game's peers, and taking it all would give peers too obscure
	// to reach a list.
	kernel.AddScaled(sum, sum, -kernel.Dot(sum, p.crowd)/2, p.crowd)
	normalise(sum)
	return sum, players
}

// rate rates the pool: by the cosine of each game's factors with the first
// players' direction, and by its labels, which weigh less as players come. Of
// equally like games the more played is better known, and rates higher.
func (p *placer) rate(direction []float32, players int, kin []float32) []float32 {
	ratings := slices.Repeat([]float32{kernel.Out}, kernel.Pad(len(p.pool)))
	for i, g := range p.pool {
		ratings[i] = 1e-4
		if row := p.model.Factors.Row(int(g)); players > 0 {
			cosine := kernel.Dot(direction, row) / float32(math.Sqrt(float64(kernel.Dot(row, row))+1e-30))
			ratings[i] += float32(players) * max(cosine, 0)
		}
	}
	for i, alike := range kin {
		ratings[i] += labelPlayers * alike
	}
	for i, g := range p.pool {
		ratings[i] *= float32(math.Sqrt(math.Sqrt(float64(p.model.Share[g]) + 1e-9)))
	}
	return ratings
}

package sim

import (
	"math"
	"math/rand/v2"
	"sort"

	"foldin/internal/events"
)

const (
	openness   = 30   // a player would like as many games as this many choices by taste would find
	topNoticed = 0.5  // the chance that the first place is looked at
	noticeFade = 0.85 // what is left of it for each further place
	wanderlust = 0.1  // the chance that a visit finds a game by taste, outside the list
)

// Viewer is a player who reacts to the lists that they are shown.
type Viewer struct {
	ID, Market string
	// Fickle has them judge a game anew each time that they notice it. Otherwise they
	// keep to their first judgement, and showing it again is no use.
	Fickle bool

	platform *Platform
	number   uint64
	who      taste
	total    float64 // of all games' weights
}

// Viewers returns the platform's players, with the tastes that their histories came from.
func (p *Platform) Viewers() []Viewer {
	m, viewers := p.newMemory(), make([]Viewer, len(p.breadth))
	for i := range viewers {
		v := &viewers[i]
		v.who, _ = m.recall(i)
		v.ID, v.Market, v.platform, v.number = p.playerID(i), v.who.market, p, uint64(i)
		for g := range p.games {
			v.total += v.weight(g)
		}
	}
	return viewers
}

func (v *Viewer) weight(game int) float64 {
	return v.platform.games[game].popularity * math.Exp(pickiness*v.who.liking(game))
}

// Visit returns the play of one visit to a lobby: of the first game in shown that the player
// notices and likes, and now and then of one that they find by themselves. Either may be nil.
func (v *Viewer) Visit(shown []string, r *rand.Rand) (fromList, elsewhere *events.Round) {
	p, noticed := v.platform, topNoticed
	for _, id := range shown {
		g := sort.Search(len(p.games), func(g int) bool { return p.games[g].id >= id })
		judgement := r.Float64()
		if !v.Fickle {
			judgement = rand.New(rand.NewPCG(v.number<<32|uint64(g), p.seed)).Float64()
		}
		if r.Float64() < noticed && judgement < 1-math.Exp(-openness*v.weight(g)/v.total) {
			fromList = v.play(g, r)
			break
		}
		noticed *= noticeFade
	}
	if r.Float64() < wanderlust {
		elsewhere = v.play(p.pick(&v.who, nil, anyCategory, r), r)
	}
	return fromList, elsewhere
}

func (v *Viewer) play(game int, r *rand.Rand) *events.Round {
	round := v.platform.games[game].round(v.ID, v.Market, "", r)
	round.Rounds, round.Untimed, round.Millis = sessionRounds*round.Rounds, sessionRounds*round.Untimed, sessionRounds*round.Millis
	return &round
}

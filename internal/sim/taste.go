package sim

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

const (
	traits    = 12  // dimensions of the space that games and styles lie in
	pickiness = 1.5 // how strongly liking sways the choice of a game
)

// style is one way of liking games. A game is chosen in proportion to
// popularity × exp(pickiness × liking).
type style struct {
	liking []float32 // of each game, roughly standard normal
	choice urn
}

// newStyles places games near their category's point in the space of traits,
// and each style near one game. Liking is the scaled cosine of the two.
func newStyles(games []game, r *rand.Rand) []style {
	type point [traits]float64
	near := func(p point, spread float64) point {
		var length float64
		for i := range p {
			p[i] += spread * r.NormFloat64() / math.Sqrt(traits)
			length += p[i] * p[i]
		}
		for i := range p {
			p[i] /= math.Sqrt(length)
		}
		return p
	}
	centres := make([]point, len(categories))
	for c := range centres {
		centres[c] = near(point{}, 1)
	}
	places := make([]point, len(games))
	for g := range games {
		places[g] = near(centres[games[g].category], 1)
		games[g].describe(floats.SubTo(make([]float64, traits), places[g][:], centres[games[g].category][:]))
	}
	styles := make([]style, min(8+len(games)/12, 48))
	weights := make([]float64, len(games))
	for s := range styles {
		ideal := near(places[r.IntN(len(places))], 0.5)
		liking := make([]float32, len(games))
		for g := range games {
			var cosine float64
			for i := range ideal {
				cosine += ideal[i] * places[g][i]
			}
			liking[g] = float32(cosine * math.Sqrt(traits))
			weights[g] = games[g].popularity * math.Exp(pickiness*float64(liking[g]))
		}
		styles[s] = style{liking, newUrn(weights)}
	}
	return styles
}

// taste is a player: a mixture of two styles, and their own habits.
type taste struct {
	main, side *style
	loyalty    float64 // the share of main
	stamina    float64 // log of how much longer than others they play
	market     string
}

func (p *Platform) newTaste(r *rand.Rand) taste {
	return taste{
		main:    &p.styles[r.IntN(len(p.styles))],
		side:    &p.styles[r.IntN(len(p.styles))],
		loyalty: 0.55 + 0.45*r.Float64(),
		stamina: 0.7 * r.NormFloat64(),
		market:  markets[r.IntN(len(markets))],
	}
}

func (t *taste) choose(r *rand.Rand) int {
	if r.Float64() < t.loyalty {
		return t.main.choice.draw(r)
	}
	return t.side.choice.draw(r)
}

func (t *taste) liking(game int) float64 {
	return t.loyalty*float64(t.main.liking[game]) + (1-t.loyalty)*float64(t.side.liking[game])
}

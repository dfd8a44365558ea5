package sim

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

const (
	traits    = 12  // dimensions of the space that games and styles lie in
	pickiness = 1.5 // how strongly liking sways the choice of a game
	drift     = 0.4 // how strongly a game's style sways when it was found
)

// style is one way of liking games. A game is chosen in proportion to
// popularity × exp(pickiness × liking).
type style struct {
	liking []float32 // of each game, roughly standard normal
	choice urn
	within []urn // the choice among Platform.byCategory's games of each category
}

// newStyles places games near their category's point in the space of traits,
// and each style near one game. Liking is the scaled cosine of the two.
func (p *Platform) newStyles(r *rand.Rand) []style {
	games := p.games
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
		styles[s] = style{liking: liking, choice: newUrn(weights)}
		for _, members := range p.byCategory {
			own := make([]float64, len(members))
			for i, g := range members {
				own[i] = weights[g]
			}
			styles[s].within = append(styles[s].within, newUrn(own))
		}
	}
	return styles
}

// taste is a player: a mixture of two styles, and their own habits. It drifts from
// the side style towards the main one.
type taste struct {
	main, side *style
	loyalty    float64 // the share of main, over all of their past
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

// pastStyle draws the style behind one of the player's past choices.
func (t *taste) pastStyle(r *rand.Rand) *style { return t.style(t.loyalty, r) }

// presentStyle draws the style behind a choice today, when the side style has half its past share.
func (t *taste) presentStyle(r *rand.Rand) *style { return t.style((1+t.loyalty)/2, r) }

func (t *taste) style(mainShare float64, r *rand.Rand) *style {
	if r.Float64() < mainShare {
		return t.main
	}
	return t.side
}

// drifted turns a uniform age, from 0 for the end of the player's past to 1 for its start,
// into the age at which they found a game: lower the more it is to the main style alone.
func (t *taste) drifted(age float64, game int) float64 {
	return math.Pow(age, math.Exp(drift*float64(t.main.liking[game]-t.side.liking[game])))
}

func (t *taste) liking(game int) float64 {
	return t.loyalty*float64(t.main.liking[game]) + (1-t.loyalty)*float64(t.side.liking[game])
}

package sim

import "math/rand/v2"

// Chances in a live session.
const (
	whim      = 0.05 // that its mood is for any category, whatever the player's taste
	inMood    = 0.9  // that a game is of the mood's category
	curiosity = 0.15 // that a game is chosen by taste, and not from the player's past
)

const anyCategory = -1

// mood draws the category that a player feels like for one session.
func (p *Platform) mood(who *taste, past []pastGame, r *rand.Rand) (category int) {
	if r.Float64() < whim {
		return p.games[r.IntN(len(p.games))].category
	}
	return p.games[p.choose(who, past, anyCategory, r)].category
}

// pick chooses a game for a session, among those of the player's market if it can.
func (p *Platform) pick(who *taste, past []pastGame, mood int, r *rand.Rand) (game int) {
	const tries = 64
	for try := range tries {
		if try == tries/2 || try == 0 && r.Float64() >= inMood { // the market may have no game of that category
			mood = anyCategory
		}
		if game = p.choose(who, past, mood, r); p.games[game].offeredIn(who.market) {
			break
		}
	}
	return game
}

// choose draws a game of a category: mostly a favourite, if the player has one there.
func (p *Platform) choose(who *taste, past []pastGame, category int, r *rand.Rand) int {
	if r.Float64() >= curiosity {
		if game, found := p.favourite(past, category, r); found {
			return game
		}
	}
	return p.byTaste(who.presentStyle(r), category, r)
}

// byTaste draws a game of a category, played or not.
func (p *Platform) byTaste(s *style, category int, r *rand.Rand) int {
	if category == anyCategory {
		return s.choice.draw(r)
	}
	return p.byCategory[category][s.within[category].draw(r)]
}

// favourite draws one of the past games of a category, in proportion to its visits.
func (p *Platform) favourite(past []pastGame, category int, r *rand.Rand) (game int, found bool) {
	var visits int64
	for _, g := range past {
		if category == anyCategory || p.games[g.number].category == category {
			if visits += g.visits; r.Int64N(visits) < g.visits {
				game = g.number
			}
		}
	}
	return game, visits > 0
}

package sim

import (
	"math"
	"math/rand/v2"
	"slices"

	"foldin/internal/plays"
)

const (
	secondsPerReturn = 600 // a player has come back to a game once for this much time in it
	mostVisits       = 30  // to one game
	millisStep       = 600 // times are in hundredths of a minute
)

// pastGame is one game of a player's past.
type pastGame struct {
	number int
	total  plays.Total
	visits int64
	found  int64 // Unix seconds from which the player has known of it
	until  int64 // Unix seconds after which they have not played it
}

// memory derives players from the seed, one at a time.
type memory struct {
	*Platform
	source rand.PCG
	rand   *rand.Rand
	played []bool // all false between calls
	chosen []int
	past   []pastGame
}

func (p *Platform) newMemory() *memory {
	m := &memory{Platform: p, played: make([]bool, len(p.games))}
	m.rand = rand.New(&m.source)
	return m
}

// recall returns a player's taste, and their games in order of id, which are valid
// until the next call. The time in a game is log-normal:
//
//	ln seconds = 6 + player's stamina + game's grip + 0.6 liking + N(0, 0.8²)
func (m *memory) recall(player int) (taste, []pastGame) {
	m.source.Seed(m.seed, uint64(player+1)*0x9e3779b97f4a7c15)
	t := m.newTaste(m.rand)
	m.chooseGames(&t, int(m.breadth[player]))
	active := day * (1 + m.rand.Int64N(365))
	left := m.end - m.rand.Int64N(365*day-active+1)
	m.past = m.past[:0]
	for _, number := range m.chosen {
		g := &m.games[number]
		seconds := math.Exp(6 + t.stamina + g.grip + 0.6*t.liking(number) + 0.8*m.rand.NormFloat64())
		seconds = min(max(seconds, g.pace), plays.MaxSeconds)
		total := plays.Total{Rounds: int64(seconds / g.pace), Millis: millisStep * int64(seconds/(millisStep/1000.0))}
		past := pastGame{number: number, total: total, visits: min(1+int64(seconds/secondsPerReturn), mostVisits, total.Rounds)}
		if age := m.rand.Int64N(active); left-age >= g.Released {
			age = int64(float64(active) * t.drifted(float64(age)/float64(active), number))
			past.found, past.until = max(left-age, g.Released), left
		} else { // its release brought the player back
			past.found, past.until = g.Released+m.rand.Int64N(m.end-g.Released), m.end
		}
		m.past = append(m.past, past)
	}
	return t, m.past
}

// chooseGames sets m.chosen to n different games, in rising order.
func (m *memory) chooseGames(t *taste, n int) {
	m.chosen = m.chosen[:0]
	for i := range n {
		category := anyCategory
		if i > 0 && m.focus > 0 && m.rand.Float64() < m.focus {
			category = m.games[m.chosen[i-1]].category
		}
		g := m.byTaste(t.pastStyle(m.rand), category, m.rand)
		for tries := 1; m.played[g]; tries++ {
			if tries < 12 {
				g = m.byTaste(t.pastStyle(m.rand), category, m.rand)
			} else { // they have run out of games to their taste
				g = m.rand.IntN(len(m.games))
			}
		}
		m.played[g] = true
		m.chosen = append(m.chosen, g)
	}
	for _, g := range m.chosen {
		m.played[g] = false
	}
	slices.Sort(m.chosen)
}

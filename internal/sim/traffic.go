package sim

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"foldin/internal/events"
	"foldin/internal/plays"
)

const (
	sessionRounds = 50   // the mean length of a session
	sessionGames  = 3    // the most games in one session
	newcomerShare = 0.03 // of sessions
)

// session is one player's stay.
type session struct {
	id, market string
	player     int // -1 for a newcomer
	games      [sessionGames]int32
	stint      int32 // rounds in each game
	left       int32 // rounds to go
}

// Traffic is an endless stream of rounds, for one goroutine.
type Traffic struct {
	memory     *memory
	rand       *rand.Rand
	sessions   []session
	byActivity urn
	online     []bool
	away       int // how many known players are not online
	newcomers  serial
	rounds     serial
}

// Traffic returns the rounds of players of whom online are playing at any time.
// Each stays for about 50 rounds, mostly in their favourites of one category, and
// then another arrives. A few are newcomers, as are all that the platform lacks to
// fill the places. Different seeds share no round id and no newcomer.
func (p *Platform) Traffic(online int, seed uint64) *Traffic {
	activity := make([]float64, len(p.breadth))
	for i, n := range p.breadth {
		activity[i] = math.Sqrt(float64(n))
	}
	t := &Traffic{
		memory:     p.newMemory(),
		rand:       rand.New(rand.NewPCG(seed, ^p.seed)),
		sessions:   make([]session, max(online, 1)),
		byActivity: newUrn(activity),
		online:     make([]bool, len(p.breadth)),
		away:       len(p.breadth),
		newcomers:  newSerial("new", seed),
		rounds:     newSerial("r", seed),
	}
	return t
}

// Next returns the next round. Its Time is 0.
func (t *Traffic) Next() events.Round {
	v := &t.sessions[t.rand.IntN(len(t.sessions))]
	if v.left == 0 {
		*v = t.arrive()
	}
	if v.left--; v.left == 0 && v.player >= 0 {
		t.online[v.player] = false
		t.away++
	}
	return t.memory.games[v.games[v.left/v.stint]].round(v.id, v.market, t.rounds.next(), t.rand)
}

func (t *Traffic) arrive() session {
	var (
		v    = session{player: -1}
		who  taste
		past []pastGame
	)
	if t.away == 0 || t.rand.Float64() < newcomerShare {
		v.id, who = t.newcomers.next(), t.memory.newTaste(t.rand)
	} else {
		v.player = t.admit()
		v.id = t.memory.playerID(v.player)
		who, past = t.memory.recall(v.player)
	}
	v.market = who.market
	v.left = 1 + int32((t.rand.ExpFloat64()+t.rand.ExpFloat64())*(sessionRounds-0.5)/2)
	games := 1 + t.rand.Int32N(sessionGames)
	v.stint = (v.left + games - 1) / games
	mood := t.memory.mood(&who, past, t.rand)
	for i := range games {
		v.games[i] = int32(t.memory.pick(&who, past, mood, t.rand))
	}
	return v
}

// admit brings a known player online, preferring the active ones.
func (t *Traffic) admit() int {
	player := t.byActivity.draw(t.rand)
	for t.online[player] {
		player = t.byActivity.draw(t.rand)
	}
	t.online[player] = true
	t.away--
	return player
}

// Newcomer yields the first session of a player with a taste of their own: three
// to eight rounds in each of about eight games, one game after the other.
func (p *Platform) Newcomer(id string, seed uint64) iter.Seq[events.Round] {
	return func(yield func(events.Round) bool) {
		r := rand.New(rand.NewPCG(^seed, p.seed))
		who, rounds := p.newTaste(r), newSerial("n", seed)
		mood := p.mood(&who, nil, r)
		var tried []int
		for attempt := 0; attempt < 64 && len(tried) < 8; attempt++ {
			g := p.pick(&who, nil, mood, r)
			if slices.Contains(tried, g) {
				continue
			}
			tried = append(tried, g)
			for range 3 + r.IntN(6) {
				if !yield(p.games[g].round(id, who.market, rounds.next(), r)) {
					return
				}
			}
		}
	}
}

func (g *game) round(player, market, id string, r *rand.Rand) events.Round {
	total := plays.Total{Rounds: 1, Untimed: 1}
	if g.timed {
		total = plays.Total{Rounds: 1, Millis: 100 * int64(10*g.pace*(0.5+r.Float64()))}
	}
	return events.Round{Player: player, Game: g.id, ID: id, Market: market, Category: g.Category, Total: total}
}

// serial makes the ids kind-seed-1, kind-seed-2 and so on.
type serial struct {
	prefix []byte // with room for the number
	count  int64
}

func newSerial(kind string, seed uint64) serial {
	return serial{prefix: slices.Grow([]byte(kind+"-"+strconv.FormatUint(seed, 36)+"-"), 20)}
}

func (s *serial) next() string {
	s.count++
	return string(strconv.AppendInt(s.prefix, s.count, 10))
}

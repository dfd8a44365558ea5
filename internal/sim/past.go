package sim

import (
	"iter"
	"slices"

	"foldin/internal/plays"
)

const (
	pastSessionGames = 8    // the most games in one past session
	goesOn           = 0.95 // the chance that a session takes in one more game of its category
	longestVisit     = 1800 // seconds
)

// Past is all that one player has played.
type Past struct {
	Player  string
	History plays.History
	Visits  []plays.Play // oldest first, each with its share of its game's total, and its time in Last
}

// Tail returns the visits that a record keeps.
func (p Past) Tail() plays.Visits {
	tail := make(plays.Visits, 0, min(len(p.Visits), plays.MaxVisits))
	for _, v := range p.Visits {
		tail = tail.Add(plays.Visit{Game: v.Game, At: v.Last})
	}
	return tail
}

// Pasts yields every player's past, in rising order of id. The caller may keep each.
func (p *Platform) Pasts() iter.Seq[Past] {
	return func(yield func(Past) bool) {
		m := p.newMemory()
		var stops []plays.Stop
		for player := range p.breadth {
			_, games := m.recall(player)
			stops = m.schedule(stops[:0], games)
			if !yield(p.pastOf(player, games, stops)) {
				return
			}
		}
	}
}

// Histories yields the totals of Pasts.
func (p *Platform) Histories() iter.Seq2[string, plays.History] {
	return func(yield func(string, plays.History) bool) {
		for past := range p.Pasts() {
			if !yield(past.Player, past.History) {
				return
			}
		}
	}
}

// schedule appends every visit to games, oldest first. A stop's game is an index of games.
// Returns are most frequent soon after the first visit, as interest fades.
func (m *memory) schedule(stops []plays.Stop, games []pastGame) []plays.Stop {
	for i, g := range games {
		stops = append(stops, plays.NewStop(int32(i), g.found))
	}
	m.gather(stops, games)
	for _, first := range stops {
		g := &games[first.Game()]
		rest := max(g.until-first.At(), min(day, m.end-first.At())) + 1
		for range g.visits - 1 {
			stops = append(stops, plays.NewStop(first.Game(), first.At()+min(m.rand.Int64N(rest), m.rand.Int64N(rest))))
		}
	}
	m.gather(stops[len(games):], games)
	slices.Sort(stops)
	return stops
}

// gather groups stops into sessions, each of different games of one category. A stop is
// only ever put off, to just before a later one. So no game is played before its
// release, and no return comes before the first visit.
func (m *memory) gather(stops []plays.Stop, games []pastGame) {
	sessions := make([]struct {
		start int64
		games [pastSessionGames]int32
		size  int
	}, len(categories)) // the earliest so far of each category
	slices.Sort(stops)
	for i, stop := range slices.Backward(stops) {
		g := &games[stop.Game()]
		s := &sessions[m.games[g.number].category]
		if s.start < stop.At() || s.size == pastSessionGames || slices.Contains(s.games[:s.size], stop.Game()) || m.rand.Float64() >= goesOn {
			s.start, s.size = stop.At(), 0
		}
		stops[i] = plays.NewStop(stop.Game(), s.start)
		s.start -= min(1+g.total.Millis/1000/g.visits, longestVisit)
		s.games[s.size] = stop.Game()
		s.size++
	}
}

// pastOf shares each game's total evenly among its stops, and uses up games in doing so.
func (p *Platform) pastOf(player int, games []pastGame, stops []plays.Stop) Past {
	past := Past{Player: p.playerID(player), History: make(plays.History, len(games)), Visits: make([]plays.Play, len(stops))}
	for i, stop := range stops {
		g, play := &games[stop.Game()], &past.History[stop.Game()]
		share := plays.Total{Rounds: g.total.Rounds / g.visits, Millis: g.total.Millis / millisStep / g.visits * millisStep}
		g.total, g.visits = g.total.Add(share.Neg()), g.visits-1
		play.Game = p.games[g.number].id
		play.Merge(plays.Play{Total: share, First: stop.At(), Last: stop.At()})
		past.Visits[i] = plays.Play{Game: play.Game, Total: share, Last: stop.At()}
	}
	return past
}

package recommend

import (
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/player"
	"foldin/internal/plays"
)

// A model cannot learn who likes a game that hardly anybody has played. So one place in
// every few tries such a game, for players whose lobby sends impressions: only then can a
// try that is passed over make way for another.
//
// The game is drawn by lot. Each player that it has adds to its chances, so a good game is
// tried more and more until it is established, and then the model takes over.
type tries struct {
	pool        *tryPool // nil if there are none
	next, every int      // places, counted from 1
	seed        uint64
}

const (
	firstTryPlace = 3 // the places before it always have the player's best games
	drawsForPlace = 16
	passesOfTry   = 2 // after which it is another game's turn
)

var tried = &mover{term: TermTry, whole: true}

// A tryPool is the games with fewer than plays.Established players.
type tryPool struct{ launches, older lottery }

type lottery struct {
	games   []int32
	tickets []int64 // of each game and all before it
}

// newTryPool returns nil if no allowed game lacks evidence.
func (r *modelRanker) newTryPool(allowed []bool) *tryPool {
	p, m := new(tryPool), r.engine.Model()
	for g := range r.inModel {
		players := int64(math.Round(float64(m.Share[g]) * float64(m.Info.Players)))
		if !allowed[g] || players >= plays.Established {
			continue
		}
		l := &p.older
		if r.details[g].NewAt(r.madeAt) {
			l = &p.launches
		}
		l.games, l.tickets = append(l.games, g), append(l.tickets, l.total()+1+players)
	}
	if len(p.launches.games)+len(p.older.games) == 0 {
		return nil
	}
	return p
}

func (l *lottery) total() int64 {
	if len(l.tickets) == 0 {
		return 0
	}
	return l.tickets[len(l.tickets)-1]
}

// draw gives three lots of four to the launches, if there are any.
func (p *tryPool) draw(lot uint64) int32 {
	l := &p.launches
	if l.total() == 0 || lot%4 == 0 && p.older.total() > 0 {
		l = &p.older
	}
	i, _ := slices.BinarySearch(l.tickets, 1+int64(lot/4%uint64(l.total())))
	return l.games[i]
}

// chooseTries gives each player their own places, so that a lobby which shows only the
// first few still tries games at about the same rate. The lots change with each day of impressions.
func (s *scratch) chooseTries(at spot) {
	t, shown := &s.trying, &s.record.Impressions
	if t.pool, t.every = nil, *s.e.rules.TryEvery; !at.tries || t.every == 0 || !shown.AreSent(s.rotationTime()) {
		return
	}
	hash := xxhash.Sum64String(s.q.Player)
	t.pool, t.next = at.among.toTry(), firstTryPlace+int(hash%uint64(t.every-firstTryPlace+1))
	t.seed = scatter(hash^xxhash.Sum64String(at.row)) + uint64(shown.Last()/(24*60*60))
}

// gameToTry returns the game for the next place, if that is one of the tries.
func (s *scratch) gameToTry() (int32, bool) {
	t, place := &s.trying, len(s.games)+1
	if t.pool == nil || place < t.next || (place-t.next)%t.every != 0 {
		return 0, false
	}
	for draw := range drawsForPlace {
		g := t.pool.draw(scatter(scatter(t.seed)+uint64(place*drawsForPlace+draw)) >> 16)
		if s.flags[g]&isPlaced != 0 || s.tierOf(g) > s.floor || !s.from.allows(g) {
			continue
		}
		if factor, _ := s.boostOf(g); factor >= 1 && s.record.Impressions.Passes(player.HashOf(s.ids[g]), s.rotationTime()) < passesOfTry-0.5 {
			return g, true
		}
	}
	return 0, false
}

package recommend

import (
	"github.com/cespare/xxhash/v2"

	"foldin/internal/plays"
)

// An unknown game (plays.Game.IsUnknown) is on trial: only a share of the players may
// be offered it, in proportion to those who have played it. A few test accounts then
// cannot put it in everybody's list, however highly the model ranks it.
//
// Its rollout is over at either of these.
const (
	provenPlayers = 256
	provenShare   = 0.1 // of all players, so that a small platform need not wait for ever
)

// A rollout is the share of players who may be offered a game while it is on trial.
type rollout struct {
	game  string
	hash  uint64
	reach float64 // the share of players
}

// rolloutOf returns a game's rollout. Any game that has none reaches everybody.
func (e *Edition) rolloutOf(id string, g *plays.Game) rollout {
	if e.Offers.TrustPlay || !g.IsUnknown() {
		return rollout{reach: 1}
	}
	players := max(e.Served().PlayersOf(id), e.TrialPlayers[id])
	if players < plays.FewestFirst {
		return rollout{}
	}
	enough := min(provenPlayers, provenShare*float64(e.Served().Info.Players))
	return rollout{id, xxhash.Sum64String(id), float64(players) / max(enough, 1)}
}

// includes draws a lot for the player with that hash. Each game has its own draw, and
// a player who is in stays in as the game's reach grows.
func (r *rollout) includes(player uint64) bool {
	return float64(scatter(r.hash^player)>>11) < r.reach*(1<<53)
}

// scatter makes each of a number's high bits depend on all of its bits.
func scatter(n uint64) uint64 {
	n *= 0x9E3779B97F4A7C15
	return (n ^ n>>32) * 0xD6E8FEB86659FD93
}

// reaches reports whether a game's rollout lets a player be offered it. Nobody's list
// is shown to many, and so has no game that is still on trial.
func (e *Edition) reaches(id string, g *plays.Game, player string) bool {
	r := e.rolloutOf(id, g)
	return r.reach >= 1 || player != Nobody && r.includes(xxhash.Sum64String(player))
}

// findRollouts returns the rollouts that leave out some players, but not all.
func (e *Edition) findRollouts() (rollouts []rollout) {
	if e.ListedOnly {
		return nil
	}
	for id, game := range e.Games {
		if r := e.rolloutOf(id, &game); r.reach > 0 && r.reach < 1 {
			rollouts = append(rollouts, r)
		}
	}
	return rollouts
}

// barUnreached bars the games of the rollouts that leave the player out.
func (s *scratch) barUnreached() {
	if len(s.e.rollouts) == 0 {
		return
	}
	hash := xxhash.Sum64String(s.q.Player)
	for i := range s.e.rollouts {
		if r := &s.e.rollouts[i]; s.q.Player == Nobody || !r.includes(hash) {
			s.barID(r.game)
		}
	}
}

package recommend

import (
	"github.com/cespare/xxhash/v2"

	"foldin/internal/plays"
)

// An unknown game (plays.Game.IsUnknown) is on trial: only a share of the players may
// be offered it, in proportion to those who have played it. A few test accounts then
// cannot put it in everybody's list, however highly the model ranks it.
//
// The trial is over at either of these.
const (
	provenPlayers = 256
	provenShare   = 0.1 // of all players, so that a small platform need not wait for ever
)

// A trial is a game that only some players may be offered.
type trial struct {
	game  string
	hash  uint64
	reach float64 // the share of players
}

// trialOf returns a game's trial. Any game that has none reaches everybody.
func (e *Edition) trialOf(id string, g *plays.Game) trial {
	if e.Offers.TrustPlay || !g.IsUnknown() {
		return trial{reach: 1}
	}
	players := max(e.Served().PlayersOf(id), e.TrialPlayers[id])
	if players < plays.FewestFirst {
		return trial{}
	}
	enough := min(provenPlayers, provenShare*float64(e.Served().Info.Players))
	return trial{id, xxhash.Sum64String(id), float64(players) / max(enough, 1)}
}

// includes draws a lot for the player with that hash. Each game has its own draw, and
// a player who is in stays in as the game's reach grows.
func (t *trial) includes(player uint64) bool {
	return float64(scatter(t.hash^player)>>11) < t.reach*(1<<53)
}

// scatter makes each of a number's high bits depend on all of its bits.
func scatter(n uint64) uint64 {
	n *= 0x9E3779B97F4A7C15
	return (n ^ n>>32) * 0xD6E8FEB86659FD93
}

// reaches reports whether a game's trial lets a player be offered it. Nobody's list
// is shown to many, and so has no game that is still on trial.
func (e *Edition) reaches(id string, g *plays.Game, player string) bool {
	t := e.trialOf(id, g)
	return t.reach >= 1 || player != Nobody && t.includes(xxhash.Sum64String(player))
}

// findTrials returns the trials that leave out some players, but not all.
func (e *Edition) findTrials() (trials []trial) {
	if e.ListedOnly {
		return nil
	}
	for id, game := range e.Games {
		if t := e.trialOf(id, &game); t.reach > 0 && t.reach < 1 {
			trials = append(trials, t)
		}
	}
	return trials
}

// barUnreached bars the games of the trials that leave the player out.
func (s *scratch) barUnreached() {
	if len(s.e.trials) == 0 {
		return
	}
	hash := xxhash.Sum64String(s.q.Player)
	for i := range s.e.trials {
		if t := &s.e.trials[i]; s.q.Player == Nobody || !t.includes(hash) {
			s.barID(t.game)
		}
	}
}

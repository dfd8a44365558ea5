package learn

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/likeness"
	"foldin/internal/model"
	"foldin/internal/plays"
)

// How many games are promoted at a time, for their players and for their release.
const (
	mostPlayedLaunches   = 64
	mostReleasedLaunches = 6
)

// NewGames returns m, which is as it was trained, plus the games of c or players
// that it lacks. players holds the histories of each new game's first players. A
// game that only play names is left out until it has a few.
//
// Each new game is placed among trained games by its first players and its
// category, provider and tags. It is promoted into lists, to score as those games do, if it has a few
// players or the catalogue has just released it. The same input gives the same
// version, and with nothing to add the result is m itself. now is in Unix seconds.
func NewGames(m *model.Model, c plays.Catalogue, players map[string][]plays.History, now int64) *model.Model {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(c)), maps.Keys(players))
	ids = slices.DeleteFunc(ids, func(id string) bool {
		if c[id].SameAs != "" {
			return true
		}
		if m.Learned(id) {
			return !c[id].NewAt(now) || m.PlayersOf(id) >= plays.Established
		}
		return c[id].Unlisted && len(players[id]) < plays.FewestFirst
	})
	slices.Sort(ids)

	n, speed := *m, c.Speeds()
	trained := m.Info.Games
	n.Games, n.Speeds, n.Share = slices.Clip(m.Games[:trained]), slices.Clip(m.Speeds[:trained]), slices.Clip(m.Share[:trained])
	var youngGames []youngGame
	for _, id := range slices.Compact(ids) {
		g, learned := slices.BinarySearch(m.Games[:trained], id)
		first := players[id]
		if learned {
			// A player who was not noted is taken to have played this game alone, which places it by its own factors.
			alone := plays.History{{Game: id, Millis: max(int64(1000*min(m.Confidence.Unit, m.Confidence.Cap)), 1)}}
			first = slices.Concat(first, slices.Repeat([]plays.History{alone}, max(m.PlayersOf(id)-len(first), 0)))
		} else {
			g = len(n.Games)
			share := min(float32(len(first))/float32(max(m.Info.Players, 1)), 1)
			n.Games, n.Speeds, n.Share = append(n.Games, id), append(n.Speeds, speed(id)), append(n.Share, share)
		}
		youngGames = append(youngGames, youngGame{id: id, game: int32(g), players: first, details: c[id]})
	}
	if m.Sequence != nil {
		n.Sequence = new(*m.Sequence)
		n.Sequence.Labels = slices.Clip(m.Sequence.Labels[:trained])
		for _, id := range n.Games[trained:] {
			n.Sequence.Labels = append(n.Sequence.Labels, likeness.Labels(c[id]))
		}
	}
	if model.KindNamed(m.Kind).Personal() && len(youngGames) > 0 {
		promote(youngGames, now, m.Version)
		n.Launches = launch(m, n.Games, c, youngGames)
	}
	if len(n.Games) == trained && len(n.Launches) == 0 {
		return m
	}
	return n.Sealed()
}

// youngGame is a game that training saw little or nothing of.
type youngGame struct {
	id      string
	game    int32
	players []plays.History
	details plays.Game
	boost   float32
}

// promote gives some of the games a boost, and puts the most deserving first.
// Equals take turns from one model to the next.
func promote(games []youngGame, now int64, version string) {
	turn := func(g youngGame) uint64 { return xxhash.Sum64String(g.id) * (xxhash.Sum64String(version) | 1) }
	slices.SortStableFunc(games, func(a, b youngGame) int {
		return cmp.Or(len(b.players)-len(a.players), cmp.Compare(b.details.Launch(), a.details.Launch()), cmp.Compare(turn(a), turn(b)))
	})
	var forPlayers, forRelease int
	for i := range games {
		switch g := &games[i]; {
		case g.details.Disabled || g.details.Released > now:
		case len(g.players) >= plays.FewestFirst && forPlayers < mostPlayedLaunches:
			forPlayers++
			if g.boost = min(float32(len(g.players)+2)/10, 1); g.details.NewAt(now) {
				g.boost = 1
			}
		case g.details.Released != 0 && g.details.NewAt(now) && forRelease < mostReleasedLaunches:
			forRelease++
			g.boost = 1
		}
	}
}

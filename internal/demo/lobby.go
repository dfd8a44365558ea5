package demo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"foldin/internal/clock"
	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/rules"
)

const rulesFile = `version: 1
rows:
  - {name: for_you, size: 6}
  - {name: continue_playing, size: 6}
  - {name: because_you_played, size: 6}
  - {name: table_games, category: [blackjack, roulette, baccarat], size: 6}
  - {name: trending, size: 6}
pins:
  - {name: launch, game: %q, place: 3, rows: [for_you]}
caps:
  - {name: variety, per: provider, most: 2, rows: [table_games, trending]}
`

// rulesFor returns the simulated platform's rules, which promote its newest game.
func rulesFor(games plays.Catalogue) (*rules.Set, error) {
	open := slices.DeleteFunc(slices.Sorted(maps.Keys(games)), func(id string) bool { return len(games[id].Markets) > 0 })
	newest := slices.MaxFunc(open, func(a, b string) int { return cmp.Compare(games[a].Released, games[b].Released) })
	set, err := rules.Parse(fmt.Appendf(nil, rulesFile, newest))
	return &set, err
}

const (
	visitEvery = 200 * time.Millisecond
	// The chance that a visitor plays the first game of a row, if all their games are of its category, and if none is.
	appealOfOwnKind, appealOfOthers = 0.1, 0.005
)

// browse has players open their lobbies until ctx ends. It reports what each is shown, as a
// real lobby would, and has them play a game of it now and then.
func browse(ctx context.Context, n *namespace.Namespace, players []string, send func(context.Context, ...events.Round) error) error {
	random := rand.New(rand.NewPCG(2, 2))
	var trending []string
	for visit := 0; clock.Sleep(ctx, visitEvery) == nil; visit++ {
		id := players[random.IntN(len(players))]
		record, _, err := n.Player(ctx, id)
		if err != nil {
			return err
		}
		e, err := n.Edition(ctx)
		if err == nil && visit%5 == 0 {
			trending, err = n.Trending(ctx)
			err = cmp.Or(err, n.ShareExposure(ctx)) // the daemon shares only what it has counted itself
		}
		if err != nil {
			return err
		}
		var shown []player.Impression
		var chosen []events.Round
		history := e.History(record, nil)
		for _, row := range recommend.Lobby(e, record, recommend.Query{Player: id}, trending, time.Now().UnixMilli()).Rows {
			if len(row.Games) > 0 {
				shown = append(shown, player.Impression{Player: id, Row: row.Name, Shown: row.Games})
			}
			for place, game := range row.Games {
				if random.Float64() < appeal(e.Games, history, game)/float64(1+place) {
					chosen = append(chosen, events.Round{Player: id, Game: game, Total: oneRound})
				}
			}
		}
		if err := n.Impress(ctx, shown); err != nil {
			return err
		}
		if len(chosen) > 0 {
			if err := send(ctx, chosen...); err != nil {
				return err
			}
		}
	}
	return nil
}

// appeal rises with the share of a player's games that are of a game's category.
func appeal(games plays.Catalogue, h plays.History, game string) float64 {
	var alike float64
	for _, p := range h {
		if games[p.Game].Category == games[game].Category {
			alike++
		}
	}
	return appealOfOthers + (appealOfOwnKind-appealOfOthers)*alike/float64(max(len(h), 1))
}

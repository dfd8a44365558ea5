package namespace

import (
	"context"

	"foldin/internal/edition"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/store"
)

// FirstPlayers returns the first players of each game that e needs them for, and
// forgets those of other games.
func (n *Namespace) FirstPlayers(ctx context.Context, e *edition.Edition) (map[string][]string, error) {
	pairs, err := n.PruneFirstPlayers(ctx, func(p store.FirstPlayer) bool { return !e.Launching(p.Game) })
	players := map[string][]string{}
	for _, p := range pairs {
		players[p.Game] = append(players[p.Game], p.Player)
	}
	return players, err
}

// Histories returns the histories of those of players who have an intact record.
func (n *Namespace) Histories(ctx context.Context, players []string) (map[string]plays.History, error) {
	histories := make(map[string]plays.History, len(players))
	var r player.Record
	_, err := n.Scan(ctx, players, &r, nil, func(id string) error {
		histories[id] = r.History(nil)
		return nil
	})
	return histories, err
}

package namespace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"foldin/internal/edition"
	"foldin/internal/plays"
	"foldin/internal/store"
)

// MaxSeenGames is how many different games events may name. Past it, only games
// that have been seen or are in the catalogue are taken, so that a producer
// that invents ids cannot grow the records and the model without bound.
const MaxSeenGames = 100_000

var errTooManyGames = fmt.Errorf("%d different games have been seen, which is the limit: add this one to the catalogue", MaxSeenGames)

func (n *Namespace) seenGames(ctx context.Context) (edition.SeenGames, error) {
	games, err := n.SeenGames(ctx)
	if err != nil {
		return nil, err
	}
	seen := make(edition.SeenGames, len(games))
	for _, g := range games {
		seen[g.ID] = edition.SeenGame{At: g.At, Category: g.Category}
	}
	markets, err := n.GameMarkets(ctx)
	for _, m := range markets {
		seen.AddMarket(m.Game, m.Market)
	}
	return seen, err
}

// Withheld returns the games that have been played, and are not offered because the catalogue lacks them.
func (n *Namespace) Withheld(ctx context.Context) ([]string, error) {
	e, err := n.Edition(ctx)
	if err != nil {
		return nil, err
	}
	games, err := n.Games(ctx, e.Catalogue)
	return e.Withheld(games), err
}

// Games returns catalogue with all that play has shown so far in its gaps. An
// edition's Games has only what play had shown when it was made.
func (n *Namespace) Games(ctx context.Context, catalogue plays.Catalogue) (plays.Catalogue, error) {
	seen, err := n.seenGames(ctx)
	return seen.Complete(catalogue), err
}

// NoteGames notes the games of a history file, which map to their categories.
// They are not new, and no limit applies to them.
func (n *Namespace) NoteGames(ctx context.Context, ids []string, categories map[string]string) error {
	games := make([]store.Game, len(ids))
	for i, id := range ids {
		games[i] = store.Game{ID: id, Category: categories[id]}
	}
	_, err := n.AddGames(ctx, games, MaxSeenGames)
	return err
}

// A gameGate notes the games that rounds name, and asks Redis only once about each.
type gameGate struct {
	admitted map[string]bool // to whether its category is known
	refused  map[string]bool // in the current batch
	noticed  edition.SeenGames
}

// notice reports whether a message tells something new of its game, and keeps that for admit.
func (g *gameGate) notice(n *Namespace, messages *Messages, p packedMessage) (isNews bool) {
	var m Message
	p.unpackLabel(&m)
	if categorised, admitted := g.admitted[m.Game]; m.Game == "" || admitted && (categorised || m.Category == "") || g.refused[m.Game] {
		return false
	}
	if messages.unpackRest(&m, &p); g.noticed == nil {
		g.noticed = edition.SeenGames{}
	}
	g.noticed.Add(m.Game, n.Serving().Sighting(&m.Round, time.Now().UnixMilli()))
	return true
}

// admit stores the games that have been noticed, and learns which are refused.
func (g *gameGate) admit(ctx context.Context, n *Namespace) error {
	fresh := g.noticed
	g.noticed = nil
	if fresh == nil {
		return nil
	}
	var games []store.Game
	for _, id := range slices.Sorted(maps.Keys(fresh)) {
		_, listed := n.Serving().Catalogue[id]
		games = append(games, store.Game{ID: id, At: fresh[id].At, Category: fresh[id].Category, Limited: !listed})
	}
	refused, err := n.AddGames(ctx, games, MaxSeenGames)
	if err != nil {
		return err
	}
	for _, id := range refused {
		g.refused[id] = true
		delete(fresh, id)
	}
	for id, seen := range fresh {
		g.admitted[id] = seen.Category != ""
	}
	return nil
}

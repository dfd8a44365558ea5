package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"foldin/internal/cli"
	"foldin/internal/format"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/playtime"
	"foldin/internal/recommend"
)

// playtimePlayers is the histories to fold in, and the rules for --player's top games.
type playtimePlayers struct {
	playtime.Data
	mayOffer   func(game string) bool // only the live totals know these two
	suppressed bool
}

func (p playtimePlayers) eligible(game string) bool {
	if p.mayOffer != nil {
		return p.mayOffer(game)
	}
	return !p.Catalogue[game].Disabled
}

// players returns what is known of the players who were asked about.
func (c *playtimePredictCmd) players(ctx context.Context, env *cli.Env, m *playtime.Model, pairs []playtime.Pair) (p playtimePlayers, err error) {
	p.Data = m.Data
	switch {
	case c.Live || c.History+c.Load == "" || c.History == "" && !m.HasHistories() && (c.Player != "" || c.Pairs != ""):
		err = c.With(ctx, func(s *namespace.Namespace) (err error) {
			p, err = c.livePlayers(ctx, s, pairs)
			return err
		})
	case c.Load != "" && c.History != "":
		p.Data, err = playtimeSource(ctx, env, c.Data).Read(ctx, m.Options.Scale)
		for game, saved := range m.Data.Catalogue {
			if err == nil && saved.Disabled && c.Games == "" {
				p.Catalogue[game] = saved
			}
		}
	case c.Load != "":
		var catalogue plays.Catalogue
		catalogue, err = c.Files().Catalogue()
		maps.Copy(p.Catalogue, catalogue)
	}
	if err == nil && p.PerHour != m.Data.PerHour {
		err = errors.New("the histories are not in the unit that " + c.Load + " was fitted in")
	}
	return p, err
}

// livePlayers reads only the records that it needs.
func (c *playtimePredictCmd) livePlayers(ctx context.Context, s *namespace.Namespace, pairs []playtime.Pair) (playtimePlayers, error) {
	var p playtimePlayers
	edition, err := s.Edition(ctx)
	if err != nil {
		return p, err
	}
	games, err := s.Games(ctx, edition.Catalogue)
	if err != nil {
		return p, err
	}
	ids := map[string]bool{c.Player: true}
	for _, pair := range pairs {
		ids[pair.Player] = true
	}
	delete(ids, "")
	builder := plays.NewBuilder(games, 0)
	var r player.Record
	asked, now := new(player.Record), time.Now().UnixMilli()
	p.mayOffer = func(game string) bool {
		return recommend.MayOffer(edition, asked, recommend.Query{Player: c.Player}, game, now)
	}
	damaged, err := s.ScanDecided(ctx, slices.Sorted(maps.Keys(ids)), &r, nil, func(id string) error {
		if builder.Add(id, r.History(nil)); id == c.Player {
			asked, p.suppressed = r.Clone(), r.Suppressed(now)
		}
		return nil
	})
	if err == nil && len(damaged) > 0 {
		err = fmt.Errorf("the record of player %q is %w", damaged[0], format.ErrDamaged)
	}
	p.Data = playtime.InSeconds(builder.Dataset())
	return p, err
}

package control

import (
	"context"
	"slices"
	"time"

	"foldin/internal/edition"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/rules"
)

// ApplyRules replaces the rules, and returns how many lists it refreshed.
func (o Operator) ApplyRules(ctx context.Context, set rules.Set) (lists int, err error) {
	return o.decideGames(ctx, func(d *edition.Draft) error { return d.SetRules(set) })
}

// RulesPreview is what other rules would change at one time. Its JSON is public.
type RulesPreview struct {
	At           time.Time `json:"at"`
	Lists        int       `json:"lists"`
	ListsChanged int       `json:"lists_changed"`
	// Lobbies cost more to make, so these are of an even sample of the players.
	Lobbies        int `json:"lobbies"`
	LobbiesChanged int `json:"lobbies_changed"`

	Rules []RuleEffect `json:"rules"`
}

// RuleEffect is in how many of the stored lists a pin, a boost or a cap would move a game.
type RuleEffect struct {
	Name  string `json:"name"`
	Lists int    `json:"lists"`
}

const previewedLobbies = 10_000

// PreviewRules ranks every player's list under the current rules and under set, as at the
// given time, and compares the two. It changes nothing.
func (o Operator) PreviewRules(ctx context.Context, set rules.Set, at time.Time) (RulesPreview, error) {
	p, n := RulesPreview{At: at.UTC().Truncate(time.Second), Rules: []RuleEffect{}}, o.Namespace
	before, after, err := o.editionsAround(ctx, set)
	if err != nil {
		return p, err
	}
	players, err := n.Players(ctx)
	if err != nil {
		return p, err
	}
	trending, err := n.Trending(ctx)
	if err != nil {
		return p, err
	}
	var r player.Record
	moved, now := map[string]int{}, at.UnixMilli()
	_, err = n.Scan(ctx, players, &r, o.Progress, func(id string) error {
		q := recommend.Query{Player: id}
		next := recommend.List(after, &r, q, now)
		if !slices.Equal(recommend.List(before, &r, q, now).Games(), next.Games()) {
			p.ListsChanged++
		}
		for _, name := range next.Rules() {
			moved[name]++
		}
		if p.Lists%(1+len(players)/previewedLobbies) == 0 {
			if p.Lobbies++; !slices.EqualFunc(recommend.Lobby(before, &r, q, trending, now).Rows, recommend.Lobby(after, &r, q, trending, now).Rows, sameRow) {
				p.LobbiesChanged++
			}
		}
		p.Lists++
		return nil
	})
	for _, rule := range set.Rules() {
		p.Rules = append(p.Rules, RuleEffect{rule.Name, moved[rule.Name]})
	}
	return p, err
}

func sameRow(a, b recommend.Row) bool {
	return a.Name == b.Name && a.Title == b.Title && slices.Equal(a.Games, b.Games)
}

// editionsAround returns the current edition, and one that differs from it only in its rules.
func (o Operator) editionsAround(ctx context.Context, set rules.Set) (before, after *recommend.Edition, err error) {
	if before, err = o.Namespace.Edition(ctx); err != nil {
		return nil, nil, err
	}
	games, err := o.Namespace.Games(ctx, before.Catalogue)
	if err != nil {
		return nil, nil, err
	}
	check := edition.Draft{Catalogue: games}
	if err := check.SetRules(set); err != nil {
		return nil, nil, err
	}
	return before, before.WithRules(check.Rules), nil
}

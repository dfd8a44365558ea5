package web

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/recommend"
)

type playerFacts struct {
	Player          string               `json:"player_id"`
	Known           bool                 `json:"known"`
	Market          string               `json:"market,omitempty"`
	Suppressed      bool                 `json:"suppressed"`
	SuppressedUntil time.Time            `json:"suppressed_until,omitzero"`
	Suppressions    []control.Suppressed `json:"suppressions,omitempty"`
	ErasedAt        time.Time            `json:"erased_at,omitzero"`
	History         []playFacts          `json:"history"`
}

type playFacts struct {
	Game       string    `json:"game_id"`
	Rounds     int64     `json:"rounds"`
	Seconds    float64   `json:"seconds"`
	LastPlayed time.Time `json:"last_played,omitzero"`
}

// player describes a player. A suppressed one's history is left out, because a
// lobby could make a row of it.
func (a *api) player(ctx context.Context, r *http.Request) (any, error) {
	p := parseParams(r)
	s, err := a.look(ctx, p, p.id("player_id", true))
	if err != nil {
		return nil, err
	}
	facts := playerFacts{Player: s.id, Known: s.found, Market: s.record.Market, ErasedAt: control.TimeOf(s.record.ErasedAt), History: []playFacts{}}
	if facts.Suppressed = s.record.Suppressed(s.now); facts.Suppressed {
		facts.SuppressedUntil, facts.Suppressions = control.TimeOf(s.record.SuppressedUntil()), control.SuppressionsOf(s.id, s.record, s.now)
		return facts, nil
	}
	for _, play := range recommend.LatestFirst(s.Edition, s.record) {
		facts.History = append(facts.History, playFacts{play.Game, play.Rounds, play.ActiveSeconds, control.TimeOf(play.Last * 1000)})
	}
	return facts, nil
}

type gameFacts struct {
	Game     string    `json:"game_id"`
	Name     string    `json:"name,omitempty"`
	Category string    `json:"category,omitempty"`
	Provider string    `json:"provider,omitempty"`
	Tags     []string  `json:"tags,omitempty"`
	Family   string    `json:"family,omitempty"`
	SameAs   string    `json:"same_as,omitempty"`
	Markets  []string  `json:"markets,omitempty"`
	Blocked  []string  `json:"blocked_markets,omitempty"`
	Unlisted bool      `json:"unlisted,omitempty"`
	Enabled  bool      `json:"enabled"`
	Released time.Time `json:"released,omitzero"`
}

func (a *api) games(ctx context.Context, r *http.Request) (any, error) {
	s, err := a.look(ctx, parseParams(r), recommend.Nobody)
	if err != nil {
		return nil, err
	}
	return a.gamesAnswer.of(s.Edition)
}

func (a *api) rules(ctx context.Context, r *http.Request) (any, error) {
	s, err := a.look(ctx, parseParams(r), recommend.Nobody)
	if err != nil {
		return nil, err
	}
	return s.Rules.WithDefaults(), nil
}

// A gamesAnswer is the latest edition's answer, which all callers share: that of a large
// catalogue takes tens of megabytes.
type gamesAnswer struct {
	mu      sync.Mutex
	edition *edition.Edition // not the recommend.Edition, which changes with the trends
	body    []byte
}

func (c *gamesAnswer) of(e *recommend.Edition) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.edition == e.Edition {
		return c.body, nil
	}
	games := make([]gameFacts, 0, len(e.Games))
	for _, id := range slices.Sorted(maps.Keys(e.Games)) {
		g := e.Games[id]
		games = append(games, gameFacts{id, g.Name, g.Category, g.Provider, g.Tags, g.Family, g.SameAs, g.Markets, g.BlockedMarkets, g.Unlisted, !g.Disabled, control.TimeOf(g.Released * 1000)})
	}
	body, err := json.Marshal(map[string]any{"games": games})
	if err == nil {
		c.edition, c.body = e.Edition, body
	}
	return body, err
}

package web

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"foldin/internal/control"
	"foldin/internal/events"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

func (a *api) operator() control.Operator { return control.Operator{Namespace: a.Namespace} }

type playerIDs struct {
	Players []id `json:"player_ids"`
}

// changePlayers logs how many players it changed, and never which.
func (a *api) changePlayers(ctx context.Context, r *http.Request, posted []id, act func([]string) error) (any, error) {
	if len(posted) == 0 || len(posted) > maxPlayers {
		return nil, badRequest("player_ids has %d ids: want 1 to %d", len(posted), maxPlayers)
	}
	players := make([]string, len(posted))
	for i, player := range posted {
		if err := plays.CheckID(string(player)); err != nil {
			return nil, badRequest("player_ids[%d] %v", i, err)
		}
		players[i] = string(player)
	}
	slices.Sort(players)
	players = slices.Compact(players)
	unknown, err := a.Namespace.Unknown(ctx, players)
	if err == nil {
		err = act(players)
	}
	if err != nil {
		return nil, err
	}
	a.log.Info("operator action", "route", r.URL.Path, "from", r.RemoteAddr, "players", len(players))
	return map[string]any{"players": len(players), "unknown": unknown}, nil
}

func (a *api) suppress(ctx context.Context, r *http.Request) (any, error) {
	var body struct {
		playerIDs
		Until *id `json:"until"`
	}
	err := readBody(r, &body)
	if err != nil {
		return nil, err
	}
	until := int64(player.Forever)
	if body.Until != nil {
		if until, err = events.ParseTime(string(*body.Until)); err != nil {
			return nil, badRequest("until %v", err)
		}
	}
	return a.changePlayers(ctx, r, body.Players, func(players []string) error { return a.operator().Suppress(ctx, players, until) })
}

func (a *api) restore(ctx context.Context, r *http.Request) (any, error) {
	return a.changePosted(ctx, r, a.operator().Restore)
}

func (a *api) erase(ctx context.Context, r *http.Request) (any, error) {
	return a.changePosted(ctx, r, a.operator().Erase)
}

func (a *api) changePosted(ctx context.Context, r *http.Request, act func(context.Context, []string) error) (any, error) {
	var body playerIDs
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	return a.changePlayers(ctx, r, body.Players, func(players []string) error { return act(ctx, players) })
}

func (a *api) disable(ctx context.Context, r *http.Request) (any, error) {
	return a.setEnabled(ctx, r, false)
}

func (a *api) enable(ctx context.Context, r *http.Request) (any, error) {
	return a.setEnabled(ctx, r, true)
}

func (a *api) setEnabled(ctx context.Context, r *http.Request, enabled bool) (any, error) {
	var body struct {
		Game id `json:"game_id"`
	}
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	if err := plays.CheckID(string(body.Game)); err != nil {
		return nil, badRequest("game_id %v", err)
	}
	lists, err := a.operator().SetGameEnabled(ctx, string(body.Game), enabled)
	if err != nil {
		return nil, err
	}
	a.log.Info("operator action", "route", r.URL.Path, "from", r.RemoteAddr, "game", body.Game)
	return a.refreshed(lists), nil
}

func (a *api) rollback(ctx context.Context, r *http.Request) (any, error) {
	var body struct {
		Version string `json:"version"`
	}
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	version, lists, err := a.operator().Rollback(ctx, body.Version)
	if err != nil {
		return nil, err
	}
	a.log.Info("operator action", "route", r.URL.Path, "from", r.RemoteAddr, "model", version)
	return a.refreshed(lists), nil
}

func (a *api) refreshed(lists int) any {
	return map[string]any{"lists": lists, "model": a.Namespace.Serving().Label()}
}

// visitorPrefix starts the ids that the demo's page may play as. They are the
// only thing that can be changed without the admin token.
const visitorPrefix = "visitor-"

// play sends a visitor's click through Kafka.
func (a *api) play(ctx context.Context, r *http.Request) (any, error) {
	if a.Play == nil {
		return nil, fail(http.StatusNotFound, "not_demo", "only foldin demo takes play over HTTP: send round events to Kafka")
	}
	var body struct {
		Player string `json:"player_id"`
		postedPlay
	}
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	if !strings.HasPrefix(body.Player, visitorPrefix) || plays.CheckID(body.Player) != nil {
		return nil, badRequest("player_id must start with %q, and have at most %d bytes", visitorPrefix, plays.MaxIDBytes)
	}
	play, err := body.play("")
	if err != nil {
		return nil, err
	}
	s, err := a.players.get(ctx, recommend.Nobody)
	if err != nil {
		return nil, err
	}
	if _, known := s.Games[play.Game]; !known {
		return nil, fail(http.StatusNotFound, "unknown_game", "there is no game %q", play.Game)
	}
	round := events.Round{Player: body.Player, Game: play.Game, ID: rand.Text(), Total: play.Total}
	return map[string]any{"event": json.RawMessage(round.AppendJSON(nil))}, a.Play(ctx, round)
}

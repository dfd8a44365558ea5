package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"foldin/internal/control"
	"foldin/internal/decision"
	"foldin/internal/events"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

// An action is what the body of every recorded action may have.
type action struct {
	Actor string `json:"actor"`
}

// act calls do with an operator for the caller. It adds to the answer that do fills in
// whether the decision has yet to reach the control topic.
func (a *api) act(r *http.Request, body action, do func(o control.Operator, answer map[string]any) error) (any, error) {
	if err := plays.CheckID(body.Actor); err != nil && body.Actor != "" {
		return nil, badRequest("actor %v", err)
	}
	answer := map[string]any{"unsent": false}
	o := control.Operator{Namespace: a.Namespace, Topic: a.Topic, Actor: cmp.Or(body.Actor, "API call from "+r.RemoteAddr), Unsent: func(error) { answer["unsent"] = true }}
	if err := do(o, answer); err != nil {
		return nil, err
	}
	// The audit names the players, and the log does not.
	a.log.Info("operator action", "route", r.URL.Path, "from", r.RemoteAddr, "actor", o.Actor)
	return answer, nil
}

type playerIDs struct {
	Players []id `json:"player_ids"`
	action
}

// changePlayers does an action to the posted players. Covered is as in control.NearMisses.
func (a *api) changePlayers(ctx context.Context, r *http.Request, body playerIDs, covered func(*player.Record) bool,
	do func(o control.Operator, players []string, answer map[string]any) error,
) (any, error) {
	posted := body.Players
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
	return a.act(r, body.action, func(o control.Operator, answer map[string]any) (err error) {
		answer["players"] = len(players)
		if answer["unknown"], err = a.Namespace.Unknown(ctx, players); err != nil {
			return err
		}
		answer["near_misses"], err = control.NearMisses(ctx, a.Namespace, players, covered, func() error { return do(o, players, answer) })
		return err
	})
}

func (a *api) suppress(ctx context.Context, r *http.Request) (any, error) {
	var body struct {
		playerIDs
		Until  *id    `json:"until"`
		Reason string `json:"reason"`
	}
	err := readBody(r, &body)
	if err != nil {
		return nil, err
	}
	until := int64(player.Forever)
	if body.Until != nil {
		if until, err = decision.ParseUntil(string(*body.Until)); err != nil {
			return nil, badRequest("until %v", err)
		}
	}
	return a.changePlayers(ctx, r, body.playerIDs, control.IsSuppressed, func(o control.Operator, players []string, _ map[string]any) error {
		return o.Suppress(ctx, players, until, body.Reason)
	})
}

func (a *api) restore(ctx context.Context, r *http.Request) (any, error) {
	var body struct {
		playerIDs
		Reason string `json:"reason"`
	}
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	return a.changePlayers(ctx, r, body.playerIDs, control.IsFree, func(o control.Operator, players []string, answer map[string]any) (err error) {
		if answer["still_suppressed"], err = o.Restore(ctx, players, body.Reason); errors.Is(err, control.ErrWhichReason) {
			return fail(http.StatusConflict, "several_reasons", `%v. Give reason, or "*" for all`, err)
		}
		return err
	})
}

func (a *api) erase(ctx context.Context, r *http.Request) (any, error) {
	var body playerIDs
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	return a.changePlayers(ctx, r, body, nil, func(o control.Operator, players []string, _ map[string]any) error { return o.Erase(ctx, players) })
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
		action
	}
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	if err := plays.CheckID(string(body.Game)); err != nil {
		return nil, badRequest("game_id %v", err)
	}
	return a.act(r, body.action, func(o control.Operator, answer map[string]any) error {
		lists, err := o.SetGameEnabled(ctx, string(body.Game), enabled)
		if err == nil {
			maps.Copy(answer, a.refreshed(lists))
		}
		return err
	})
}

func (a *api) rollback(ctx context.Context, r *http.Request) (any, error) {
	var body struct {
		Version string `json:"version"`
	}
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	version, lists, err := control.Operator{Namespace: a.Namespace}.Rollback(ctx, body.Version)
	if err != nil {
		return nil, err
	}
	a.log.Info("operator action", "route", r.URL.Path, "from", r.RemoteAddr, "model", version)
	return a.refreshed(lists), nil
}

func (a *api) refreshed(lists int) map[string]any {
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

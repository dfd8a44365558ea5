package web

import (
	"context"
	"net/http"

	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

// list answers with the stored list, byte for byte. While that may lack a decision
// about games, it ranks the list afresh.
func (a *api) list(ctx context.Context, r *http.Request) (any, error) {
	p := parseParams(r)
	id, market := p.id("player_id", true), plays.Market(p.id("market", false))
	if err := p.done(); err != nil {
		return nil, err
	}
	list, err := namespace.Patiently(ctx, replayTimeout, func() (string, error) { return a.lists.get(ctx, id) })
	if err != nil || list != "" {
		return []byte(list), err
	}
	// The record decides, so that a suppressed player whose list was deleted
	// does not get the default one.
	s, err := a.look(ctx, p, id)
	if err != nil {
		return nil, err
	}
	var q recommend.Query
	if !s.found {
		s.id, q.Market = recommend.Nobody, market
	}
	return a.listFor(ctx, s, q, false)
}

func (a *api) recommend(ctx context.Context, r *http.Request) (any, error) {
	p := parseParams(r)
	id, explain := p.id("player_id", true), p.flag("explain")
	q := p.query(takesOffset|takesPlayed|takesGames, explain)
	s, err := a.look(ctx, p, id)
	if err != nil {
		return nil, err
	}
	return a.listFor(ctx, s, q, explain)
}

// recommendVisitor ranks a posted history, and stores nothing.
func (a *api) recommendVisitor(ctx context.Context, r *http.Request) (any, error) {
	var body struct {
		narrowing
		History []postedPlay `json:"history"`
		Explain bool         `json:"explain"`
	}
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	q, err := body.query(body.Explain)
	if err != nil {
		return nil, err
	}
	posted, err := postedPlays(body.History)
	if err != nil {
		return nil, err
	}
	s, err := a.players.get(ctx, recommend.Nobody)
	if err != nil {
		return nil, err
	}
	player.Apply(s.record, visitorsHistory(posted, s.now/1000), s.now)
	return a.listFor(ctx, &s, q, body.Explain)
}

const listBytes = 1024 // holds a usual list

func (a *api) listFor(ctx context.Context, s *snapshot, q recommend.Query, explain bool) (any, error) {
	if explain && q.Size == 0 && len(q.Games) == 0 && s.ListSize > maxExplained {
		q.Size = maxExplained
	}
	return a.rank(ctx, s, &q, func() (any, error) {
		list := recommend.List(s.Edition, s.record, q, s.now)
		if !explain {
			return list.AppendJSON(make([]byte, 0, listBytes*(1+len(list.Scores)/24)), s.now), nil
		}
		body := list.AppendJSON(make([]byte, 0, listBytes*(1+len(list.Scores))), s.now)
		return append(appendReasons(append(body[:len(body)-1], `,"reasons":`...), recommend.Explain(s.record, list)), '}'), nil
	})
}

func (a *api) similar(ctx context.Context, r *http.Request) (any, error) {
	p := parseParams(r)
	game, id, q := plays.GameID(p.id("game_id", true)), p.id("player_id", false), p.query(takesOffset, false)
	s, err := a.look(ctx, p, id)
	if err != nil {
		return nil, err
	}
	return a.rank(ctx, s, &q, func() (any, error) {
		list, known := recommend.Similar(s.Edition, s.record, game, q, s.now)
		if !known {
			return nil, fail(http.StatusNotFound, "unknown_game", "model %s has no game %q", list.Model(), game)
		}
		return list.AppendJSON(make([]byte, 0, listBytes), s.now), nil
	})
}

func (a *api) lobby(ctx context.Context, r *http.Request) (any, error) {
	p := parseParams(r)
	id, q := p.id("player_id", true), p.query(takesPlayed, false)
	q.LatestFirst = p.flag("latest_first")
	s, err := a.look(ctx, p, id)
	if err != nil {
		return nil, err
	}
	trending, err := a.trending.get(ctx, "")
	if err != nil {
		return nil, err
	}
	return a.rank(ctx, s, &q, func() (any, error) { return recommend.Lobby(s.Edition, s.record, q, trending, s.now), nil })
}

// why says why a player's list has a game, or lacks it.
func (a *api) why(ctx context.Context, r *http.Request) (any, error) {
	p := parseParams(r)
	id, game, q := p.id("player_id", true), plays.GameID(p.id("game_id", true)), p.query(takesPlayed, false)
	s, err := a.look(ctx, p, id)
	if err != nil {
		return nil, err
	}
	trending, err := a.trending.get(ctx, "")
	if err != nil {
		return nil, err
	}
	return a.rank(ctx, s, &q, func() (any, error) { return recommend.Why(s.Edition, s.record, game, q, trending, s.now), nil })
}

// rank makes q the snapshot's player's and, if its filter is sound, calls answer in turn.
func (a *api) rank(ctx context.Context, s *snapshot, q *recommend.Query, answer func() (any, error)) (any, error) {
	if err := s.CheckFilter(&q.Filter); err != nil {
		return nil, badRequest("%v", err)
	}
	q.Player = s.id
	return a.inTurn(ctx, answer)
}

package web

import (
	"context"
	"net/http"
	"time"

	"foldin/internal/player"
)

// impress counts an impression. The player's lists follow it by the time it answers.
func (a *api) impress(ctx context.Context, r *http.Request) (any, error) {
	var body struct {
		Player id     `json:"player_id"`
		Shown  []id   `json:"shown"`
		Row    string `json:"row"`
		Market string `json:"market"`
	}
	if err := readBody(r, &body); err != nil {
		return nil, err
	}
	e := player.Impression{Player: string(body.Player), Shown: texts(body.Shown), Row: body.Row, Market: body.Market, At: time.Now().UnixMilli()}
	if err := e.Normalise(); err != nil {
		return nil, badRequest("%v", err)
	}
	return []byte(`{}`), a.Namespace.Impress(ctx, []player.Impression{e})
}

func (a *api) exposure(ctx context.Context, r *http.Request) (any, error) {
	if err := parseParams(r).done(); err != nil {
		return nil, err
	}
	return a.exposures.get(ctx, "")
}

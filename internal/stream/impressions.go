package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/events"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/serde"
)

// readImpression reads a record of the impressions' topic, in any format. The mapping is
// for rounds, and does not apply. Its errors are those of serde.Decoder.Decode.
func readImpression(ctx context.Context, d *serde.Decoder, r *kgo.Record) (e player.Impression, err error) {
	view, err := d.View(ctx, r)
	if err != nil {
		return e, err
	} else if view.Fields == nil {
		return e, events.ErrIgnored
	}
	id := func(name string, value any) string {
		text, ok := idOf(value)
		if !ok {
			err = cmp.Or(err, fmt.Errorf("%s is not a string or a whole number", name))
		}
		return text
	}
	e = player.Impression{
		Player: id("player_id", view.Fields["player_id"]), Row: id("row", view.Fields["row"]), Market: id("market", view.Fields["market"]),
		At: max(r.Timestamp.UnixMilli(), 0),
	}
	shown, _ := view.Fields["shown"].([]any) // Normalise refuses none
	for _, game := range shown {
		e.Shown = append(e.Shown, id("a game in shown", game))
	}
	if err = cmp.Or(err, e.Normalise()); err == nil {
		return e, nil
	}
	bad := &events.Error{Reason: "bad_impression", Detail: err.Error()}
	if plays.CheckID(e.Player) == nil {
		bad.Player = e.Player
	}
	return e, bad
}

// idOf returns "" for an absent value.
func idOf(value any) (id string, ok bool) {
	switch v := value.(type) {
	case nil:
		return "", true
	case string:
		return v, true
	case []byte:
		return string(v), true
	case int32, int64, uint32, uint64:
		return fmt.Sprint(v), true
	case json.Number:
		digits := events.WholeNumber([]byte(v))
		return string(digits), digits != nil
	}
	return "", false
}

// Package events reads and writes the round event, one JSON object per record.
package events

import (
	"github.com/go-faster/jx"

	"foldin/internal/plays"
)

// Round is one event: a finished round, a summary of several, a void, or only a
// player's market.
type Round struct {
	Player, Game string
	ID           string // the round's id, or ""
	Market       string
	Category     string
	plays.Total        // as sent: never negative, also in a void
	Voided       bool  // take Total back
	Time         int64 // Unix milliseconds, or 0 if the event has none
	BadTime      bool  // it has a timestamp that cannot be read
}

// OnlyMarket reports whether the event has no rounds, and so no game. All that it
// says is where the player is.
func (r *Round) OnlyMarket() bool { return r.Game == "" }

// AppendJSON appends the event in its standard field names.
func (r *Round) AppendJSON(dst []byte) []byte {
	w := jx.Writer{Buf: dst}
	text := func(key, value string) {
		if value != "" {
			w.RawStr(key)
			w.Str(value)
		}
	}
	w.RawStr(`{"player_id":`)
	w.Str(r.Player)
	text(`,"game_id":`, r.Game)
	text(`,"round_id":`, r.ID)
	w.RawStr(`,"rounds":`)
	w.Int64(r.Rounds)
	if r.Untimed == 0 {
		w.RawStr(`,"seconds":`)
		w.Float64(float64(r.Millis) / 1000)
	}
	if r.Voided {
		w.RawStr(`,"voided":true`)
	}
	text(`,"market":`, r.Market)
	text(`,"category":`, r.Category)
	if r.Time != 0 {
		w.RawStr(`,"timestamp":"`)
		w.Buf = AppendTime(w.Buf, r.Time)
		w.RawStr(`"`)
	}
	w.ObjEnd()
	return w.Buf
}

package decision

import (
	"maps"
	"slices"

	"github.com/go-faster/jx"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/player"
)

// Format is the version of the records of Set. The others are a public contract, and only gain fields.
const Format = 1

// AppendJSON appends d as a record of the control topic.
func (d *Decision) AppendJSON(dst []byte) []byte {
	w := jx.Writer{Buf: dst}
	w.RawStr(`{"action":`)
	w.Str(d.Action)
	field := func(name string) {
		w.Comma()
		w.FieldStart(name)
	}
	until := ""
	if d.Action == Suppress && d.Until != player.Forever {
		until = string(events.AppendTime(nil, d.Until))
	}
	for _, text := range [...][2]string{{"player_id", d.Player}, {"game_id", d.Game}, {"market", d.Market}, {"until", until}, {"reason", d.Reason}, {"actor", d.Actor}} {
		if text[1] != "" || text[0] == "market" && d.Action == Market {
			field(text[0])
			w.Str(text[1])
		}
	}
	field("decided_ms")
	w.Int64(d.At)
	if d.IdleSince != 0 {
		field("idle_since_ms")
		w.Int64(d.IdleSince)
	}
	if d.Action == Set {
		field("format")
		w.Int(Format)
		field("entries")
		w.ObjStart()
		for i, key := range slices.Sorted(maps.Keys(d.Entries)) {
			if i > 0 {
				w.Comma()
			}
			w.FieldStart(key)
			w.Raw(d.Entries[key].Value)
		}
		w.ObjEnd()
	}
	w.ObjEnd()
	return w.Buf
}

// setBytes is about the size of one record of Set: a quarter of what Kafka takes by default.
const setBytes = 256 << 10

// Sets returns the decisions that record entries. Each entry stands alone, so a
// catalogue of any size is spread over as many as it needs.
func Sets(entries edition.Entries) []Decision {
	var sets []Decision
	open, size := map[int64]int{}, map[int64]int{} // by time: the set being filled, and its bytes
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		e := entries[key]
		bytes := len(key) + len(e.Value) + len(`"":,`)
		if size[e.At] == 0 || size[e.At]+bytes > setBytes {
			open[e.At], size[e.At] = len(sets), 0
			sets = append(sets, Decision{Action: Set, At: e.At, Entries: edition.Entries{}})
		}
		sets[open[e.At]].Entries[key] = e
		size[e.At] += bytes
	}
	return sets
}

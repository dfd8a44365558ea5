package control

import (
	"context"
	"maps"
	"slices"
	"time"

	"foldin/internal/decision"
	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/store"
	"foldin/internal/stream"
)

// adoptedBy is the actor of a decision that was found in Redis, with no word of who made it.
const adoptedBy = "found in Redis"

// adopt writes what a namespace holds and a topic lacks into that topic, and then notes
// that the namespace follows it. The decisions keep their times, so it does no harm if
// two consumers do this at once.
func adopt(ctx context.Context, topic *stream.ControlTopic, h *history, n *namespace.Namespace) (_ store.Followed, records int, err error) {
	followed := store.Followed{Name: topic.Topic(), ID: h.log.ID}
	if records, err = sendUnsent(ctx, topic, n); err != nil { // first, as these know their actors
		return followed, records, err
	}
	entries, err := heldEntries(ctx, n)
	if err != nil {
		return followed, records, err
	}
	held, err := heldByPlayers(ctx, n)
	if err == nil && len(held) > 0 {
		held, err = unrecorded(ctx, topic, held)
	}
	if err != nil {
		return followed, records, err
	}
	held = append(decision.Sets(entries.LaterThan(h.entries).LaterThan(h.notes)), held...)
	if err := write(ctx, topic, n, encode(held, adoptedBy)); err != nil {
		return followed, records, err
	}
	return followed, records + len(held), n.Follow(ctx, followed)
}

// heldByPlayers returns the suppressions and erasures in the players' records. A damaged
// record may hold a suppression that no topic has, so its player gets one in its place.
func heldByPlayers(ctx context.Context, n *namespace.Namespace) (held []decision.Decision, err error) {
	players, err := n.Players(ctx)
	if err != nil {
		return nil, err
	}
	var r player.Record
	now := time.Now().UnixMilli()
	damaged, err := n.Scan(ctx, players, &r, nil, func(id string) error {
		held = append(held, decision.Held(id, &r, now)...)
		return nil
	})
	unknown := decision.Decision{Action: decision.Suppress, Reason: player.Damaged, Until: player.Forever, At: now}
	return append(held, ForEach(damaged, unknown)...), err
}

// unrecorded returns those of held that the topic lacks.
func unrecorded(ctx context.Context, topic *stream.ControlTopic, held []decision.Decision) ([]decision.Decision, error) {
	type identity struct {
		action, player, reason string
		until, at              int64
	}
	identify := func(d *decision.Decision) identity { return identity{d.Action, d.Player, d.Reason, d.Until, d.At} }
	lacks := make(map[identity]bool, len(held))
	for i := range held {
		lacks[identify(&held[i])] = true
	}
	log, err := topic.Look(ctx)
	if err != nil {
		return nil, err
	}
	var decoded []decision.Decision
	err = topic.Read(ctx, log, 0, func(records []stream.ControlRecord, _ int64) error {
		for _, r := range records {
			decoded, _ = decision.Decode(decoded[:0], r.Value, r.Offset, r.Stamp) // the history reports it
			for i := range decoded {
				delete(lacks, identify(&decoded[i]))
			}
		}
		return nil
	})
	return slices.DeleteFunc(held, func(d decision.Decision) bool { return !lacks[identify(&d)] }), err
}

// heldEntries returns the edition's entries, the notes, and a note for each import that has none.
func heldEntries(ctx context.Context, n *namespace.Namespace) (edition.Entries, error) {
	e, err := n.Edition(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := n.ImportNotes(ctx)
	if err != nil {
		return nil, err
	}
	notes, err := n.Notes(ctx)
	delete(notes, refusedKey)
	delete(notes, ambiguousKey)
	maps.Copy(entries, notes)
	maps.Copy(entries, e.Entries())
	return entries, err
}

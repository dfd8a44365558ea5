// Package decision holds an operator's decisions, and their form as records of the
// control topic. It does no I/O and reads no clock.
package decision

import (
	"slices"

	"foldin/internal/edition"
	"foldin/internal/player"
)

// The actions. All but Set may come from an operator's own systems.
const (
	Suppress = "suppress"
	Restore  = "restore"
	Erase    = "erase"
	Market   = "market"
	Disable  = "disable"
	Enable   = "enable"
	Set      = "set" // entries: games of the catalogue, settings and notes
)

// Actions lists them all.
var Actions = []string{Suppress, Restore, Erase, Market, Disable, Enable, Set}

// Decision is one action. Its times are Unix milliseconds.
type Decision struct {
	Action string
	Player string
	Game   string
	Market string
	Until  int64 // of a suppression; it may be player.Forever
	Reason string
	Actor  string
	At     int64

	IdleSince int64 // of an erasure for being idle; see player.EraseIdle

	Entries edition.Entries // of Set

	// Fed says that it came with no time of its own, so that At is that of its record.
	// Such a decision reaches Redis only from the topic, and so in the topic's order.
	Fed    bool
	Offset int64 // in the topic, if it was read from there
}

// IsAboutPlayer reports whether d changes a record, and not the edition.
func (d *Decision) IsAboutPlayer() bool {
	return slices.Contains([]string{Suppress, Restore, Erase, Market}, d.Action)
}

// Event returns what a decision about a player does to their record at the time now.
func (d *Decision) Event(now int64) player.Event {
	switch d.Action {
	case Suppress:
		return player.Suppress{Reason: d.Reason, Until: d.Until, At: d.At, InOrder: d.Fed}
	case Restore:
		return player.Restore{Reason: d.Reason, At: d.At}
	case Market:
		return player.SetMarket{Market: d.Market, At: d.At}
	}
	if d.IdleSince != 0 {
		return player.EraseIdle{Since: d.IdleSince}
	}
	if d.Fed { // an erasure in the future would swallow all play until then
		return player.Erase{At: min(d.At, now)}
	}
	return player.Erase{At: d.At}
}

// Date gives a new decision about a player the time now or, if clocks differ, the
// first time after the decisions that it must prevail over.
func (d *Decision) Date(r *player.Record, now int64) {
	switch d.Action {
	case Suppress, Restore:
		d.At = max(now, r.LastDecided()+1)
	default:
		d.At = max(now, r.ErasedAt+1)
	}
}

// AddTo merges a decision that is not about a player into those that came before it in the topic.
func (d *Decision) AddTo(entries edition.Entries) {
	if d.Action == Set {
		entries.Merge(d.Entries)
		return
	}
	at := d.At
	if d.Fed {
		at = max(at, entries[edition.SwitchKey+d.Game].At+1, entries[edition.GameKey+d.Game].At+1)
	}
	entries.Merge(edition.Switch(d.Game, d.Action == Enable, at))
}

// Held returns the decisions that would protect a player as their record does at the time now.
func Held(id string, r *player.Record, now int64) (held []Decision) {
	if r.ErasedAt != 0 {
		held = append(held, Decision{Action: Erase, Player: id, At: r.ErasedAt})
	}
	for _, s := range r.Suppressions(now) {
		held = append(held, Decision{Action: Suppress, Player: id, Reason: s.Reason, Until: s.Until, At: s.At})
	}
	return held
}

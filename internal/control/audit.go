package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"foldin/internal/decision"
	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/stream"
)

// Action is one line of the audit. Its JSON is public.
type Action struct {
	At     time.Time       `json:"at,omitzero"` // zero for one from before decisions had times
	Action string          `json:"action"`      // a decision's; or "refused"; or for an entry, its kind
	Player string          `json:"player_id,omitempty"`
	Game   string          `json:"game_id,omitempty"`
	Market string          `json:"market,omitempty"`
	Reason string          `json:"reason,omitempty"`
	Until  time.Time       `json:"until,omitzero"`
	Actor  string          `json:"actor"`
	Name   string          `json:"name,omitempty"`  // of an entry that is not about a game
	Value  json.RawMessage `json:"value,omitempty"` // of an entry

	Offset  *int64 `json:"offset"`            // nil while it is unsent
	Problem string `json:"problem,omitempty"` // what is wrong with its record
	Record  string `json:"record,omitempty"`  // the start of a record that has a problem
}

// Audit returns the actions that wanted picks, from the topic and from those that are
// unsent, oldest first.
func (o Operator) Audit(ctx context.Context, wanted func(*Action) bool) ([]Action, error) {
	actions := []Action{}
	add := func(value []byte, offset *int64, stamp int64) {
		for _, a := range actionsOf(value, offset, stamp) {
			if wanted(&a) {
				actions = append(actions, a)
			}
		}
	}
	// These come first: one that is sent meanwhile is then in the topic.
	if err := o.Namespace.ScanUnsent(ctx, func(records [][]byte) error {
		for _, value := range records {
			add(value, nil, 0)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	log, err := o.open(ctx)
	if err != nil {
		return nil, errors.Join(errors.New("the audit is in the control topic, so it needs the consumers' Kafka settings"), err)
	}
	err = o.Topic.Read(ctx, log, 0, func(records []stream.ControlRecord, _ int64) error {
		for _, r := range records {
			add(r.Value, &r.Offset, r.Stamp)
		}
		return nil
	})
	return withoutRepeats(actions), err
}

func actionsOf(value []byte, offset *int64, stamp int64) (actions []Action) {
	decisions, err := decision.Decode(nil, value, 0, stamp)
	base := Action{At: TimeOf(stamp), Action: "refused", Offset: offset}
	if err != nil {
		base.Problem, base.Record = err.Error(), strings.ToValidUTF8(string(value[:min(len(value), namespace.RejectBytes)]), "\uFFFD")
	}
	if len(decisions) == 0 {
		return []Action{base}
	}
	for _, d := range decisions {
		a := base
		a.At, a.Action, a.Actor, a.Until = TimeOf(d.At), d.Action, d.Actor, TimeOf(d.Until)
		if a.Player, a.Game, a.Market, a.Reason = d.Player, d.Game, d.Market, d.Reason; d.Action != decision.Set {
			actions = append(actions, a)
		}
		for _, key := range slices.Sorted(maps.Keys(d.Entries)) {
			actions = append(actions, a.ofEntry(key, d.Entries[key].Value))
		}
	}
	return actions
}

func (a Action) ofEntry(key string, value json.RawMessage) Action {
	switch kind, name, _ := strings.Cut(key, ":"); {
	case kind+":" == edition.GameKey:
		a.Action, a.Game, a.Value = "catalogue", name, value
	case kind+":" != edition.SwitchKey:
		a.Action, a.Name, a.Value = kind, name, value
	case string(value) == "true":
		a.Action, a.Game = decision.Enable, name
	default:
		a.Action, a.Game = decision.Disable, name
	}
	return a
}

// withoutRepeats sorts actions, and keeps the first of those that were sent twice or
// were also found in Redis.
func withoutRepeats(actions []Action) []Action {
	place := func(a Action) uint64 {
		if a.Offset == nil {
			return 1 << 63
		}
		return uint64(*a.Offset)
	}
	slices.SortStableFunc(actions, func(a, b Action) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(place(a), place(b))) })
	type identity struct {
		at, until                                  time.Time
		action, player, game, market, reason, name string
	}
	actors := map[identity]string{}
	return slices.DeleteFunc(actions, func(a Action) bool {
		id := identity{a.At, a.Until, a.Action, a.Player, a.Game, a.Market, a.Reason, a.Name}
		actor, seen := actors[id]
		actors[id] = cmp.Or(actor, a.Actor)
		return seen && a.Problem == "" && (a.Actor == actor || a.Actor == adoptedBy)
	})
}

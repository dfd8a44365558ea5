package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"foldin/internal/decision"
	"foldin/internal/format"
	"foldin/internal/invalid"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
)

// Decide applies new decisions about players, and then records them. Neither a Kafka
// that is down nor a Redis that is full holds them up.
//
// It fails if a player's record is damaged, and so has not taken its decision yet.
func (o Operator) Decide(ctx context.Context, decisions []decision.Decision) error {
	players, now := make([]string, len(decisions)), time.Now().UnixMilli()
	for i := range decisions {
		if err := complete(&decisions[i], now); err != nil {
			return err
		}
		players[i] = decisions[i].Player
	}
	if _, err := o.Namespace.Decide(ctx, decisions); err != nil {
		return o.recordBegun(ctx, decisions, err)
	}
	if err := o.record(ctx, decisions); err != nil {
		return err
	}
	// A record that an erasure has replaced must show its suppressions before anyone restores the player.
	if replaced, _ := o.Namespace.Replaced(ctx); slices.ContainsFunc(replaced, func(id string) bool { return slices.Contains(players, id) }) {
		_, _ = mend(ctx, o.Topic, o.Namespace, o.open) // otherwise a consumer does it, and they are shown nothing until then
	}
	damaged, err := o.Namespace.DamagedAmong(ctx, players)
	if len(damaged) > 0 {
		return fmt.Errorf("the record of player %q is %w, so their list is empty: the decision is recorded, and applies once you restore the key from a backup or erase the player", damaged[0], format.ErrDamaged)
	}
	return err
}

// recordBegun records those of decisions that Redis may have taken before a failure or an
// interrupt. Any of them that it has not taken, a consumer then applies from the topic.
func (o Operator) recordBegun(ctx context.Context, decisions []decision.Decision, failure error) error {
	begun := slices.DeleteFunc(slices.Clone(decisions), func(d decision.Decision) bool { return d.At == 0 })
	if len(begun) == 0 {
		return failure
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := o.record(ctx, begun); err != nil {
		return errors.Join(failure, err)
	}
	return fmt.Errorf("%d of %d decisions are recorded and will hold, so run the command again to finish: %w", len(begun), len(decisions), failure)
}

// complete checks a decision, and spells it as the topic's readers would.
func complete(d *decision.Decision, now int64) (err error) {
	if err := namespace.CheckPlayers(d.Player); err != nil {
		return err
	}
	if d.Reason, err = decision.Reason(d.Reason); err != nil {
		return invalid.Errorf("the %w", err)
	}
	d.Market = plays.Market(d.Market)
	if err := plays.CheckID(d.Market); err != nil && d.Market != "" {
		return invalid.Errorf("the market %w", err)
	}
	switch {
	case d.Action != decision.Suppress:
	case d.Until <= now:
		return invalid.Errorf("the end of the suppression is in the past")
	case d.Reason == player.EveryReason:
		return invalid.Errorf("the reason %q is kept for restoring, where it means all of them", d.Reason)
	case d.Reason == "":
		d.Reason = player.DefaultReason(d.Until)
	}
	return nil
}

// ForEach returns one decision like d for each of players.
func ForEach(players []string, d decision.Decision) []decision.Decision {
	decisions := make([]decision.Decision, len(players))
	for i := range players {
		d.Player = players[i]
		decisions[i] = d
	}
	return decisions
}

// Suppress empties players' lists until the given time, which may be player.Forever.
// The reason may be empty.
func (o Operator) Suppress(ctx context.Context, players []string, until int64, reason string) error {
	return o.Decide(ctx, ForEach(players, decision.Decision{Action: decision.Suppress, Until: until, Reason: reason}))
}

// Erase removes players' histories and markets, and whatever else names them beside
// their own record. A damaged record is replaced by a suppressed one.
func (o Operator) Erase(ctx context.Context, players []string) error {
	return o.Decide(ctx, ForEach(players, decision.Decision{Action: decision.Erase}))
}

// SetMarket says where players are now, until a later event says otherwise.
func (o Operator) SetMarket(ctx context.Context, players []string, market string) error {
	return o.Decide(ctx, ForEach(players, decision.Decision{Action: decision.Market, Market: market}))
}

// Restore lifts players' suppressions of one reason, or of player.EveryReason. With no
// reason it lifts each player's only one, and does nothing if any of them has several.
// It returns the suppressions that still hold.
func (o Operator) Restore(ctx context.Context, players []string, reason string) (left []Suppressed, err error) {
	if reason, err = decision.Reason(reason); err != nil {
		return nil, invalid.Errorf("the %w", err)
	}
	if err := namespace.CheckPlayers(players...); err != nil {
		return nil, err
	}
	held, err := Suppressions(ctx, o.Namespace, players, nil)
	if err != nil {
		return nil, fmt.Errorf("nothing was lifted: %w", err)
	}
	reasons, matched := map[string][]string{}, reason == "" || reason == player.EveryReason
	for _, s := range held {
		reasons[s.Player], matched = append(reasons[s.Player], s.Reason), matched || s.Reason == reason
	}
	if !matched && len(held) > 0 {
		return nil, invalid.Errorf("nobody named is suppressed for %q: player %q is for %s", reason, held[0].Player, quoteAll(reasons[held[0].Player]))
	}
	decisions := ForEach(players, decision.Decision{Action: decision.Restore, Reason: reason})
	for i := 0; i < len(players) && reason == ""; i++ {
		if own := reasons[players[i]]; len(own) > 1 {
			return nil, fmt.Errorf("%w: player %q is suppressed for %s", ErrWhichReason, players[i], quoteAll(own))
		} else if len(own) == 1 {
			decisions[i].Reason = own[0]
		}
	}
	if err := o.Decide(ctx, decisions); err != nil {
		return nil, err
	}
	return Suppressions(ctx, o.Namespace, players, nil)
}

// ErrWhichReason refuses a restoring that could mean several suppressions.
var ErrWhichReason = invalid.Errorf("nothing was lifted, as the reason is not clear")

func quoteAll(texts []string) string {
	quoted := slices.Clone(texts)
	for i, text := range texts {
		quoted[i] = fmt.Sprintf("%q", text)
	}
	return strings.Join(quoted, " and ")
}

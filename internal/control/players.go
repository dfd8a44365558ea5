package control

import (
	"context"
	"fmt"
	"time"

	"foldin/internal/format"
	"foldin/internal/invalid"
	"foldin/internal/namespace"
	"foldin/internal/player"
)

// Suppress empties players' lists until the given time, which may be player.Forever.
func (o Operator) Suppress(ctx context.Context, players []string, until int64) error {
	if until <= time.Now().UnixMilli() {
		return invalid.Errorf("the end of the suppression is in the past")
	}
	if err := namespace.CheckPlayers(players...); err != nil {
		return err
	}
	if until != player.Forever {
		if err := o.Namespace.NoteCoolOffs(ctx, players, until); err != nil {
			return err
		}
	}
	return o.applyToIntact(ctx, players, player.Suppress{Until: until})
}

// Restore ends players' suppression.
func (o Operator) Restore(ctx context.Context, players []string) error {
	return o.applyToIntact(ctx, players, player.Restore{})
}

// applyToIntact fails if any of the players' records is damaged, and so has not taken the event.
func (o Operator) applyToIntact(ctx context.Context, players []string, e player.Event) error {
	if err := o.Namespace.Apply(ctx, players, e); err != nil {
		return err
	}
	damaged, err := o.Namespace.DamagedAmong(ctx, players)
	if len(damaged) > 0 {
		return fmt.Errorf("the record of player %q is %w, so their list is empty: restore the key from a backup or erase the player, then try again", damaged[0], format.ErrDamaged)
	}
	return err
}

// Erase removes players' histories and markets, and whatever else names them beside
// their own record. A damaged record is replaced by a suppressed one.
func (o Operator) Erase(ctx context.Context, players []string) error {
	if err := o.Namespace.Apply(ctx, players, player.Erase{}); err != nil {
		return err
	}
	erased := map[string]bool{}
	for _, id := range players {
		erased[id] = true
	}
	if err := o.Namespace.EraseFirstPlayers(ctx, erased); err != nil {
		return err
	}
	return o.Namespace.EraseRejects(ctx, erased)
}

package namespace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"foldin/internal/decision"
	"foldin/internal/format"
	"foldin/internal/player"
	"foldin/internal/progress"
	"foldin/internal/store"
)

// A record that replaces a damaged one, from a backup or by an erasure, may lack decisions
// that its bucket's position in the control topic has passed. So a player stays noted as
// damaged, and is shown nothing, until Mend has given the new record all their decisions.

// LoadDamaged returns the players who are noted as damaged, in order. The process keeps them
// so that a commit need not ask about any other. Loading an edition calls it, and a server must
// call it often.
func (n *Namespace) LoadDamaged(ctx context.Context) ([]string, error) {
	noted, err := n.NotedDamaged(ctx)
	if err == nil {
		n.damaged.Store(&noted)
	}
	return noted, err
}

// wasNoted reports whether the last LoadDamaged found the player.
func (n *Namespace) wasNoted(id string) (found bool) {
	if noted := n.damaged.Load(); noted != nil {
		_, found = slices.BinarySearch(*noted, id)
	}
	return found
}

// notedAmong returns those of players who are noted as damaged. It asks Redis only if one was.
func (n *Namespace) notedAmong(ctx context.Context, players ...string) ([]string, error) {
	if !slices.ContainsFunc(players, n.wasNoted) {
		return nil, nil
	}
	noted, err := n.LoadDamaged(ctx)
	return slices.DeleteFunc(slices.Clone(noted), func(id string) bool { return !slices.Contains(players, id) }), err
}

// awaitsMend reports whether a player whose record is sound is still noted as damaged.
func (n *Namespace) awaitsMend(ctx context.Context, id string) (bool, error) {
	if !n.wasNoted(id) {
		return false, nil
	}
	noted, err := n.notedAmong(ctx, id)
	return len(noted) > 0, err
}

// longestMend is how long rounds wait for their player's record to be mended. Then they are rejected,
// as an erasure that the record lacks would take them with it.
const longestMend = 3 * time.Second

// awaitMends waits until none of players has a record that is replaced and not yet mended, or for longestMend.
func (n *Namespace) awaitMends(ctx context.Context, players []string) error {
	_, err := Patiently(ctx, longestMend, func() (any, error) {
		noted, err := n.notedAmong(ctx, players...)
		if err != nil || len(noted) == 0 {
			return nil, err
		}
		damaged, err := n.DamagedAmong(ctx, noted)
		if err == nil && len(damaged) < len(noted) {
			err = store.ErrBehind
		}
		return nil, err
	})
	if errors.Is(err, store.ErrBehind) {
		return nil
	}
	return err
}

var errUnmended = fmt.Errorf("in place of one that was %w, and a consumer has yet to give it the player's decisions", format.ErrDamaged)

// ScanDecided is Scan for a caller that relies on the players' decisions. It counts a record
// that awaits Mend as damaged.
func (n *Namespace) ScanDecided(ctx context.Context, players []string, r *player.Record, report progress.Func, visit func(id string) error) (damaged []string, err error) {
	noted, err := n.LoadDamaged(ctx)
	if err != nil {
		return nil, err
	}
	var unmended []string
	others := slices.DeleteFunc(slices.Clone(players), func(id string) bool {
		_, isNoted := slices.BinarySearch(noted, id)
		if isNoted {
			unmended = append(unmended, id)
		}
		return isNoted
	})
	damaged, err = n.Scan(ctx, others, r, report, visit)
	return append(unmended, damaged...), err
}

// noteFound notes damage that a read has met: an operator who is told of it may replace
// the record before any commit meets it.
func (n *Namespace) noteFound(ctx context.Context, damaged ...string) {
	_ = n.NoteDamage(ctx, slices.DeleteFunc(slices.Clone(damaged), n.wasNoted)) // a reader may have no right to write
}

// Damaged returns the players whose records have been found damaged, and still are.
func (n *Namespace) Damaged(ctx context.Context) ([]string, error) {
	noted, err := n.LoadDamaged(ctx)
	if err != nil {
		return nil, err
	}
	return n.DamagedAmong(ctx, noted)
}

// Replaced returns the players who await Mend, in order: their records were damaged, and are now sound or absent.
func (n *Namespace) Replaced(ctx context.Context) ([]string, error) {
	noted, err := n.LoadDamaged(ctx)
	if err != nil {
		return nil, err
	}
	damaged, err := n.DamagedAmong(ctx, noted)
	if err != nil {
		return nil, err
	}
	return without(noted, damaged), nil
}

func without(players, others []string) []string {
	return slices.DeleteFunc(slices.Clone(players), func(id string) bool { return slices.Contains(others, id) })
}

// Mend gives Replaced players all the decisions that were ever made about them, in the
// control topic's order, and then their lists.
func (n *Namespace) Mend(ctx context.Context, players []string, decisions []decision.Decision) error {
	if err := n.upgrade(ctx); err != nil {
		return err
	}
	if _, err := n.commitDecisions(ctx, withReasons(decisions), false, nil); err != nil {
		return err
	}
	if err := n.ForgetDamage(ctx, players); err != nil {
		return err
	}
	// The new revision refuses the empty list of a commit that was prepared a moment ago.
	return n.editPlayers(ctx, players, func(_ int, u *recordUpdate) bool { return u.damage == nil })
}

// withReasons gives each restore that has no reason the one that it lifted in its turn, and
// drops it if it lifted none. Beside a backup's later decisions it would be ambiguous.
func withReasons(decisions []decision.Decision) (plain []decision.Decision) {
	records := map[string]*player.Record{}
	for _, d := range decisions {
		if records[d.Player] == nil {
			records[d.Player] = new(player.Record)
		}
		held := records[d.Player].Suppressions(d.At)
		outcome := player.Apply(records[d.Player], d.Event(d.At), d.At).Outcome
		if d.Action == decision.Restore && d.Reason == "" {
			if outcome != player.Applied {
				continue
			}
			d.Reason = held[0].Reason
		}
		plain = append(plain, d)
	}
	return plain
}

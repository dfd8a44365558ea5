package namespace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"foldin/internal/format"
	"foldin/internal/player"
	"foldin/internal/store"
)

// loadNumbering reads the table by which records name their games.
func (n *Namespace) loadNumbering(ctx context.Context) (*player.Numbering, error) {
	if !n.KeepsNumbering() {
		return nil, nil //nolint:nilnil // nil is the empty numbering
	}
	stored, err := n.Numbering(ctx)
	if known := n.numbering.Load(); err != nil || bytes.Equal(stored, known.Bytes()) {
		return known, err
	}
	numbering, err := player.ReadNumbering(stored)
	if errors.Is(err, format.ErrDamaged) { // which must not pass for the damage of one record
		return nil, fmt.Errorf("the key %s in Redis at %s cannot be read: restore it from a backup", n.NumberingKey(), n.Address())
	} else if err != nil {
		return nil, stopIfLater(err)
	}
	n.numbering.Store(numbering)
	return numbering, nil
}

// NumberGames lets records that are written from now on name these games in a byte or two. A
// number is never taken back, so give it no id that may be junk.
func (n *Namespace) NumberGames(ctx context.Context, games []string) error {
	for n.KeepsNumbering() {
		old, err := n.loadNumbering(ctx)
		if err != nil {
			return err
		}
		grown := old.With(games)
		if grown == old {
			break
		}
		if _, err := n.SwapNumbering(ctx, old.Bytes(), grown.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// decode reads a stored record into r, which is left empty if none was found.
//
// A record whose numbers Redis lacks is not called damaged. If the table is gone, that
// is true of every record, and counting must stop where it would otherwise reject all rounds.
func (n *Namespace) decode(ctx context.Context, r *player.Record, stored []byte, found bool) error {
	if !found {
		r.Reset()
		return nil
	}
	err := r.Decode(stored, n.numbering.Load())
	if errors.Is(err, player.ErrOtherNumbering) {
		var numbering *player.Numbering
		if numbering, err = n.loadNumbering(ctx); err == nil {
			err = r.Decode(stored, numbering)
		}
	}
	if errors.Is(err, player.ErrOtherNumbering) {
		return fmt.Errorf("%w than %s: restore both from one backup", err, n.NumberingKey())
	}
	return stopIfLater(err)
}

// recordForms has a move write each record anew, by the numbering of the namespace that it goes to.
// A damaged record names no chunks, and arrives as it is.
func (n *Namespace) recordForms(to *Namespace) store.RecordForms {
	var r player.Record
	read := func(ctx context.Context, in *Namespace, stored string) (sound bool, err error) {
		if err = in.decode(ctx, &r, []byte(stored), true); errors.Is(err, format.ErrDamaged) {
			return false, nil
		}
		return err == nil, err
	}
	return store.RecordForms{
		Chunks: func(ctx context.Context, stored string) ([]int, error) {
			_, err := read(ctx, to, stored)
			return r.Ledger.Chunks(), err
		},
		Convert: func(ctx context.Context, stored string) (string, []int, error) {
			if sound, err := read(ctx, n, stored); !sound {
				return stored, nil, err
			}
			return string(r.Append(nil, rand.Uint64(), to.numbering.Load())), r.Ledger.Chunks(), nil
		},
	}
}

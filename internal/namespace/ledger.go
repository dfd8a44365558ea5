package namespace

import (
	"cmp"
	"context"
	"errors"
	"time"

	"foldin/internal/format"
	"foldin/internal/ledger"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

// LedgerWindow returns how long the round ledger keeps an entry under an edition.
func LedgerWindow(e *recommend.Edition) time.Duration {
	return cmp.Or(e.LedgerWindow, ledger.DefaultWindow)
}

func horizon(e *recommend.Edition, readTo int64) ledger.Horizon {
	return ledger.Horizon{ReadTo: readTo, Window: LedgerWindow(e).Milliseconds()}
}

// loadChunks gives a record's ledger its stored chunks, and counts those that are
// damaged or missing. Totals do not depend on them, so the player goes on without.
func loadChunks(r *player.Record, chunks []store.Chunk) (lost int64, err error) {
	for _, c := range chunks {
		if err := r.Ledger.Load(c.Number, c.Value); errors.Is(err, format.ErrDamaged) {
			lost++
		} else if err != nil {
			return 0, stopIfLater(err)
		}
	}
	return lost, nil
}

// LedgerChunks reads all the chunks of a player's record.
func (n *Namespace) LedgerChunks(ctx context.Context, id string, r *player.Record) ([]store.Chunk, error) {
	return n.ReadChunks(ctx, id, r.Ledger.Chunks())
}

// chunksOfDamaged is how many chunk numbers are deleted when a damaged record is
// replaced, since it cannot tell which it has. A day of rounds, one a second, takes under 100.
const chunksOfDamaged = 256

// storeLedger has the commit write the chunks that have changed with player i's record.
func (u *recordUpdate) storeLedger(commit *store.Commit, i int) {
	if u.damage != nil {
		for number := range chunksOfDamaged {
			commit.SetChunk(i, number, nil)
		}
	}
	u.Ledger.EachChange(func(number int, stored []byte) { commit.SetChunk(i, number, stored) })
}

// SweepLedgers drops every player's ledger entries that are older than the window, and
// returns how many players had some. A commit does so only for those who still play.
// Every partition must have been counted up to the time readTo.
func (n *Namespace) SweepLedgers(ctx context.Context, readTo int64) (swept int, err error) {
	ids, err := n.Players(ctx)
	if err != nil {
		return 0, err
	}
	sweep := player.SealLedger{Horizon: horizon(n.Serving(), readTo), Sweep: true}
	var r player.Record
	var due []string
	_, err = n.Scan(ctx, ids, &r, nil, func(id string) error {
		if player.Apply(&r, sweep, readTo).Outcome == player.Applied || r.Ledger.Wanted() != nil {
			due = append(due, id)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return len(due), n.Apply(ctx, due, sweep)
}

package namespace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"foldin/internal/format"
	"foldin/internal/invalid"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/progress"
	"foldin/internal/store"
)

// CheckPlayers refuses ids that no player can have.
func CheckPlayers(ids ...string) error {
	for _, id := range ids {
		if err := plays.CheckID(id); err != nil {
			return invalid.Errorf("the player id %.40q %w", id, err)
		}
	}
	return nil
}

// Player returns a player's record, which is empty if there is none.
func (n *Namespace) Player(ctx context.Context, id string) (r *player.Record, found bool, err error) {
	if err := CheckPlayers(id); err != nil {
		return nil, false, err
	}
	unmended, err := n.awaitsMend(ctx, id) // first, as a record that is read before Mend ends may lack a decision
	if err != nil {
		return nil, false, err
	}
	stored, err := n.Records(ctx, []string{id})
	if err != nil {
		return nil, false, err
	}
	r = new(player.Record)
	if err := n.decode(ctx, r, []byte(stored[0].Value), stored[0].Found); err != nil {
		if errors.Is(err, format.ErrDamaged) {
			n.noteFound(ctx, id)
		}
		return nil, false, fmt.Errorf("the record of player %q at %s: %w", id, n.RecordKey(id), err)
	} else if unmended {
		return nil, false, fmt.Errorf("the record of player %q is %w", id, errUnmended)
	}
	return r, stored[0].Found, nil
}

// Unknown returns those of players who have no record.
func (n *Namespace) Unknown(ctx context.Context, players []string) ([]string, error) {
	if err := CheckPlayers(players...); err != nil {
		return nil, err
	}
	unknown := []string{}
	err := n.ScanRecords(ctx, players, func(ids []string, records []store.Record) error {
		for i, record := range records {
			if !record.Found {
				unknown = append(unknown, ids[i])
			}
		}
		return nil
	})
	return unknown, err
}

// Scan decodes the record of each of players that has one into the caller's r, in
// order, and calls visit. It returns the players whose records are damaged.
func (n *Namespace) Scan(ctx context.Context, players []string, r *player.Record, report progress.Func, visit func(id string) error) (damaged []string, err error) {
	return n.scanFrom(ctx, n.ScanRecords, players, r, report, visit)
}

// A recordSource hands the records of players to visit, a page at a time.
type recordSource func(ctx context.Context, players []string, visit func(ids []string, records []store.Record) error) error

func (n *Namespace) scanFrom(ctx context.Context, read recordSource, players []string, r *player.Record, report progress.Func, visit func(id string) error) (damaged []string, err error) {
	var data []byte
	done := 0
	err = read(ctx, players, func(ids []string, records []store.Record) error {
		for i, stored := range records {
			data = append(data[:0], stored.Value...)
			err := n.decode(ctx, r, data, stored.Found)
			switch {
			case errors.Is(err, format.ErrDamaged):
				damaged, err = append(damaged, ids[i]), nil
			case err != nil:
				err = fmt.Errorf("the record at %s: %w", n.RecordKey(ids[i]), err)
			case stored.Found:
				err = visit(ids[i])
			}
			if err != nil {
				return err
			}
		}
		done += len(ids)
		report.Report("reading players", done, len(players))
		return nil
	})
	n.noteFound(ctx, damaged...)
	return damaged, err
}

// DamagedAmong returns those of players whose records are damaged.
func (n *Namespace) DamagedAmong(ctx context.Context, players []string) ([]string, error) {
	return n.Scan(ctx, players, new(player.Record), nil, func(string) error { return nil })
}

// Apply commits an event to each of players, with their new lists. A player whose
// record is damaged gets an empty list, and no event but player.Erase.
func (n *Namespace) Apply(ctx context.Context, players []string, e player.Event) error {
	return n.editPlayers(ctx, players, func(_ int, u *recordUpdate) bool { return u.apply(e) })
}

// playersInBatch bounds the memory of editPlayers.
const playersInBatch = 8 * store.GroupSize

func (n *Namespace) editPlayers(ctx context.Context, players []string, edit edit) error {
	if err := CheckPlayers(players...); err != nil {
		return err
	}
	if err := n.upgrade(ctx); err != nil {
		return err
	}
	w := n.newWriter(0)
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(players))), playersInBatch) {
		changes := n.byBucket(batch, func(bucket int, ids []string) *store.Change { return &n.newChange(bucket, ids, edit).Change })
		if err := w.Write(ctx, changes); err != nil {
			return err
		}
	}
	return nil
}

// byBucket returns a change for each bucket that has any of players.
func (n *Namespace) byBucket(players []string, newChange func(bucket int, players []string) *store.Change) (changes []*store.Change) {
	ids := map[int][]string{}
	for _, id := range players {
		ids[n.Bucket(id)] = append(ids[n.Bucket(id)], id)
	}
	for bucket, own := range ids {
		changes = append(changes, newChange(bucket, own))
	}
	return changes
}

package namespace

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"foldin/internal/format"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

// A change is one bucket's part of a batch.
type change struct {
	store.Change
	rejects []Reject // that belong to no player

	// Of the latest attempt.
	edition   *recommend.Edition
	numbering *player.Numbering
	outcome
}

// An outcome is what one attempt at a change found, beside the records.
type outcome struct {
	counts     Counts
	refused    []Reject // rounds that their player's record cannot take
	activity   []activity
	firstPlays []firstPlay
	exposures  []exposure
}

// An edit applies events to the record of a change's i-th player, and reports whether
// it has changed. It runs again after a conflict, or once the ledger has the chunks
// that it wanted, so it may change nothing but u.
type edit func(i int, u *recordUpdate) (changed bool)

// A recordUpdate is one player's record on its way through a commit.
type recordUpdate struct {
	id string
	player.Record
	damage    error // if set, Record is empty
	unmended  bool  // the record has replaced a damaged one, and may lack decisions
	err       error // set by an edit, to fail the whole change
	edition   *recommend.Edition
	numbering *player.Numbering // that the record is written by
	now       int64             // Unix milliseconds
	*outcome

	stored  []byte // the record as it was read
	readBy  *player.Numbering
	found   bool
	encoded []byte
	rounds  roundScratch
}

var recordUpdates = sync.Pool{New: func() any { return new(recordUpdate) }}

// newChange returns the change that edits players' records, and writes the list of
// each one that changes. With no edit, it only makes their lists again.
func (n *Namespace) newChange(bucket int, players []string, edit edit) *change {
	c := &change{Bucket: bucket, Players: players}
	c.Prepare = func(ctx context.Context, commit *store.Commit) (err error) {
		u := recordUpdates.Get().(*recordUpdate) //nolint:forcetypeassert // the pool holds nothing else
		defer recordUpdates.Put(u)
		if !commit.Resumed() {
			c.outcome, c.edition, c.numbering = outcome{}, n.Serving(), n.numbering.Load()
		}
		u.edition, u.numbering, u.now, u.outcome = c.edition, c.numbering, time.Now().UnixMilli(), &c.outcome
		for i, id := range players {
			if !commit.Pending(i) {
				continue
			}
			if err := u.read(ctx, n, commit, i, id); err != nil {
				return err
			}
			if err := u.update(commit, i, edit); err != nil {
				return err
			}
		}
		if commit.Awaiting() {
			return nil
		}
		commit.Rejects, err = c.counts.addRejects(c.rejects, c.refused, n.KeptRejectsIn(bucket))
		commit.Edition, commit.Counts = u.edition.Number, c.counts.stored()
		return err
	}
	return c
}

// read decodes the record of the commit's i-th player, and notes any damage.
func (u *recordUpdate) read(ctx context.Context, n *Namespace, commit *store.Commit, i int, id string) (err error) {
	u.id, u.err = id, nil
	u.stored, u.found = commit.Record(u.stored[:0], i)
	// The source says that this process wrote the record, for a player who is in a visit.
	if u.damage = nil; commit.ListSource(i) == 0 || u.DecodeCurrent(u.stored, u.numbering) != nil {
		u.damage = n.decode(ctx, &u.Record, u.stored, u.found)
	}
	if errors.Is(u.damage, format.ErrDamaged) {
		commit.MarkDamaged(i)
	} else if u.damage != nil {
		return fmt.Errorf("the record at %s: %w", n.RecordKey(id), u.damage)
	}
	u.readBy = u.Numbering()
	if u.unmended = false; u.damage == nil {
		u.unmended, err = n.awaitsMend(ctx, id)
	}
	return err
}

func (u *recordUpdate) update(commit *store.Commit, i int, edit edit) error {
	before := *u.outcome // its lists only grow, and its map is filled after the last player
	lost, err := loadChunks(&u.Record, commit.Chunks(i))
	if err != nil {
		return err
	}
	u.counts.LostChunks += lost
	changed := edit != nil && (edit(i, u) || u.Ledger.Changed())
	switch wanted := u.Ledger.Wanted(); {
	case u.err != nil:
		return u.err
	case wanted != nil:
		*u.outcome = before
		commit.AwaitChunks(i, wanted)
		return nil
	case changed:
		u.encoded = u.Append(u.encoded[:0], rand.Uint64(), u.numbering)
		commit.Numbering = u.numbering.Bytes()
		commit.SetRecord(i, u.encoded)
		u.storeLedger(commit, i)
	case u.damage != nil:
		u.failClosed()
	case edit != nil || !u.found:
		return nil
	}
	u.renewList(commit, i)
	return nil
}

// renewList has the commit write the player's list, unless their rounds cannot have changed it.
func (u *recordUpdate) renewList(commit *store.Commit, i int) {
	if u.unmended {
		u.Complete()
		u.failClosed() // for the list alone: the commit has the record already
	}
	if u.IsPartial() && commit.ListSource(i) == recommend.Fingerprint(u.edition, &u.Record, u.id, u.now) {
		return
	}
	u.Complete()
	u.encoded = recommend.List(u.edition, &u.Record, recommend.Query{Player: u.id}, u.now).AppendJSON(u.encoded[:0], u.now)
	var source uint64
	if commit.Caches() {
		source = recommend.Fingerprint(u.edition, &u.Record, u.id, u.now)
	}
	commit.SetList(i, u.encoded, source)
}

// apply applies an event other than a round. A damaged record is left as it is, so
// that it can be restored, unless the player is to be erased.
func (u *recordUpdate) apply(e player.Event) (changed bool) { return u.outcomeOf(e) == player.Applied }

func (u *recordUpdate) outcomeOf(e player.Event) player.Outcome {
	if u.damage != nil {
		if _, erase := e.(player.Erase); !erase {
			return player.Unchanged
		}
		u.failClosed()
	}
	return player.Apply(&u.Record, e, u.now).Outcome
}

// failClosed suppresses a player whose record is damaged, since nobody can tell
// whether they were.
func (u *recordUpdate) failClosed() {
	player.Apply(&u.Record, player.Suppress{Reason: player.Damaged, Until: player.Forever, At: player.LongAgo, InOrder: true}, u.now)
}

func (n *Namespace) newWriter(cacheBytes int) *store.Writer {
	return n.NewWriter(cacheBytes, n.catchUp)
}

func storeChanges(changes []*change) []*store.Change {
	inner := make([]*store.Change, len(changes))
	for i, c := range changes {
		inner[i] = &c.Change
	}
	return inner
}

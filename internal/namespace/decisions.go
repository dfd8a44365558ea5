package namespace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"foldin/internal/decision"
	"foldin/internal/edition"
	"foldin/internal/player"
	"foldin/internal/store"
)

// DecisionsInBatch is how many decisions to commit together. It keeps the scripts of
// a single Redis short, and gives those of a Cluster more than one player each.
func (n *Namespace) DecisionsInBatch() int { return max(playersInBatch, 4*n.Buckets()) }

// Decide commits new decisions about players, with their lists, though memory is
// full. It gives each the time of its commit.
func (n *Namespace) Decide(ctx context.Context, decisions []decision.Decision) error {
	if err := n.upgrade(ctx); err != nil {
		return err
	}
	erased := map[string]bool{}
	for some := range slices.Chunk(decisions, n.DecisionsInBatch()) {
		if _, err := n.commitDecisions(ctx, some, true, nil); err != nil {
			return err
		}
		for _, d := range some {
			if d.Action == decision.Erase {
				erased[d.Player] = true
			}
		}
	}
	return n.eraseTraces(ctx, erased)
}

// Replay commits the next decisions about players from the control topic. The offsets in
// at must be where their buckets stand in the source, or else it returns store.ErrMoved.
// It keeps them up to date. A bucket moves to just after its own last decision, so that
// it reaches the same offset however often, and in whatever batches, it is mended.
//
// It returns the decisions that were player.Ambiguous.
func (n *Namespace) Replay(ctx context.Context, source string, at map[int]int64, decisions []decision.Decision) (ambiguous []decision.Decision, err error) {
	ends := map[int]int64{}
	for i := range decisions {
		ends[n.Bucket(decisions[i].Player)] = decisions[i].Offset + 1
	}
	outcomes, err := n.commitDecisions(ctx, decisions, false, func(bucket int) store.Move {
		move := store.OffsetMove(source, at[bucket], ends[bucket])
		at[bucket] = ends[bucket]
		return move
	})
	erased := map[string]bool{}
	for i, outcome := range outcomes {
		if d := &decisions[i]; outcome == player.Ambiguous {
			ambiguous = append(ambiguous, *d)
		} else if outcome == player.Applied && d.Action == decision.Erase {
			erased[d.Player] = true
		}
	}
	return ambiguous, cmp.Or(err, n.eraseTraces(ctx, erased))
}

// commitDecisions applies each player's decisions in their order. It dates those that are
// fresh, and has each bucket make the move that move gives, unless that is nil.
func (n *Namespace) commitDecisions(ctx context.Context, decisions []decision.Decision, fresh bool, move func(bucket int) store.Move) ([]player.Outcome, error) {
	var coolOffs []store.CoolOff
	byPlayer, byBucket, now := make(map[string][]int, len(decisions)), map[int][]string{}, time.Now().UnixMilli()
	for i := range decisions {
		d := &decisions[i]
		if byPlayer[d.Player] = append(byPlayer[d.Player], i); len(byPlayer[d.Player]) == 1 {
			byBucket[n.Bucket(d.Player)] = append(byBucket[n.Bucket(d.Player)], d.Player)
		}
		if d.Action == decision.Suppress && d.Until != player.Forever && d.Until > now {
			coolOffs = append(coolOffs, store.CoolOff{Player: d.Player, End: d.Until})
		}
	}
	if err := n.NoteCoolOffs(ctx, coolOffs); err != nil {
		return nil, err
	}
	outcomes := make([]player.Outcome, len(decisions))
	edit := func(_ int, u *recordUpdate) (changed bool) {
		for _, i := range byPlayer[u.id] {
			if fresh {
				decisions[i].Date(&u.Record, u.now)
			}
			outcomes[i] = u.outcomeOf(decisions[i].Event(u.now))
			changed = changed || outcomes[i] == player.Applied
		}
		return changed
	}
	var changes []*change
	for bucket, players := range byBucket {
		c := n.newChange(bucket, players, edit)
		if c.Urgent = true; move != nil {
			c.Moves = []store.Move{move(bucket)}
		}
		changes = append(changes, c)
	}
	return outcomes, n.newWriter(0).Write(ctx, storeChanges(changes))
}

// eraseTraces removes whatever names erased players beside their own records.
func (n *Namespace) eraseTraces(ctx context.Context, erased map[string]bool) error {
	if len(erased) == 0 {
		return nil
	}
	if err := n.EraseFirstPlayers(ctx, erased); err != nil {
		return err
	}
	return n.EraseRejects(ctx, erased)
}

// Notes returns the entries that are no part of the edition.
func (n *Namespace) Notes(ctx context.Context) (edition.Entries, error) {
	stored, err := n.StoredNotes(ctx)
	notes := make(edition.Entries, len(stored))
	for key, text := range stored {
		number, value, _ := strings.Cut(text, " ")
		if at, err := strconv.ParseInt(number, 10, 64); err == nil { // a damaged one is missing, and so is put back
			notes[key] = edition.Entry{At: at, Value: []byte(value)}
		}
	}
	return notes, err
}

// TakeNotes stores those of notes that are later than the stored ones.
func (n *Namespace) TakeNotes(ctx context.Context, notes edition.Entries) error {
	if len(notes) == 0 {
		return nil
	}
	stored, err := n.Notes(ctx)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(notes.LaterThan(stored))) {
		if err := n.SetNote(ctx, key, notes[key].At, notes[key].Value); err != nil {
			return err
		}
	}
	return nil
}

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
// full. It gives each the time of its commit. After an error, those that have been
// given a time may be in Redis, and no others are.
//
// It returns the players whom it is known to have erased, even with an error.
func (n *Namespace) Decide(ctx context.Context, decisions []decision.Decision) (erased map[string]bool, err error) {
	erased, err = map[string]bool{}, n.upgrade(ctx)
	for some := range slices.Chunk(decisions, n.DecisionsInBatch()) {
		if err != nil {
			break
		}
		var results []decisionResult
		results, err = n.commitDecisions(ctx, some, true, nil)
		maps.Copy(erased, erasedBy(some, results))
	}
	return erased, cmp.Or(err, n.eraseTraces(ctx, erased))
}

// Replay commits the next decisions about players from the control topic. The offsets in
// at must be where their buckets stand in the source, or else it returns store.ErrMoved.
// It keeps them up to date. A bucket moves to just after its own last decision, so that
// it reaches the same offset however often, and in whatever batches, it is mended.
//
// An erasure's traces go before its bucket moves, since nothing comes back to it afterwards.
// That also finishes the erasure of a command that failed. If they cannot be removed, only
// the buckets with no erasure move.
//
// It returns the decisions that were player.Ambiguous.
func (n *Namespace) Replay(ctx context.Context, source string, at map[int]int64, decisions []decision.Decision) (ambiguous []decision.Decision, err error) {
	failure := n.eraseTracesAhead(ctx, decisions)
	if failure != nil {
		waiting := map[int]bool{}
		for i := range decisions {
			if decisions[i].Action == decision.Erase {
				waiting[n.Bucket(decisions[i].Player)] = true
			}
		}
		decisions = slices.DeleteFunc(slices.Clone(decisions), func(d decision.Decision) bool { return waiting[n.Bucket(d.Player)] })
	}
	ends := map[int]int64{}
	for i := range decisions {
		ends[n.Bucket(decisions[i].Player)] = decisions[i].Offset + 1
	}
	results, err := n.commitDecisions(ctx, decisions, false, func(bucket int) store.Move {
		move := store.OffsetMove(source, at[bucket], ends[bucket])
		at[bucket] = ends[bucket]
		return move
	})
	erased := map[string]bool{} // a consumer may have named them again before their records changed
	for i, result := range results {
		if d := &decisions[i]; result.outcome == player.Ambiguous {
			ambiguous = append(ambiguous, *d)
		} else if result.outcome == player.Applied && result.erased {
			erased[d.Player] = true
		}
	}
	return ambiguous, cmp.Or(failure, err, n.eraseTraces(ctx, erased))
}

// eraseTracesAhead removes the traces of the players whom decisions will erase, or have erased.
func (n *Namespace) eraseTracesAhead(ctx context.Context, decisions []decision.Decision) error {
	erasures, due := map[string][]*decision.Decision{}, map[string]bool{}
	for i := range decisions {
		if d := &decisions[i]; d.Action == decision.Erase {
			erasures[d.Player], due[d.Player] = append(erasures[d.Player], d), true
		}
	}
	var r player.Record
	now := time.Now().UnixMilli()
	if _, err := n.Scan(ctx, slices.Collect(maps.Keys(due)), &r, nil, func(id string) error {
		if !slices.ContainsFunc(erasures[id], func(d *decision.Decision) bool {
			return hasErased(d, &r, player.Apply(&r, d.Event(now), now).Outcome)
		}) {
			delete(due, id)
		}
		return nil
	}); err != nil {
		return err
	}
	return n.eraseTraces(ctx, due)
}

// hasErased reports whether d is an erasure that has taken r's history, just now with
// that outcome, or earlier. One for being idle leaves a player who has come back.
func hasErased(d *decision.Decision, r *player.Record, outcome player.Outcome) bool {
	return d.Action == decision.Erase && (outcome != player.Unchanged || r.ErasedAt == cmp.Or(d.IdleSince, d.At))
}

// A decisionResult is what a decision did. It is zero unless Redis has confirmed the commit.
type decisionResult struct {
	outcome player.Outcome
	erased  bool // see hasErased
}

func erasedBy(decisions []decision.Decision, results []decisionResult) map[string]bool {
	erased := map[string]bool{}
	for i, result := range results {
		if result.erased {
			erased[decisions[i].Player] = true
		}
	}
	return erased
}

// commitDecisions applies each player's decisions in their order. It dates those that are
// fresh, and has each bucket make the move that move gives, unless that is nil.
func (n *Namespace) commitDecisions(ctx context.Context, decisions []decision.Decision, fresh bool, move func(bucket int) store.Move) ([]decisionResult, error) {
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
	results := make([]decisionResult, len(decisions))
	edit := func(_ int, u *recordUpdate) (changed bool) {
		// Noted after the commit, the damage could be lost with a kill, and these decisions with it.
		if u.damage != nil {
			u.err = n.NoteDamage(ctx, []string{u.id})
		}
		for _, i := range byPlayer[u.id] {
			if fresh {
				decisions[i].Date(&u.Record, u.now)
			}
			outcome := u.outcomeOf(decisions[i].Event(u.now))
			results[i] = decisionResult{outcome, hasErased(&decisions[i], &u.Record, outcome)}
			changed = changed || outcome == player.Applied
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
	err := n.newWriter(0).Write(ctx, storeChanges(changes))
	for _, c := range slices.DeleteFunc(changes, func(c *change) bool { return c.Committed() }) {
		for _, id := range c.Players {
			for _, i := range byPlayer[id] {
				results[i] = decisionResult{}
			}
		}
	}
	return results, err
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

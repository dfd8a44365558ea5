package namespace

import (
	"context"
	"errors"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"foldin/internal/clock"
	"foldin/internal/edition"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

// Floors is what a process knows to have been decided, and so the least that Redis
// must hold before it is believed. The zero value asks for nothing. It is safe for
// concurrent use.
type Floors struct {
	mu      sync.RWMutex
	refusal error
	source  string
	players map[uint64]int64 // by a hash of the id: the offset after their last decision
	buckets map[int]int64    // the same for all players of a bucket
	entries edition.Entries

	follows atomic.Pointer[recommend.Edition] // is known to have entries
	missed  atomic.Bool
}

var floorSeed = maphash.MakeSeed()

// RefuseReads has every read refused with why, until it is called with nil.
func (f *Floors) RefuseReads(why error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusal = why
}

// use starts afresh if the offsets are now those of another source. Its caller holds f.mu.
func (f *Floors) use(source string) {
	if f.source != source {
		f.source, f.players, f.buckets = source, map[uint64]int64{}, map[int]int64{}
	}
}

// RaisePlayer asks that a player's bucket has reached an offset of a source.
func (f *Floors) RaisePlayer(source, id string, offset int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.use(source)
	f.players[maphash.String(floorSeed, id)] = offset
}

// RaiseBuckets asks that each bucket has reached its offset of a source, for all its players.
func (f *Floors) RaiseBuckets(source string, offsets []int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.use(source)
	for b, offset := range offsets {
		f.buckets[b] = max(f.buckets[b], offset)
	}
}

// SetEntries asks that editions follow entries, which must not change afterwards.
func (f *Floors) SetEntries(entries edition.Entries) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.entries = entries
	f.follows.Store(nil)
}

// Missed reports whether a read has found Redis behind since the last call.
func (f *Floors) Missed() bool { return f.missed.Swap(false) }

// Check returns store.ErrBehind if e lacks a decision.
func (f *Floors) Check(e *recommend.Edition) error {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.refusal != nil || f.follows.Load() == e {
		return f.refusal
	}
	if !e.Follows(f.entries) {
		return store.ErrBehind
	}
	f.follows.Store(e)
	return nil
}

// of returns what a bucket must have reached for some of its players.
func (f *Floors) of(bucket int, players ...string) store.Floor {
	f.mu.RLock()
	defer f.mu.RUnlock()
	offset := f.buckets[bucket]
	for i := 0; i < len(players) && len(f.players) > 0; i++ {
		offset = max(offset, f.players[maphash.String(floorSeed, players[i])])
	}
	if offset == 0 {
		return store.Floor{}
	}
	return store.Floor{Source: f.source, Offset: offset}
}

func (n *Namespace) floorsOf(players []string) []store.Floor {
	floors := make([]store.Floor, len(players))
	for i, id := range players {
		floors[i] = n.Floors.of(n.Bucket(id), id)
	}
	return floors
}

func (n *Namespace) noteMiss(err error) error {
	if errors.Is(err, store.ErrBehind) {
		n.Floors.missed.Store(true)
	}
	return err
}

// CurrentEdition is Edition, or store.ErrBehind if that lacks a decision.
func (n *Namespace) CurrentEdition(ctx context.Context) (*recommend.Edition, error) {
	e, err := n.Edition(ctx)
	if err != nil {
		return nil, err
	}
	return e, n.Floors.Check(e)
}

// CurrentPlayers is Scan in one round trip, or store.ErrBehind if a record lacks a decision.
func (n *Namespace) CurrentPlayers(ctx context.Context, players []string, r *player.Record, visit func(id string) error) (damaged []string, err error) {
	read := func(ctx context.Context, players []string, visit func([]string, []store.Record) error) error {
		records, err := n.RecordsAbove(ctx, players, n.floorsOf(players))
		if err != nil {
			return n.noteMiss(err)
		}
		return visit(players, records)
	}
	noted, err := n.notedAmong(ctx, players...) // first, as a record that is read before Mend ends may lack a decision
	if err != nil {
		return nil, err
	}
	if damaged, err = n.scanFrom(ctx, read, players, r, nil, visit); err == nil && len(without(noted, damaged)) > 0 {
		err = store.ErrBehind
	}
	return damaged, err
}

// CurrentLists is Lists, or store.ErrBehind if a list lacks a decision about its
// player. It gives "" for a list that may lack a decision about games.
func (n *Namespace) CurrentLists(ctx context.Context, players []string) ([]string, error) {
	var decidedIn int64
	if e := n.Serving(); e != nil {
		if n.Floors.Check(e) != nil {
			return make([]string, len(players)), nil //nolint:nilerr // the caller ranks these anew, and meets the error there
		}
		decidedIn = e.DecidedIn
	}
	lists, err := n.ListsAbove(ctx, players, n.floorsOf(players), decidedIn)
	return lists, n.noteMiss(err)
}

// Patiently calls read again while it finds Redis behind, which usually lasts some
// milliseconds, but for no longer than the given time.
func Patiently[T any](ctx context.Context, patience time.Duration, read func() (T, error)) (T, error) {
	value, err := read()
	for waited, pause := time.Duration(0), time.Millisecond; errors.Is(err, store.ErrBehind) && waited < patience; pause = min(2*pause, 50*time.Millisecond) {
		if waited += pause; clock.Sleep(ctx, pause) != nil {
			break
		}
		value, err = read()
	}
	return value, err
}

// holdForDecisions has a change wait until the edition and its players' records have every decision.
func (n *Namespace) holdForDecisions(c *store.Change) {
	prepare, attempts := c.Prepare, 0
	c.Prepare = func(ctx context.Context, commit *store.Commit) error {
		if _, err := Patiently(ctx, 5*time.Second, func() (any, error) { return nil, n.Floors.Check(n.Serving()) }); err != nil {
			return err
		}
		if err := n.awaitMends(ctx, c.Players); err != nil {
			return err
		}
		if attempts++; attempts > 5 && c.Floor.Offset != 0 {
			n.Floors.missed.Store(true)
		}
		c.Floor = n.Floors.of(c.Bucket, c.Players...)
		return prepare(ctx, commit)
	}
}

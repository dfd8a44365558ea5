package store

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"foldin/internal/clock"
)

// GroupSize is about how many players go into one round trip.
const GroupSize = 500

// leastGroupSize is the fewest players that repay waking another worker.
const leastGroupSize = 16

// A Writer commits changes, one batch at a time. Everything that alters a record
// or a player's list goes through one.
type Writer struct {
	*Store
	catchUp   func(ctx context.Context, edition int64) error
	token     string
	cache     cache
	workers   []worker
	conflicts atomic.Int64
}

// A worker prepares and sends commits on one goroutine.
type worker struct {
	*Writer
	lists []byte // of the commits in flight
}

// NewWriter returns a Writer that keeps up to cacheBytes of the records that it has
// written. When a bucket has seen a later edition than a commit's, the Writer calls
// catchUp with its number, and then prepares the change again. It does the same, with
// the number 0, when Redis lacks a commit's Numbering.
func (s *Store) NewWriter(cacheBytes int, catchUp func(ctx context.Context, edition int64) error) *Writer {
	w := &Writer{Store: s, catchUp: catchUp, token: fmt.Sprintf("%016x", rand.Uint64()), cache: newCache(s.buckets, cacheBytes)}
	for range runtime.GOMAXPROCS(0) + 1 { // one more, to use the time spent waiting for Redis
		w.workers = append(w.workers, worker{Writer: w})
	}
	return w
}

// Serial has the Writer use one goroutine, and so at most one core.
func (w *Writer) Serial() *Writer {
	w.workers = w.workers[:1]
	return w
}

// Conflicts returns how many commits were done again since the last call, because
// another writer had changed one of their players.
func (w *Writer) Conflicts() int64 { return w.conflicts.Swap(0) }

// Write commits changes, each to a different bucket, and several at a time. After
// an error, any of them may have been stored. Committed tells of those that are
// known to be, and only the positions can tell of the others.
func (w *Writer) Write(ctx context.Context, changes []*Change) error {
	groups := make(chan []*Change, len(changes))
	groupSize := w.groupSize(changes)
	for from, to, size := 0, 0, 0; to < len(changes); {
		size += len(changes[to].Players) + 1
		if to++; size >= groupSize || to == len(changes) {
			groups <- changes[from:to]
			from, size = to, 0
		}
	}
	close(groups)
	if len(groups) == 1 {
		return w.workers[0].write(ctx, <-groups)
	}
	var running errgroup.Group
	var failed atomic.Bool
	for i := range min(len(w.workers), len(groups)) {
		running.Go(func() error {
			for group := <-groups; group != nil && !failed.Load(); group = <-groups {
				if err := w.workers[i].write(ctx, group); err != nil {
					failed.Store(true)
					return err
				}
			}
			return nil
		})
	}
	return running.Wait()
}

// groupSize shares a small batch among the workers too. On one alone, ranking and the
// wait for Redis take turns, and a busy stream would fall behind until its batches are large.
func (w *Writer) groupSize(changes []*Change) int {
	size := 0
	for _, c := range changes {
		size += len(c.Players) + 1
	}
	return min(max(size/len(w.workers)+1, leastGroupSize), GroupSize)
}

// retry is what must happen before the changes that were refused are tried again.
type retry struct {
	changes    []*Change
	catchUp    bool
	edition    int64 // to catch up with
	wait       time.Duration
	loadScript bool
}

// write commits changes in one round trip, and repeats those that meet a conflict.
func (w *worker) write(ctx context.Context, changes []*Change) error {
	for next, started := (retry{changes: changes}), time.Now(); len(next.changes) > 0; {
		changes = next.changes
		cmds, err := w.send(ctx, changes, next.loadScript)
		if err != nil {
			return err
		}
		next = retry{}
		for i, c := range changes {
			if failure := w.settle(ctx, c, cmds[i], &next, time.Since(started) < longestMigration); err == nil {
				err = failure
			}
		}
		if err == nil && next.catchUp {
			err = w.catchUp(ctx, next.edition)
		}
		if err == nil && next.wait > 0 {
			err = clock.Sleep(ctx, next.wait)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send prepares changes from their records, and runs their commits.
func (w *worker) send(ctx context.Context, changes []*Change, loadScript bool) ([]*redis.Cmd, error) {
	if err := w.load(ctx, changes); err != nil {
		return nil, err
	}
	w.lists = w.lists[:0]
	if err := w.prepare(ctx, changes); err != nil {
		return nil, err
	}
	pipe, cmds := w.redis.Pipeline(), make([]*redis.Cmd, len(changes))
	for i, c := range changes {
		cmds[i] = w.command(ctx, c, loadScript)
		if err := pipe.Process(ctx, cmds[i]); err != nil {
			return nil, err
		}
	}
	_, _ = pipe.Exec(ctx) // each command has its own error
	return cmds, nil
}

// settle acts on the script's reply to a change: it is done, has failed, or joins next.
func (w *worker) settle(ctx context.Context, c *Change, cmd *redis.Cmd, next *retry, patient bool) error {
	reply, err := cmd.Text()
	switch verdict, number, _ := strings.Cut(reply, " "); {
	case err != nil && strings.HasPrefix(err.Error(), "NOSCRIPT"):
		next.loadScript = true
	case isMigrating(err) && patient, verdict == "busy":
		next.wait = max(next.wait, 2*time.Millisecond)
	case verdict == "behind" && patient:
		next.wait = 20 * time.Millisecond
	case verdict == "behind":
		return ErrBehind
	case err != nil:
		return w.fail("committing", err)
	case verdict == "ok":
		return w.finish(ctx, c)
	case verdict == "moved":
		return ErrMoved
	case verdict == "stale":
		edition, _ := strconv.ParseInt(number, 10, 64) // the script has read it as a number
		next.catchUp, next.edition = true, max(next.edition, edition)
	case verdict == "unnumbered":
		next.catchUp = true
	default:
		c.conflicts++
		w.conflicts.Add(1)
	}
	next.changes = append(next.changes, c)
	return nil
}

// finish caches a committed change's records, and notes the damaged ones. Those are
// not cached: a repair must be seen, and no check of theirs would reveal it.
func (w *worker) finish(ctx context.Context, c *Change) error {
	var damaged []string
	for i, id := range c.Players {
		if e := &c.commit.entries[i]; e.damaged && !e.written {
			damaged = append(damaged, id)
		} else {
			w.cache.put(c.Bucket, id, e.cached)
		}
	}
	c.commit, c.committed = Commit{}, true
	return w.noteDamage(ctx, damaged)
}

// longestMigration is how long a commit waits for its Cluster slot to finish moving.
const longestMigration = 20 * time.Second

// isMigrating reports whether a command did not run because its keys are
// between two masters. The client gives up on that after a few milliseconds.
func isMigrating(err error) bool {
	_, moved := redis.IsMovedError(err)
	_, asked := redis.IsAskError(err)
	return moved || asked || redis.IsTryAgainError(err)
}

// load starts each change's Commit from its records. It takes those out of the
// cache where it can, and they go back there only once they are committed.
func (w *worker) load(ctx context.Context, changes []*Change) error {
	var missing []string
	var places []*entry
	for _, c := range changes {
		c.commit = Commit{entries: make([]entry, len(c.Players)), lists: &w.lists, caches: w.cache.buckets != nil}
		for i, id := range c.Players {
			e := &c.commit.entries[i]
			if e.absent = c.AssumeNew && c.conflicts == 0; e.absent {
				continue
			}
			if e.cached = w.cache.take(c.Bucket, id); e.record == nil {
				missing, places = append(missing, id), append(places, e)
			}
			copy(e.head[:], e.record)
		}
	}
	records, err := w.Records(ctx, missing)
	for i, record := range records {
		e := places[i]
		e.record, e.absent = []byte(record.Value), !record.Found
		copy(e.head[:], e.record)
	}
	return err
}

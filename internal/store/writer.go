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

// groupSize is about how many players go into one round trip.
const groupSize = 500

// A writer applies changes, one batch at a time. Everything that alters a
// record or a list goes through it.
type writer struct {
	*Store
	token     string
	cache     cache
	workers   []*worker
	conflicts atomic.Int64
}

func (s *Store) newWriter(cacheBytes int) *writer {
	w := &writer{Store: s, token: fmt.Sprintf("%016x", rand.Uint64()), cache: newCache(s.buckets, cacheBytes)}
	for range runtime.GOMAXPROCS(0) + 1 { // one more, to use the time spent waiting for Redis
		w.workers = append(w.workers, &worker{writer: w})
	}
	return w
}

// apply commits changes, each to a different bucket. It settles conflicts over
// records and editions by doing the change again. After an error, any of the
// changes may have been stored: only the positions can tell.
func (w *writer) apply(ctx context.Context, changes []*change) error {
	groups := make(chan []*change, len(changes))
	for from, to, size := 0, 0, 0; to < len(changes); {
		size += len(changes[to].players) + 1
		if to++; size >= groupSize || to == len(changes) {
			groups <- changes[from:to]
			from, size = to, 0
		}
	}
	close(groups)
	if len(groups) == 1 {
		return w.workers[0].commit(ctx, <-groups)
	}
	var running errgroup.Group
	var failed atomic.Bool
	for _, worker := range w.workers[:min(len(w.workers), len(groups))] {
		running.Go(func() error {
			for group := <-groups; group != nil && !failed.Load(); group = <-groups {
				if err := worker.commit(ctx, group); err != nil {
					failed.Store(true)
					return err
				}
			}
			return nil
		})
	}
	return running.Wait()
}

func (w *worker) commit(ctx context.Context, changes []*change) error {
	for loadScript, started := false, time.Now(); len(changes) > 0; {
		if err := w.load(ctx, changes); err != nil {
			return err
		}
		if edition := w.serving.Load(); w.lister == nil || w.lister.edition != edition {
			w.lister = edition.Lister()
		}
		w.arena = w.arena[:0]
		pipe, cmds := w.redis.Pipeline(), make([]*redis.Cmd, len(changes))
		for i, c := range changes {
			var err error
			if cmds[i], err = w.queue(ctx, pipe, c, loadScript); err != nil {
				return err
			}
		}
		_, _ = pipe.Exec(ctx) // each command has its own error

		var again []*change
		var busy bool
		var fence int64
		loadScript = false
		for i, c := range changes {
			reply, err := cmds[i].Text()
			switch verdict, number, _ := strings.Cut(reply, " "); {
			case isNoScript(err):
				loadScript = true
			case isMigrating(err) && time.Since(started) < longestMigration:
				busy = true
			case err != nil:
				return w.fail("committing", err)
			case verdict == "ok":
				w.cache.put(c)
				c.stored = nil
				if err := w.noteDamage(ctx, c.damaged); err != nil {
					return err
				}
				continue
			case verdict == "moved":
				return ErrMoved
			case verdict == "stale":
				n, _ := strconv.ParseInt(number, 10, 64) // the script has read it as a number
				fence = max(fence, n)
			case verdict == "busy":
				busy = true
			default:
				c.conflicts++
				w.conflicts.Add(1)
			}
			again = append(again, c)
		}
		changes = again
		if fence > 0 {
			if err := w.catchUp(ctx, fence); err != nil {
				return err
			}
		}
		if busy {
			if err := clock.Sleep(ctx, 2*time.Millisecond); err != nil {
				return err
			}
		}
	}
	return nil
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

// load fills in each change's stored records, from the cache where it can. They
// go back there only once they are committed.
func (w *worker) load(ctx context.Context, changes []*change) error {
	var missing []string
	var places []*storedRecord
	for _, c := range changes {
		c.stored = make([]storedRecord, len(c.players))
		for i, id := range c.players {
			if c.unseen && c.conflicts == 0 {
				c.stored[i].absent = true
			} else if c.stored[i].value = w.cache.take(c.bucket, id); c.stored[i].value == nil {
				missing, places = append(missing, id), append(places, &c.stored[i])
			}
		}
	}
	records, err := w.read(ctx, missing)
	for i, record := range records {
		*places[i] = record
	}
	return err
}

// Package crm makes the files that an operator's e-mails and messages are filled from: every
// player's list, and the audience of one game.
//
// A file cannot be withdrawn, so each player's record is checked against the rules as it is read,
// and whoever cannot be checked is left out. Call control.Operator.RequireDecisions first.
package crm

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/progress"
	"foldin/internal/recommend"
	"foldin/internal/rules"
)

// Job reads one namespace for one file.
type Job struct {
	Namespace *namespace.Namespace
	Progress  progress.Func

	Market   string // only the players in this market, or in a part of it; "" is all
	ExactIDs bool   // write ids with no guard against spreadsheets
}

// Summary says who is in a file, and who is not.
type Summary struct {
	Written    int // players
	Suppressed int
	Damaged    int // their records cannot be read, so they may be suppressed
	Marked     int // ids that were given a textMark
}

func (s *Summary) add(more Summary) {
	*s = Summary{s.Written + more.Written, s.Suppressed + more.Suppressed, s.Damaged + more.Damaged, s.Marked + more.Marked}
}

// A reading is one pass over the players, under one edition and at one time.
type reading struct {
	Job
	edition *recommend.Edition
	players []string // sorted
	now     int64    // Unix milliseconds
}

func (j Job) begin(ctx context.Context) (*reading, error) {
	e, err := j.Namespace.CurrentEdition(ctx)
	if err != nil {
		return nil, err
	}
	players, err := j.Namespace.Players(ctx)
	if err == nil && len(players) == 0 {
		err = fmt.Errorf("the namespace %q in Redis at %s has no players", j.Namespace.Name(), j.Namespace.Address())
	}
	return &reading{j, e, players, time.Now().UnixMilli()}, err
}

// admits reports whether a player may be in the file at all, and counts those who are suppressed.
func (r *reading) admits(record *player.Record, s *Summary) bool {
	if record.Suppressed(r.now) {
		s.Suppressed++
		return false
	}
	if record.ErasedAt != 0 && len(record.Streamed)+len(record.Imported) == 0 {
		return false
	}
	wanted := rules.When{Markets: rules.Names{r.Market}}
	return r.Market == "" || wanted.Holds(r.edition.MarketOf(record, recommend.Query{}), r.now/1000)
}

// pageSize is how many players one round trip reads.
const pageSize = 1000

// eachPage has pages of the players worked on by all cores, and gives take the results in order.
// It calls newWorker once for each goroutine.
func eachPage[T any](ctx context.Context, r *reading, newWorker func() func(context.Context, []string) (T, error), take func(T) error) error {
	pages := slices.Collect(slices.Chunk(r.players, pageSize))
	results := make([]chan T, runtime.GOMAXPROCS(0)+1) // one more, as each spends some time waiting for Redis
	running, ctx := errgroup.WithContext(ctx)
	for w := range results {
		results[w] = make(chan T, 1)
		running.Go(func() error {
			work := newWorker()
			for i := w; i < len(pages); i += len(results) {
				result, err := work(ctx, pages[i])
				if err != nil {
					return err
				}
				select {
				case results[w] <- result:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return nil
		})
	}
	running.Go(func() error {
		for i, page := range pages {
			select {
			case result := <-results[i%len(results)]:
				if err := take(result); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
			r.Progress.Report("reading players", i*pageSize+len(page), len(r.players))
		}
		return nil
	})
	return running.Wait()
}

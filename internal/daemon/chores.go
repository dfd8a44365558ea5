package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/recommend"
	"foldin/internal/store"
	"foldin/internal/train"
)

// chores is the work that no event sets off.
type chores struct {
	namespace *namespace.Namespace
	log       *slog.Logger
	settings  settings
}

const (
	followEvery = 200 * time.Millisecond
	tendEvery   = time.Second
	leaseTerm   = 5 * time.Second

	trendsEvery      = 200 * time.Millisecond
	trendsRestFactor = 20

	// New games cost a refresh of all lists, so that gets a share of the time only.
	leastRest   = 5 * time.Second
	longestRest = 20 * time.Second
	restFactor  = 3
)

// follow loads each new model and set of rules beside the stream, which takes
// it up between two batches.
func (c *chores) follow(ctx context.Context) error {
	var last *recommend.Edition
	return c.repeat(ctx, followEvery, "following the model", func() error {
		e, err := c.namespace.Edition(ctx)
		if err != nil {
			return err
		}
		if last == nil || e.Number != last.Number {
			c.logModel(last, e)
			last = e
		}
		// Redis has come back empty, though another writer may have given it an edition by now.
		if e.Number == 0 || !c.settings.unsetIn(&e.State).isEmpty() {
			return c.namespace.Amend(ctx, func(d *edition.Draft) error { return c.settings.unsetIn(&d.State).apply(d) })
		}
		return nil
	})
}

func (c *chores) logModel(last, e *recommend.Edition) {
	if last != nil && e.Label() != last.Label() {
		c.log.Info("serving another model", "model", e.Label())
	}
	for _, damage := range e.Damage {
		c.log.Error("a stored model cannot be read: run retrain", "reason", damage, "serving", e.Label())
	}
}

// shareTrends keeps this process's trends in step with the namespace's. A large
// catalogue's take longer to pass around, and so are shared less often.
func (c *chores) shareTrends(ctx context.Context) error {
	var rested time.Time
	return c.repeat(ctx, trendsEvery, "sharing the trends", func() error {
		started := time.Now()
		if started.Before(rested) {
			return nil
		}
		err := c.namespace.ShareTrends(ctx)
		rested = time.Now().Add(min(trendsRestFactor*time.Since(started), longestRest))
		return err
	})
}

// refresh has every consumer take a share of making the lists again under a new edition.
func (c *chores) refresh(ctx context.Context) error {
	turn := 0
	return c.repeat(ctx, tendEvery, "refreshing lists", func() error {
		turn++
		lists, err := c.namespace.JoinRefresh(ctx, turn)
		if lists > 0 {
			c.log.Info("refreshed lists", "lists", lists)
		}
		return err
	})
}

// tend has one consumer of the namespace finish what others left, and fold in new games.
func (c *chores) tend(ctx context.Context) error {
	holder := rand.Text()
	var interim train.Interim
	var rested time.Time
	return c.repeat(ctx, tendEvery, "tending the lists", func() error {
		if leads, err := c.namespace.Lead(ctx, "tend", holder, leaseTerm); !leads {
			return err
		}
		if err := c.namespace.RepairLists(ctx); err != nil {
			return err
		}
		started := time.Now()
		if started.Before(rested) {
			return nil
		}
		changed, err := interim.Update(ctx, c.namespace)
		if changed {
			_, err = c.namespace.RefreshGently(ctx)
			rested = time.Now().Add(max(leastRest, restFactor*time.Since(started)))
			c.log.Debug("took in new games and players", "took", time.Since(started))
		} else {
			rested = time.Now().Add(min(100*time.Since(started), longestRest)) // so that looking costs an idle consumer little
		}
		return err
	})
}

// sweepLedgers has one consumer of the namespace drop the old ledger entries of players
// who have left. A sweep reads every record, so it waits for the stream's time to move
// on by a part of the window, and takes a small share of the wall clock's.
func (c *chores) sweepLedgers(ctx context.Context, readTo func() int64) error {
	const sweepsInWindow, restFactor = 24, 20
	holder := rand.Text()
	var sweptTo int64
	// A consumer that has just started has a backlog to drain first.
	rested := time.Now().Add(min(5*time.Minute, namespace.LedgerWindow(c.namespace.Serving())/sweepsInWindow))
	return c.repeat(ctx, tendEvery, "sweeping the round ledger", func() error {
		started, to, every := time.Now(), readTo(), namespace.LedgerWindow(c.namespace.Serving())/sweepsInWindow
		if to-sweptTo < every.Milliseconds() || started.Before(rested) {
			return nil
		}
		if leads, err := c.namespace.Lead(ctx, "sweep", holder, max(every, leaseTerm)); !leads {
			return err
		}
		players, err := c.namespace.SweepLedgers(ctx, to)
		if rested = time.Now().Add(restFactor * time.Since(started)); err == nil {
			sweptTo = to
			c.log.Debug("swept the round ledger", "players", players, "took", time.Since(started))
		}
		return err
	})
}

// repeat does a chore until ctx ends or the setup is at fault. It logs a
// lasting failure now and then.
func (c *chores) repeat(ctx context.Context, every time.Duration, doing string, chore func() error) error {
	var logged time.Time
	for tick := time.Tick(every); ; {
		err := chore()
		if _, fatal := errors.AsType[store.SetupError](err); fatal {
			return err
		}
		if err != nil && ctx.Err() == nil && time.Since(logged) > 30*time.Second {
			logged = time.Now()
			c.log.Warn("will try again", "doing", doing, "reason", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

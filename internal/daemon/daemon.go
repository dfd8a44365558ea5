// Package daemon wires the consumer, its chores and the HTTP server together,
// for production and for the demo alike.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/serde"
	"foldin/internal/store"
	"foldin/internal/stream"
	"foldin/internal/train"
	"foldin/internal/web"
)

// Config is the daemon's settings, apart from those of the HTTP server.
type Config struct {
	Kafka           stream.Config
	ControlTopic    string        // by default, the namespace's own
	SessionTimeout  time.Duration // how long a dead consumer holds up its partitions
	HealthWindow    time.Duration // see stream.Options
	StartAt         stream.Start  // where a new namespace begins to read
	Consume         bool          // if false, only HTTP is served, and Kafka is never contacted
	AllowCompaction bool
	Mapping         events.Mapping
	Registry        *serde.Registry // nil for none
	Impressions     string          // see stream.Options
	Redis           store.Config
	Lists           train.Lists
	LedgerWindow    *time.Duration // nil leaves the namespace's as it is
	FixedTrends     bool           // whether trends move only at a retrain

	// Play lets the dashboard send events. Only the demo sets it.
	Play func(context.Context, ...events.Round) error
}

// Run serves until ctx ends, and then stops gracefully. It waits for servers
// that cannot be reached, and fails only on a fault that waiting cannot mend.
func (c Config) Run(ctx context.Context, log *slog.Logger, server *web.Server) error {
	running, alive := errgroup.WithContext(ctx)
	running.Go(func() error { return server.Serve(alive) })
	go paceCollector(alive)
	var s *namespace.Namespace
	err := c.start(alive, log, server, running.Go, &s)
	running.Go(func() error { return err })
	if err = running.Wait(); s != nil {
		_ = s.Close() // every write has been answered
	}
	if ctx.Err() != nil && (err == nil || errors.Is(err, context.Canceled)) {
		log.Info("stopped")
		return nil
	}
	return err
}

func (c Config) start(ctx context.Context, log *slog.Logger, server *web.Server, run func(func() error), opened **namespace.Namespace) error {
	if c.SessionTimeout < time.Second {
		return fmt.Errorf("--session-timeout is %v, and must be 1s or more", c.SessionTimeout)
	}
	if c.HealthWindow != 0 && c.HealthWindow < 2*time.Second {
		return fmt.Errorf("--health-window is %v, and must be 2s or more", c.HealthWindow)
	}
	if c.LedgerWindow != nil && *c.LedgerWindow < time.Second {
		return fmt.Errorf("--ledger-window is %v, and must be 1s or more", *c.LedgerWindow)
	}
	k, err := stream.Dial(c.Kafka)
	if err = errors.Join(err, c.Mapping.Validate(), stream.CheckTopic("--impressions-topic", c.Impressions), c.Lists.Validate()); err != nil {
		return err
	}
	s, err := namespace.Await(ctx, c.Redis, log, func(s *namespace.Namespace) error { return c.prepare(ctx, s) }, server.Waiting)
	if err != nil {
		return err
	}
	*opened = s
	log.Info("started", "listen", server.Addr(), "redis", s.Address(), "namespace", s.Name(), "model", s.Serving().Label())
	chores, parts := &chores{namespace: s, log: log, settings: c.applySettings}, web.Parts{Namespace: s, Play: c.Play}
	run(func() error { return chores.follow(ctx) })
	run(func() error {
		return chores.repeat(ctx, tendEvery, "counting impressions", func() error { return s.ShareExposure(ctx) })
	})
	if !c.FixedTrends {
		run(func() error { return chores.shareTrends(ctx) })
	}
	if !c.Consume {
		witness := control.NewWitness(s)
		_ = witness.Look(ctx) // so that the first call finds it done; the chore reports a failure
		run(func() error {
			return chores.repeat(ctx, followEvery, "watching the decisions", func() error { return witness.Look(ctx) })
		})
	} else {
		if parts.Topic, err = control.Dial(ctx, c.Kafka, c.ControlTopic, s); err != nil {
			return err
		}
		if c.Impressions == parts.Topic.Topic() {
			parts.Topic.Close()
			return fmt.Errorf("--impressions-topic %q is the control topic", c.Impressions)
		}
		parts.Follower = control.NewFollower(parts.Topic, s, log)
		run(func() error {
			defer parts.Topic.Close()
			return parts.Follower.Run(ctx)
		})
		options := stream.Options{Group: s.Name(), Mapping: c.Mapping, Start: c.StartAt, SessionTimeout: c.SessionTimeout, HealthWindow: c.HealthWindow, AllowCompaction: c.AllowCompaction}
		options.Registry, options.Impressions, options.Decisions = c.Registry, c.Impressions, parts.Follower.Ready
		parts.Kafka, parts.Consumer = k, stream.NewConsumer(k, s, options, log)
		run(func() error { return chores.tend(ctx) })
		run(func() error { return chores.refresh(ctx) })
		run(func() error { return chores.sweepLedgers(ctx, parts.Consumer.ReadTo) })
		run(func() error {
			if err := parts.Follower.Wait(ctx); err != nil {
				return err
			}
			recorder := control.Operator{Namespace: s, Topic: parts.Topic, Actor: "consumer"}
			return chores.repeat(ctx, tendEvery, "recording the topic and mapping", func() error { return recorder.RecordSource(ctx) })
		})
		run(func() error {
			defer k.Close()
			if err := parts.Follower.Wait(ctx); err != nil {
				return err
			}
			return parts.Consumer.Run(ctx)
		})
	}
	server.Attach(parts)
	return nil
}

func (c Config) prepare(ctx context.Context, s *namespace.Namespace) error {
	if err := s.Prepare(ctx); err != nil {
		return err
	}
	return s.Amend(ctx, c.applySettings)
}

// applySettings puts the flags that the namespace remembers into the next edition.
func (c Config) applySettings(d *edition.Draft) error {
	if c.LedgerWindow != nil {
		d.LedgerWindow = *c.LedgerWindow
	}
	return c.Lists.Apply(d)
}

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
	k, s, err := c.connect(alive, log, server)
	if err == nil {
		defer s.Close() // by then every write has been answered
		err = c.start(alive, running, log, server, k, s)
	}
	running.Go(func() error { return err })
	err = running.Wait()
	if ctx.Err() != nil && (err == nil || errors.Is(err, context.Canceled)) {
		log.Info("stopped")
		return nil
	}
	return err
}

func (c Config) checkDurations() error {
	switch {
	case c.SessionTimeout < time.Second:
		return fmt.Errorf("--session-timeout is %v, and must be 1s or more", c.SessionTimeout)
	case c.HealthWindow != 0 && c.HealthWindow < 2*time.Second:
		return fmt.Errorf("--health-window is %v, and must be 2s or more", c.HealthWindow)
	case c.LedgerWindow != nil && *c.LedgerWindow < time.Second:
		return fmt.Errorf("--ledger-window is %v, and must be 1s or more", *c.LedgerWindow)
	}
	return nil
}

func (c Config) settings() settings { return settings{c.Lists, c.LedgerWindow} }

// connect checks the settings, and waits until Redis has taken those that it remembers.
func (c Config) connect(ctx context.Context, log *slog.Logger, server *web.Server) (*stream.Kafka, *namespace.Namespace, error) {
	if err := c.checkDurations(); err != nil {
		return nil, nil, err
	}
	k, err := stream.Dial(c.Kafka)
	if err = errors.Join(err, c.Mapping.Validate(), stream.CheckTopic("--impressions-topic", c.Impressions), c.Lists.Validate()); err != nil {
		return nil, nil, err
	}
	s, err := namespace.Await(ctx, c.Redis, log, func(s *namespace.Namespace) error {
		if err := s.Prepare(ctx); err != nil {
			return err
		}
		return s.Amend(ctx, c.settings().apply)
	}, server.Waiting)
	return k, s, err
}

// start sets every job going, and then has the server answer calls.
func (c Config) start(ctx context.Context, jobs *errgroup.Group, log *slog.Logger, server *web.Server, k *stream.Kafka, s *namespace.Namespace) error {
	log.Info("started", "listen", server.Addr(), "redis", s.Address(), "namespace", s.Name(), "model", s.Serving().Label())
	chores, parts := &chores{namespace: s, log: log, settings: c.settings()}, web.Parts{Namespace: s, Play: c.Play}
	jobs.Go(func() error { return chores.follow(ctx) })
	jobs.Go(func() error {
		return chores.repeat(ctx, tendEvery, "counting impressions", func() error { return s.ShareExposure(ctx) })
	})
	if !c.FixedTrends {
		jobs.Go(func() error { return chores.shareTrends(ctx) })
	}
	if c.Consume {
		topic, follower, err := c.startFollower(ctx, jobs, log, s)
		if err != nil {
			return err
		}
		parts.Topic, parts.Follower, parts.Kafka = topic, follower, k
		parts.Consumer = c.startConsumer(ctx, jobs, chores, k, follower)
		startRecorder(ctx, jobs, chores, topic, follower)
	} else {
		startWitness(ctx, jobs, chores)
	}
	server.Attach(parts)
	return nil
}

func startWitness(ctx context.Context, jobs *errgroup.Group, chores *chores) {
	witness := control.NewWitness(chores.namespace)
	_ = witness.Look(ctx) // so that the first call finds it done; the chore reports a failure
	jobs.Go(func() error {
		return chores.repeat(ctx, followEvery, "watching the decisions", func() error { return witness.Look(ctx) })
	})
}

func (c Config) startFollower(ctx context.Context, jobs *errgroup.Group, log *slog.Logger, s *namespace.Namespace) (*stream.ControlTopic, *control.Follower, error) {
	topic, err := control.Dial(ctx, c.Kafka, c.ControlTopic, s)
	if err != nil {
		return nil, nil, err
	}
	if c.Impressions == topic.Topic() {
		topic.Close()
		return nil, nil, fmt.Errorf("--impressions-topic %q is the control topic", c.Impressions)
	}
	follower := control.NewFollower(topic, s, log)
	jobs.Go(func() error {
		defer topic.Close()
		return follower.Run(ctx)
	})
	return topic, follower, nil
}

// startConsumer counts once Redis has every decision, and does the chores that consumers share.
func (c Config) startConsumer(ctx context.Context, jobs *errgroup.Group, chores *chores, k *stream.Kafka, follower *control.Follower) *stream.Consumer {
	consumer := stream.NewConsumer(k, chores.namespace, stream.Options{
		Group: chores.namespace.Name(), Mapping: c.Mapping, Start: c.StartAt, SessionTimeout: c.SessionTimeout, HealthWindow: c.HealthWindow,
		AllowCompaction: c.AllowCompaction, Registry: c.Registry, Impressions: c.Impressions, Decisions: follower.Ready,
	}, chores.log)
	jobs.Go(func() error { return chores.tend(ctx) })
	jobs.Go(func() error { return chores.refresh(ctx) })
	jobs.Go(func() error { return chores.sweepLedgers(ctx, consumer.ReadTo) })
	jobs.Go(func() error {
		defer k.Close()
		if err := follower.Wait(ctx); err != nil {
			return err
		}
		return consumer.Run(ctx)
	})
	return consumer
}

func startRecorder(ctx context.Context, jobs *errgroup.Group, chores *chores, topic *stream.ControlTopic, follower *control.Follower) {
	recorder := control.Operator{Namespace: chores.namespace, Topic: topic, Actor: "consumer"}
	jobs.Go(func() error {
		if err := follower.Wait(ctx); err != nil {
			return err
		}
		return chores.repeat(ctx, tendEvery, "recording the topic and mapping", func() error { return recorder.RecordSource(ctx) })
	})
}

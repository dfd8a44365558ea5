package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"

	"foldin/internal/clock"
	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/store"
)

// Options are a Consumer's settings.
type Options struct {
	Group          string
	Mapping        events.Mapping
	Start          Start
	SessionTimeout time.Duration // how long a dead member holds up its partitions
	HealthWindow   time.Duration // how long a partition may stand still, and how long a reject counts against health
}

// Consumer is one member of the consumer group. The group only shares out the
// partitions: positions live in Redis, where the commit fences them.
type Consumer struct {
	kafka   *Kafka
	store   *namespace.Namespace
	options Options
	log     *slog.Logger

	health  health
	metrics *metrics

	faultLog, stuckLog, rejectLog logLimiter
}

// NewConsumer returns a Consumer that has not started.
func NewConsumer(k *Kafka, s *namespace.Namespace, o Options, log *slog.Logger) *Consumer {
	return &Consumer{kafka: k, store: s, options: o, log: log, metrics: newMetrics()}
}

// IsFatal reports whether err is a fault in the settings or the brokers that waiting cannot mend.
func IsFatal(err error) bool {
	return errors.Is(err, kerr.SaslAuthenticationFailed) || errors.Is(err, kerr.UnsupportedSaslMechanism) || errors.Is(err, errNoTopicIDs)
}

// Run counts events until ctx ends. It waits out every fault that may pass.
func (c *Consumer) Run(ctx context.Context) error {
	// Joining first would create a mistyped topic, or get no partitions.
	for _, err := c.kafka.describe(ctx); err != nil; _, err = c.kafka.describe(ctx) {
		if IsFatal(err) {
			return err
		}
		if c.fault(ctx, "waiting for Kafka", err); clock.Sleep(ctx, 250*time.Millisecond) != nil {
			return nil
		}
	}
	balancer := &balancer{topic: c.kafka.topic}
	balancer.partitions.Store(-1)
	group, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: c.options.Group, Brokers: c.kafka.brokers, Dialer: c.kafka.dialer, Topics: []string{c.kafka.topic},
		GroupBalancers: []kafka.GroupBalancer{balancer},
		SessionTimeout: c.options.SessionTimeout, HeartbeatInterval: min(time.Second, c.options.SessionTimeout/5),
		RebalanceTimeout: max(c.options.SessionTimeout, 10*time.Second), JoinGroupBackoff: 250 * time.Millisecond,
	})
	if err != nil {
		return err
	}
	defer leave(group)
	for {
		generation, err := group.Next(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, kafka.InvalidSessionTimeout):
			return fmt.Errorf("--session-timeout %v is outside the brokers' group.min.session.timeout.ms and group.max.session.timeout.ms", c.options.SessionTimeout)
		case errors.Is(err, kafka.RebalanceInProgress):
		case err != nil:
			c.fault(ctx, "waiting to join the consumer group", fmt.Errorf("group %q in Kafka at %s: %w", c.options.Group, c.kafka.Address(), err))
		default:
			if err := c.serve(ctx, generation, int(balancer.partitions.Swap(-1))); err != nil {
				return err
			}
		}
	}
}

// serve runs sessions for as long as a generation lasts.
func (c *Consumer) serve(ctx context.Context, generation *kafka.Generation, assigned int) error {
	assignments := generation.Assignments[c.kafka.topic]
	numbers := make([]int, len(assignments))
	for i, a := range assignments {
		numbers[i] = a.ID
	}
	c.log.Info("joined the consumer group", "group", c.options.Group, "topic", c.kafka.topic, "partitions", numbers)
	result := make(chan error, 1)
	generation.Start(func(member context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(member, cancel)()
		go c.publishOffsets(ctx, generation)
		go c.followEnds(ctx)
		result <- c.sessions(ctx, assignments, assigned)
	})
	defer c.health.failing(errors.New("the consumer group is rebalancing"))
	return <-result
}

func (c *Consumer) sessions(ctx context.Context, assignments []kafka.PartitionAssignment, assigned int) error {
	for delay := time.Duration(0); clock.Sleep(ctx, delay) == nil; {
		started, s := time.Now(), &session{Consumer: c, assigned: assigned}
		err := s.run(ctx, assignments)
		if _, fatal := errors.AsType[store.SetupError](err); fatal {
			return err
		}
		if errors.Is(err, errRepartitioned) {
			c.log.Info("rebalancing", "reason", err)
			return nil
		}
		if ctx.Err() == nil {
			c.metrics.restarts.Inc()
		}
		c.fault(ctx, "reading again from the stored positions", err)
		if delay = min(2*delay+20*time.Millisecond, time.Second); s.advanced || time.Since(started) > time.Second {
			delay = 0
		}
	}
	return nil
}

func (c *Consumer) fault(ctx context.Context, doing string, err error) {
	if ctx.Err() == nil {
		c.health.failing(err)
		c.faultLog.report(c.log.Warn, doing, err)
	}
}

// publishOffsets commits offsets to Kafka, for the lag dashboards that read them, and the verdict with them.
func (c *Consumer) publishOffsets(ctx context.Context, generation *kafka.Generation) {
	var published map[int]int64
	var noted string
	for clock.Sleep(ctx, time.Second) == nil {
		offsets, note := c.health.offsetsOf(generation.Assignments[c.kafka.topic]), c.note()
		if len(offsets) > 0 && (note != noted || !maps.Equal(offsets, published)) && c.kafka.commitOffsets(ctx, generation, offsets, note) == nil {
			published, noted = offsets, note
		}
	}
}

// followEnds asks where the logs end when no fetch has said so lately. Fetching
// stops while a commit waits for Redis, and the lag would otherwise stand still.
func (c *Consumer) followEnds(ctx context.Context) {
	stale := func(p partitionState) bool { return time.Since(p.endSeen) > 2*fetchWait }
	for clock.Sleep(ctx, time.Second) == nil {
		in := c.health.lastInbox()
		if !slices.ContainsFunc(in.snapshot(), stale) {
			continue
		}
		t, err := c.kafka.describe(ctx)
		if err != nil {
			continue // the session reports a Kafka that cannot be reached
		}
		c.kafka.measure(ctx, t)
		in.update(func(_ int, p *partitionState) {
			if stale(*p) && p.TopicID == t.textID() && int(p.Number) < len(t.logs) && t.logs[p.Number].err == nil {
				p.end, p.high = t.logs[p.Number].end, t.logs[p.Number].high
			}
		})
	}
}

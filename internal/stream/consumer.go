package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"

	"foldin/internal/clock"
	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/serde"
	"foldin/internal/store"
)

// Options are a Consumer's settings.
type Options struct {
	Group          string
	Mapping        events.Mapping  // if it has flags, they must be the namespace's
	Registry       *serde.Registry // nil for none
	Impressions    string          // their topic; "" for the namespace's, if it has one
	Start          Start
	SessionTimeout time.Duration // how long a dead member holds up its partitions
	HealthWindow   time.Duration // how long a partition may stand still, and how long a reject counts against health

	AllowCompaction bool

	// Decisions says why decisions may not be taking effect, which is part of the
	// consumer's verdict. It may be nil.
	Decisions func() error
}

// Consumer is one member of the consumer group. The group only shares out the
// partitions: positions live in Redis, where the commit fences them.
type Consumer struct {
	brokers *Kafka
	store   *namespace.Namespace
	options Options
	log     *slog.Logger

	health  health
	metrics *metrics
	readTo  atomic.Int64

	faultLog, stuckLog, rejectLog logLimiter
}

// NewConsumer returns a Consumer that has not started.
func NewConsumer(k *Kafka, s *namespace.Namespace, o Options, log *slog.Logger) *Consumer {
	return &Consumer{brokers: k, store: s, options: o, log: log, metrics: newMetrics()}
}

// IsFatal reports whether err is a fault in the settings or the brokers that waiting cannot mend.
func IsFatal(err error) bool {
	return errors.Is(err, kerr.SaslAuthenticationFailed) || errors.Is(err, kerr.UnsupportedSaslMechanism) || errors.Is(err, errNoTopicIDs)
}

// ReadTo returns the Unix milliseconds up to which every partition of rounds is known
// to have been counted, or 0.
func (c *Consumer) ReadTo() int64 { return c.readTo.Load() }

// Run counts events until ctx ends. It waits out every fault that may pass.
func (c *Consumer) Run(ctx context.Context) error {
	for last := nobody(); ctx.Err() == nil; {
		m, err := c.enrol(ctx, last)
		if err == nil {
			last = m
			if err = m.run(ctx); !errors.Is(err, errIntakeChanged) {
				return err
			}
			c.log.Info("leaving the consumer group", "reason", err)
			continue
		}
		if _, fatal := errors.AsType[store.SetupError](err); fatal || IsFatal(err) {
			return err
		}
		c.fault(ctx, "waiting to read the topic", err)
		_ = clock.Sleep(ctx, 250*time.Millisecond) // the loop ends with ctx
	}
	return nil
}

// run stays in the group until ctx ends or the intake changes.
func (m *member) run(ctx context.Context) error {
	balancer := &balancer{topics: m.source.Names(), identity: m.identity}
	group, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: m.options.Group, Brokers: m.kafka.brokers, Dialer: m.kafka.dialer, Topics: m.source.Names(),
		GroupBalancers: []kafka.GroupBalancer{balancer},
		SessionTimeout: m.options.SessionTimeout, HeartbeatInterval: min(time.Second, m.options.SessionTimeout/5),
		RebalanceTimeout: max(m.options.SessionTimeout, 10*time.Second), JoinGroupBackoff: 250 * time.Millisecond,
	})
	if err != nil {
		return err
	}
	defer leave(group)
	for admitted := time.Now(); ; {
		generation, err := group.Next(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, kafka.InvalidSessionTimeout):
			return fmt.Errorf("--session-timeout %v is outside the brokers' group.min.session.timeout.ms and group.max.session.timeout.ms", m.options.SessionTimeout)
		case errors.Is(err, kafka.RebalanceInProgress):
		case errors.Is(err, kafka.InconsistentGroupProtocol):
			if err := m.shutOut(ctx, admitted); err != nil {
				return err
			}
			continue
		case err != nil:
			m.fault(ctx, "waiting to join the consumer group", fmt.Errorf("group %q in Kafka at %s: %w", m.options.Group, m.kafka.Address(), err))
		default:
			if err := m.serve(ctx, generation, balancer.shared()); err != nil {
				return err
			}
		}
		admitted = time.Now()
	}
}

// shutOut handles a group whose members have another identity. They may be dead, as
// when Redis and the consumers were lost together, so it refuses only once they
// have outlived their session.
func (m *member) shutOut(ctx context.Context, since time.Time) error {
	if err := m.confirm(ctx); errors.Is(err, errIntakeChanged) {
		return err
	}
	err := fmt.Errorf("the consumer group %q in Kafka at %s is in use by consumers of another Redis than %s, by those of an earlier release, or by another program, "+
		"and each would count only a part: stop those first, or give a separate installation its own --namespace", m.options.Group, m.kafka.Address(), m.store.Address())
	if time.Since(since) > 2*m.options.SessionTimeout+5*time.Second {
		return err
	}
	m.fault(ctx, "waiting to join the consumer group", err)
	return nil
}

// assignments are a member's partitions, by topic.
type assignments = map[string][]kafka.PartitionAssignment

// serve runs sessions for as long as a generation lasts.
func (m *member) serve(ctx context.Context, generation *kafka.Generation, assigned map[string]int) error {
	numbers := []any{} // or names, if there are several topics
	for _, name := range m.source.Names() {
		for _, a := range generation.Assignments[name] {
			if numbers = append(numbers, a.ID); len(m.source.Topics) > 1 {
				numbers[len(numbers)-1] = m.kafka.partitionName(name, int32(a.ID))
			}
		}
	}
	m.log.Info("joined the consumer group", "group", m.options.Group, "topic", m.kafka.topic, "mapping", m.source.Mapping.String(), "partitions", numbers)
	result := make(chan error, 1)
	generation.Start(func(lasting context.Context) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(lasting, func() { cancel(errRebalancing) })()
		go m.publishOffsets(ctx, generation)
		go m.followEnds(ctx)
		result <- m.sessions(ctx, generation.Assignments, assigned)
	})
	defer m.health.failing(errRebalancing)
	return <-result
}

func (m *member) sessions(ctx context.Context, assignments assignments, assigned map[string]int) error {
	for delay := time.Duration(0); clock.Sleep(ctx, delay) == nil; {
		started, s := time.Now(), &session{member: m, assigned: assigned}
		err := s.run(ctx, assignments)
		if _, fatal := errors.AsType[store.SetupError](err); fatal || errors.Is(err, errIntakeChanged) {
			return err
		}
		if errors.Is(err, errRepartitioned) {
			m.log.Info("rebalancing", "reason", err)
			return nil
		}
		if ctx.Err() == nil {
			m.metrics.restarts.Inc()
		}
		m.fault(ctx, "reading again from the stored positions", err)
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
func (m *member) publishOffsets(ctx context.Context, generation *kafka.Generation) {
	var published map[string]map[int]int64
	var noted string
	for clock.Sleep(ctx, time.Second) == nil {
		offsets, note := m.health.offsetsOf(generation.Assignments), m.note()
		if len(offsets) > 0 && (note != noted || !reflect.DeepEqual(offsets, published)) && m.kafka.commitOffsets(ctx, generation, offsets, note) == nil {
			published, noted = offsets, note
		}
	}
}

// followEnds asks where the logs end when no fetch has said so lately. Fetching
// stops while a commit waits for Redis, and the lag would otherwise stand still.
func (m *member) followEnds(ctx context.Context) {
	stale := func(p partitionState) bool { return time.Since(p.endSeen) > 2*fetchWait }
	for clock.Sleep(ctx, time.Second) == nil {
		in := m.health.lastInbox()
		if !slices.ContainsFunc(in.snapshot(), stale) {
			continue
		}
		for _, k := range m.kafka.Each() {
			t, err := k.describe(ctx)
			if err != nil {
				continue // the session reports a Kafka that cannot be reached
			}
			k.measure(ctx, t)
			in.update(func(_ int, p *partitionState) {
				if stale(*p) && p.TopicID == t.textID() && int(p.Number) < len(t.logs) && t.logs[p.Number].err == nil {
					p.end, p.high = t.logs[p.Number].end, t.logs[p.Number].high
				}
			})
		}
	}
}

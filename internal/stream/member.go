package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"foldin/internal/namespace"
	"foldin/internal/store"
)

// A member is a Consumer for as long as the namespace's source stays the same.
type member struct {
	*Consumer
	kafka    *Kafka // of the source's topic
	source   *namespace.Source
	identity string // of the namespace; "" for a command that counts outside the group
	levels   bool   // it counts for a move, while the namespace is held
}

var errIntakeChanged = errors.New("the namespace's topic, mapping or place has changed")

// enrol returns the member that reads what the namespace remembers, or has a
// namespace that remembers nothing adopt the consumer's flags. The last member's
// source and identity go back into a Redis that has lost them.
func (c *Consumer) enrol(ctx context.Context, last *member) (*member, error) {
	if _, err := c.store.EditionNumber(ctx); err != nil { // it fails while a move is filling the namespace
		return nil, err
	}
	in, err := c.store.TakeSource(ctx, last.source)
	if err != nil {
		return nil, err
	}
	if in.Move != nil {
		return nil, in.Move.Refusal()
	}
	m := &member{Consumer: c, source: in.Source}
	if m.kafka, err = c.brokers.Of(ctx, c.store); err != nil {
		return nil, err
	}
	if m.source != nil {
		if err := c.checkFlags(m.source); err != nil {
			return nil, err
		}
	}
	// Joining first would create a mistyped topic, or get no partitions. Nor must one be remembered.
	t, err := m.kafka.describe(ctx)
	if err != nil {
		return nil, err
	}
	if err := m.checkCompaction(ctx); err != nil {
		return nil, err
	}
	if m.source == nil {
		if err := m.adopt(ctx, t); err != nil {
			return nil, err
		}
		return c.enrol(ctx, last) // another consumer's flags may have come first
	}
	m.identity, err = c.store.Identity(ctx, last.identity)
	return m, err
}

// grace is how long a session that has ended may go on committing. A consumer's
// partitions are waited for. A command must bring every bucket up to date.
func (m *member) grace() time.Duration {
	if m.identity == "" {
		return 5 * time.Minute
	}
	return 3 * time.Second
}

// nobody is the last member of a consumer that has had none.
func nobody() *member { return &member{identity: rand.Text()} }

// checkFlags refuses flags that contradict what the namespace remembers.
func (c *Consumer) checkFlags(remembered *namespace.Source) error {
	given := namespace.Source{Topics: remembered.Topics, Mapping: remembered.Mapping}
	if c.brokers.named {
		given.Topics = []namespace.Topic{{Name: c.brokers.topic}}
	}
	if !c.options.Mapping.IsZero() {
		given.Mapping = c.options.Mapping
	}
	if given.Topic().Name == remembered.Topic().Name && given.Mapping.Same(remembered.Mapping) {
		return nil
	}
	return errOtherFlags(remembered, &given)
}

func errOtherFlags(remembered, given *namespace.Source) error {
	return store.SetupError{Err: fmt.Errorf("the namespace reads with `%s`, and this consumer was given `%s`, which would lose or double play: "+
		"leave those flags out, or change them on purpose with `foldin source set %[2]s` (from now on) or `foldin rebuild %[2]s` (counts the topic again)", remembered, given)}
}

// adopt stores the consumer's flags as the source of a namespace that has none.
func (m *member) adopt(ctx context.Context, t *topic) error {
	source := &namespace.Source{Revision: 1, Topics: []namespace.Topic{{Name: m.kafka.topic}}, Mapping: m.options.Mapping}
	bindings, err := m.store.Bindings(ctx)
	if err != nil {
		return err
	}
	_, bound := bindings[m.kafka.topic]
	if !bound && len(bindings) > 0 {
		return store.SetupError{Err: fmt.Errorf("the namespace has counted topic %s, and this consumer would read %s, which could double play: give it the --topic that the last one had, "+
			"or change it on purpose with `foldin source set %s`", strings.Join(slices.Sorted(maps.Keys(bindings)), " and "), m.kafka.topic, source)}
	}
	m.source = source
	binding, err := m.bind(ctx, t)
	if err != nil {
		return err
	}
	if m.options.Start.Given() && !bound { // a consumer with no flags must begin there too, if Redis loses everything
		source.Topics[0].ID = binding.ID
		for _, p := range partitionsOf(binding, m.kafka.topic, t) {
			source.Topics[0].From = append(source.Topics[0].From, p.Floor)
		}
	}
	_, err = m.store.TakeSource(ctx, source)
	return err
}

// confirm fails once the namespace no longer wants what the member reads.
func (m *member) confirm(ctx context.Context) error {
	in, err := m.store.TakeSource(ctx, m.source)
	if err != nil {
		return err
	}
	identity := m.identity
	if identity != "" {
		if identity, err = m.store.Identity(ctx, m.identity); err != nil {
			return err
		}
	}
	if identity != m.identity || (in.Move != nil) != m.levels || in.Source.Revision != m.source.Revision || in.Source.String() != m.source.String() {
		return errIntakeChanged
	}
	return nil
}

// Of returns k for the topic that a namespace reads. That is k's own until the
// namespace remembers one. The two share their connections.
func (k *Kafka) Of(ctx context.Context, n *namespace.Namespace) (*Kafka, error) {
	in, err := n.Intake(ctx)
	if err != nil {
		return nil, err
	}
	if in.Source != nil {
		return k.on(in.Source.Topic().Name), nil
	}
	bindings, err := n.Bindings(ctx) // all that the first release remembers
	if len(bindings) == 1 && !k.named {
		return k.on(slices.Collect(maps.Keys(bindings))[0]), nil
	}
	return k, err
}

func (k *Kafka) on(topic string) *Kafka {
	other := *k
	other.topic = topic
	return &other
}

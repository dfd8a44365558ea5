package stream

import (
	"cmp"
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
	kafka    *Kafka // of the source's topics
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
	m := &member{Consumer: c}
	if m.kafka, err = c.brokers.Of(ctx, c.store); err != nil {
		return nil, err
	}
	if m.source, err = c.withFlags(in.Source, m.kafka); err != nil {
		return nil, err
	}
	m.kafka = m.kafka.on(m.source.Names()...)
	// Joining first would create a mistyped topic, or get no partitions. Nor must one be remembered.
	topics := map[string]*topic{}
	for _, k := range m.kafka.Each() {
		if topics[k.topic], err = k.describe(ctx); err != nil {
			return nil, err
		}
		if err := m.checkCompaction(ctx, k); err != nil {
			return nil, err
		}
	}
	switch {
	case in.Source == nil:
		err = m.adopt(ctx, topics)
	case m.source.Revision != in.Source.Revision:
		_, err = c.store.TakeSource(ctx, m.source)
	default:
		m.identity, err = c.store.Identity(ctx, last.identity)
		return m, err
	}
	if err != nil {
		return nil, err
	}
	return c.enrol(ctx, last) // another consumer's flags may have come first
}

var errRebalancing = errors.New("the consumer group is rebalancing")

// grace is how long a session that has ended for that cause may go on committing. A consumer's
// partitions are waited for. A command must bring every bucket up to date.
//
// In a rebalance a member sends no heartbeat until it joins again. If it outstayed its session, it
// would come back as a new member and set off the next, and two could take turns at that for ever.
func (m *member) grace(cause error) time.Duration {
	const usual = 3 * time.Second
	switch {
	case m.identity == "":
		return 5 * time.Minute
	case errors.Is(cause, errRebalancing):
		return min(usual, m.options.SessionTimeout/2)
	}
	return usual
}

// nobody is the last member of a consumer that has had none.
func nobody() *member { return &member{identity: rand.Text()} }

// withFlags returns what the namespace remembers, or with a higher revision what it is to remember
// of the consumer's flags. One that remembers nothing takes them all, and k's topics. Any other takes
// only a registry and a first topic of impressions, which cannot lose or double play.
func (c *Consumer) withFlags(remembered *namespace.Source, k *Kafka) (*namespace.Source, error) {
	o, old := &c.options, cmp.Or(remembered, new(namespace.Source))
	rounds := old.Rounds()
	if c.brokers.named {
		rounds = splitTopics(c.brokers.topic)
	} else if remembered == nil {
		rounds = splitTopics(k.topic)
	}
	given, err := old.With(rounds, cmp.Or(o.Impressions, old.Impressions()))
	if err != nil {
		return nil, store.SetupError{Err: err}
	}
	if given.Registry = old.Registry || o.Registry != nil; !o.Mapping.IsZero() {
		given.Mapping = o.Mapping
	}
	if remembered != nil {
		otherImpressions := old.Impressions() != "" && old.Impressions() != given.Impressions()
		if !slices.Equal(given.Rounds(), old.Rounds()) || !given.Mapping.Same(old.Mapping) || otherImpressions {
			return nil, errOtherFlags(old, given)
		}
		if given.Registry == old.Registry && given.Impressions() == old.Impressions() {
			return old, nil
		}
		given.Mapping = old.Mapping
	}
	given.Revision++
	return given, nil
}

func errOtherFlags(remembered, given *namespace.Source) error {
	return store.SetupError{Err: fmt.Errorf("the namespace reads with `%s`, and this consumer was given `%s`, which would lose or double play: "+
		"leave those flags out, or change them on purpose with `foldin source set %[2]s` (from now on) or `foldin rebuild %[2]s` (counts the topic again)", remembered, given)}
}

// adopt stores the member's source in a namespace that has none.
func (m *member) adopt(ctx context.Context, topics map[string]*topic) error {
	counted, err := m.store.Counted(ctx) // first, as a consumer that starts beside us binds all before it counts any
	if err != nil {
		return err
	}
	bindings, err := m.store.Bindings(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(bindings, func(_ string, b store.Binding) bool { return b.Impressions })
	bound, rounds := slices.Sorted(maps.Keys(bindings)), m.source.Rounds()
	if len(bound) > 0 && !subset(rounds, bound) && (len(counted) > 0 || !subset(bound, rounds)) {
		return store.SetupError{Err: fmt.Errorf("the namespace has counted topic %s, and this consumer would read %s, which could double play: give it the --topic that the last one had, "+
			"or change it on purpose with `foldin source set %s`", strings.Join(bound, " and "), strings.Join(rounds, " and "), m.source)}
	}
	if err := m.options.Start.Check(rounds); err != nil {
		return store.SetupError{Err: err}
	}
	for i, remembered := range m.source.Topics {
		binding, err := m.bind(ctx, m.kafka.on(remembered.Name), topics[remembered.Name])
		if err != nil {
			return err
		}
		// A consumer with no flags must begin there too, if Redis loses everything.
		if m.options.Start.Given() && !slices.Contains(bound, remembered.Name) {
			remembered.ID = binding.ID
			for _, p := range partitionsOf(binding, remembered.Name, topics[remembered.Name]) {
				remembered.From = append(remembered.From, p.Floor)
			}
			m.source.Topics[i] = remembered
		}
	}
	_, err = m.store.TakeSource(ctx, m.source)
	return err
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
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

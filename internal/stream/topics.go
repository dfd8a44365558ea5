package stream

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"foldin/internal/namespace"
)

// A Kafka may name several topics, with commas. What concerns one topic, such as
// describe, is asked of those that Each returns.

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// SplitTopics returns the names in the value of a flag such as --topic.
func SplitTopics(flag, list string) ([]string, error) {
	names := splitTopics(list)
	for i, name := range names {
		if name == "" {
			return nil, fmt.Errorf("%s %q has an empty name", flag, list)
		} else if err := CheckTopic(flag, name); err != nil {
			return nil, err
		} else if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("%s names %q twice", flag, name)
		}
	}
	return names, nil
}

// CheckTopic checks the value of a flag that names one topic, or none.
func CheckTopic(flag, name string) error {
	if name != "" && !topicName.MatchString(name) {
		return fmt.Errorf("%s %q must be letters, digits and . _ -", flag, name)
	}
	return nil
}

func splitTopics(list string) (names []string) {
	if list == "" {
		return nil
	}
	for name := range strings.SplitSeq(list, ",") {
		names = append(names, strings.TrimSpace(name))
	}
	return names
}

// Each returns a Kafka for each of k's topics. They share k's connections.
func (k *Kafka) Each() (each []*Kafka) {
	for _, name := range splitTopics(k.topic) {
		each = append(each, k.on(name))
	}
	return each
}

// Of returns k for all the topics that a namespace reads, that of impressions too. They
// are k's own until the namespace remembers some. The two share their connections.
func (k *Kafka) Of(ctx context.Context, n *namespace.Namespace) (*Kafka, error) {
	in, err := n.Intake(ctx)
	if err != nil {
		return nil, err
	}
	if in.Source != nil {
		return k.on(in.Source.Names()...), nil
	}
	bindings, err := n.Bindings(ctx) // all that the first release remembers
	if len(bindings) == 1 && !k.named {
		return k.on(slices.Collect(maps.Keys(bindings))...), nil
	}
	return k, err
}

func (k *Kafka) on(topics ...string) *Kafka {
	other := *k
	other.topic = strings.Join(topics, ",")
	return &other
}

// partitionName is how people name a partition of one of k's topics: 3, or bets/3 if there are several.
func (k *Kafka) partitionName(topic string, number int32) string {
	if strings.Contains(k.topic, ",") {
		return fmt.Sprint(topic, "/", number)
	}
	return fmt.Sprint(number)
}

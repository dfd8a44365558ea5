package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"foldin/internal/namespace"
	"foldin/internal/store"
)

// Locate returns a topic with the offsets at which start has its reading begin.
func (k *Kafka) Locate(ctx context.Context, name string, start Start) (namespace.Topic, error) {
	located, _, err := k.on(name).locate(ctx, start)
	return located, err
}

// locate also returns the topic's logs as they are, whatever start says.
func (k *Kafka) locate(ctx context.Context, start Start) (namespace.Topic, *topic, error) {
	located := namespace.Topic{Name: k.topic}
	t, err := k.describe(ctx)
	if err != nil {
		return located, nil, err
	}
	k.measure(ctx, t)
	wanted := &topic{id: t.id, logs: slices.Clone(t.logs)}
	if err := k.seek(ctx, wanted, start); err != nil {
		return located, nil, err
	}
	located.ID = t.textID()
	for p, l := range wanted.logs {
		located.From = append(located.From, max(l.start, t.logs[p].start))
	}
	return located, t, nil
}

// PlanRebuild sets the part of each of next's topics that a rebuild would count, and says what
// the namespace has counted that it would not count again. Unless start is given,
// the rebuild begins where the namespace did: what lies before that is the imports'.
func (k *Kafka) PlanRebuild(ctx context.Context, n *namespace.Namespace, old, next *namespace.Source, start Start) (losses []string, err error) {
	if err := start.Check(next.Rounds()); err != nil {
		return nil, err
	}
	planned := map[string]bool{}
	for i, t := range next.Topics {
		var lost []string
		if t.Impressions {
			_, err = k.on(t.Name).describe(ctx)
		} else {
			next.Topics[i], lost, err = k.on(next.Names()...).planTopic(ctx, n, t.Name, start)
		}
		if err != nil {
			return nil, err
		}
		losses, planned[next.Topics[i].ID] = append(losses, lost...), true
	}
	counted, err := n.Counted(ctx)
	if slices.ContainsFunc(counted, func(p store.Partition) bool { return !p.Impressions && p.Rebuild == old.Rebuild && !planned[p.TopicID] }) {
		losses = append(losses, fmt.Sprintf("rounds were counted from another topic than %q, or from an earlier one of that name", strings.Join(next.Rounds(), ",")))
	}
	return losses, err
}

// planTopic is PlanRebuild for one of k's topics.
func (k *Kafka) planTopic(ctx context.Context, n *namespace.Namespace, name string, start Start) (plan namespace.Topic, losses []string, err error) {
	partitionName := k.partitionName
	k = k.on(name)
	plan, t, err := k.locate(ctx, start)
	if err != nil {
		return plan, nil, err
	}
	binding, err := n.Binding(ctx, name)
	if err != nil {
		return plan, nil, err
	}
	partitions := partitionsOf(binding, name, t)
	next, err := n.Next(ctx, partitions)
	if err != nil {
		return plan, nil, err
	}
	for i, p := range partitions {
		if plan.Until = append(plan.Until, t.logs[i].end); binding.ID != plan.ID || binding.Impressions {
			continue
		}
		if !start.Given() {
			plan.From[i] = max(plan.From[i], p.Floor)
		}
		if loss := lossIn(p, partitionName(name, p.Number), next[i], plan.From[i], t); loss != "" {
			losses = append(losses, fmt.Sprintf("partition %s %s", partitionName(name, p.Number), loss))
		}
	}
	compacted, err := k.compacted(ctx)
	if compacted {
		losses = append(losses, "topic "+name+" has cleanup.policy=compact, so Kafka may have removed any record whose key came again")
	}
	if err != nil && !errors.Is(err, errSettingsHidden) {
		return plan, nil, err
	}
	return plan, losses, nil
}

// lossIn says what was counted in a partition, up to next, and lies before from or is gone.
func lossIn(p store.Partition, name string, next, from int64, t *topic) string {
	gap := findGap(p, name, next, t)
	switch lost := min(from, next) - p.Floor; {
	case lost > 0:
		return fmt.Sprintf("would not be read at offsets %d to %d (%d records), which were counted", p.Floor, p.Floor+lost-1, lost)
	case gap != nil:
		return "is stopped: " + gap.Message
	case p.Skipped || p.Restarts > 0:
		return fmt.Sprintf("was resumed at offset %d, and what it held before that is gone", p.Floor)
	}
	return ""
}

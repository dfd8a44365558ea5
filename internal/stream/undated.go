package stream

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/namespace"
	"foldin/internal/serde"
	"foldin/internal/store"
)

// A file with no timestamps cannot show which of a topic's rounds it holds. All that is
// known is that it holds none from after it was written. So whichever comes second, the
// import or the first reading of the topic, refuses if the topic has older records.

// checkUndated refuses to begin at a measured topic's start if an imported file may hold
// some of its rounds, and nothing would show it.
func (m *member) checkUndated(ctx context.Context, k *Kafka, t *topic) error {
	if m.options.Start.Given() || m.source.Rebuild > 0 {
		return nil
	}
	file, err := m.store.UndatedImport(ctx)
	if err != nil || file.File == "" {
		return err
	}
	older, err := k.unreadBefore(ctx, t, file.Until, func(p int) int64 { return t.logs[p].start })
	if err != nil || older == 0 {
		return err
	}
	if file.ByID {
		if hasIDs, err := m.roundsHaveIDs(ctx, k); err != nil || hasIDs {
			return err
		}
	}
	return store.SetupError{Err: fmt.Errorf("the imported %s has rows with no timestamp, and topic %q has %d records from before it was written, which would count twice if it holds them too: "+
		"say where the file ends, with --start-at and a time (%s at the latest), or with --start-at oldest if it ends where the topic begins",
		file.File, k.topic, older, time.UnixMilli(file.Until).UTC().Format(time.RFC3339))}
}

func (m *member) roundsHaveIDs(ctx context.Context, k *Kafka) (bool, error) {
	records, err := k.Sample(ctx, 100)
	if err != nil {
		return false, err
	}
	decoder, err := serde.NewDecoder(m.source.Mapping, m.options.Registry)
	return err == nil && !slices.ContainsFunc(records, func(r *kgo.Record) bool {
		round, err := decoder.Decode(ctx, r)
		return err == nil && round.ID == "" && !round.OnlyMarket()
	}), err
}

// unreadBefore counts the offsets of a measured topic from each partition's position up
// to its first record of the given Unix milliseconds.
func (k *Kafka) unreadBefore(ctx context.Context, t *topic, millis int64, position func(partition int) int64) (count int64, err error) {
	then := &topic{id: t.id, logs: slices.Clone(t.logs)}
	if err := k.seek(ctx, then, Start{time: millis}); err != nil {
		return 0, err
	}
	for p, l := range then.logs {
		count += max(l.start-position(p), 0)
	}
	return count, nil
}

// UnreadBefore counts the records from before the given Unix milliseconds that a namespace
// has yet to read, in the topics of rounds that it has begun.
func (k *Kafka) UnreadBefore(ctx context.Context, n *namespace.Namespace, millis int64) (count int64, err error) {
	bindings, err := n.Bindings(ctx)
	if err != nil {
		return 0, err
	}
	if k, err = k.Of(ctx, n); err != nil {
		return 0, err
	}
	for _, one := range k.Each() {
		if b := bindings[one.topic]; b.ID == "" || b.Impressions {
			continue
		}
		statuses, t, err := k.positions(ctx, n, one.topic)
		if err != nil {
			return 0, err
		}
		unread, err := one.unreadBefore(ctx, t, millis, func(p int) int64 { return statuses[p].Position })
		if count += unread; err != nil {
			return 0, err
		}
	}
	return count, nil
}

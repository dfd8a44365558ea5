package stream

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"foldin/internal/clock"
	"foldin/internal/store"
)

var (
	errRepartitioned = errors.New("the topic's number of partitions has changed")
	errRebound       = errors.New("the topic's bounds in Redis have changed")
)

// watch keeps a fetcher going for each leader, and stops partitions that cannot
// be read without a gap. It returns when the session must start again.
func (s *session) watch(ctx context.Context, start func(func()), deliver func(weight int)) error {
	fetchers := map[int32]bool{}
	for {
		if err := s.confirm(ctx); err != nil {
			return err
		}
		for _, k := range s.kafka.Each() {
			if err := s.checkTopic(ctx, k); err != nil {
				return err
			}
		}
		s.reportStuck()
		for _, p := range s.inbox.snapshot() {
			if p.leader != noLeader && !fetchers[p.leader] {
				decoder, err := s.kafka.newBatchDecoder(s.source, s.options.Registry)
				if err != nil {
					return err
				}
				f := &fetcher{
					kafka: s.kafka, leader: p.leader, broker: s.kafka.reader.Broker(int(p.leader)),
					decoder: decoder, inbox: s.inbox, deliver: deliver, log: s.log, limit: maxFetchBytes,
				}
				fetchers[p.leader] = true
				start(func() { f.run(ctx) })
			}
		}
		if err := clock.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.inbox.fetchFailed:
		case <-time.After(time.Second):
		}
	}
}

// checkTopic looks at one topic, and tells each of its partitions its leader or its gap.
func (s *session) checkTopic(ctx context.Context, k *Kafka) error {
	binding, err := s.store.Binding(ctx, k.topic)
	if err != nil {
		return err
	}
	before := s.inbox.snapshot()
	anyOwn := func(is func(partitionState) bool) bool {
		return slices.ContainsFunc(before, func(p partitionState) bool { return p.Topic == k.topic && is(p) })
	}
	if anyOwn(func(p partitionState) bool {
		return !reflect.DeepEqual(p.Partition, binding.Partition(p.Topic, p.Number))
	}) {
		return errRebound
	}
	t, err := k.describe(ctx)
	if err != nil {
		s.inbox.update(func(_ int, p *partitionState) {
			if p.Topic == k.topic && (p.leader == noLeader || p.problem != nil) {
				p.fail(err)
			}
		})
		return nil //nolint:nilerr // the partitions carry it, and the others can still be fetched
	}
	if s.assigned != nil && len(t.logs) != s.assigned[k.topic] {
		return errRepartitioned
	}
	// Offsets are needed only to explain a failed fetch.
	measured := anyOwn(func(p partitionState) bool { return p.problem != nil || p.gap != nil })
	if measured {
		k.measure(ctx, t)
	}
	var cut []partitionState
	s.inbox.update(func(i int, p *partitionState) {
		if p.Topic == k.topic && p.place(t, before[i].fetched.Offset, measured && before[i].problem != nil) {
			cut = append(cut, *p)
		}
	})
	return s.noteCuts(ctx, k.topic, cut)
}

// place sets the leader or the gap of a partition of t, and reports whether its log has
// newly been found cut. failed says that t was measured after a fetch from next had failed.
func (p *partitionState) place(t *topic, next int64, failed bool) (cut bool) {
	if t.textID() == p.TopicID {
		p.topicID = t.id
	}
	if failed && p.problem != nil || p.gap != nil || p.Cut != nil || t.textID() != p.TopicID {
		if gap := findGap(p.Partition, p.name, next, t); gap != nil {
			p.gap, cut = gap, gap.truncated && p.Cut == nil
		}
	}
	if p.leader = noLeader; int(p.Number) < len(t.logs) && p.gap == nil {
		p.leader = max(t.logs[p.Number].leader, noLeader)
	}
	if p.leader == noLeader && p.gap == nil {
		p.fail(errNoLeader)
	}
	return cut
}

// noteCuts stores that logs were cut, which would not show once they have grown again.
func (s *session) noteCuts(ctx context.Context, name string, cut []partitionState) error {
	if len(cut) == 0 {
		return nil
	}
	_, err := s.store.Bind(ctx, name, func(b *store.Binding) {
		for _, p := range cut {
			if bounds := b.Partitions[p.Number]; b.ID == p.TopicID && bounds.Restarts == p.Restarts {
				bounds.Cut = &p.gap.resumeAt
				b.Partitions[p.Number] = bounds
			}
		}
	})
	return err
}

func (s *session) reportStuck() {
	err := s.inbox.stuck(s.healthWindow())
	if err != nil {
		s.stuckLog.report(s.log.Error, "stuck", err)
	} else if s.stuckLog.clear() {
		s.log.Info("all partitions are being read again")
	}
}

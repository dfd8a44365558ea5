package stream

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"foldin/internal/clock"
	"foldin/internal/events"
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
		if err := s.survey(ctx); err != nil {
			return err
		}
		for _, l := range s.inbox.snapshot() {
			if l.leader != anyBroker && !fetchers[l.leader] {
				decoder, err := events.NewDecoder(s.options.Mapping)
				if err != nil {
					return err
				}
				f := &fetcher{
					line: line{kafka: s.kafka, broker: l.leader}, unpacker: unpacker{topic: s.kafka.topic, decoder: decoder},
					topic: s.topicID, inbox: s.inbox, deliver: deliver, log: s.log,
				}
				fetchers[l.leader] = true
				start(func() { f.run(ctx) })
			}
		}
		if err := clock.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.inbox.suspect:
		case <-time.After(time.Second):
		}
	}
}

// survey looks at the topic, and tells each lane its leader or its gap.
func (s *session) survey(ctx context.Context) error {
	binding, err := s.store.Binding(ctx, s.kafka.topic)
	if err != nil {
		return err
	}
	lanes := s.inbox.snapshot()
	if slices.ContainsFunc(lanes, func(l lane) bool { return !reflect.DeepEqual(l.Partition, binding.Partition(l.Topic, l.Number)) }) {
		return errRebound
	}
	t, err := s.kafka.describe(ctx)
	if err != nil {
		s.inbox.direct(func(_ int, l *lane) {
			if l.leader == anyBroker || l.problem != nil {
				l.fail(err)
			}
		})
		s.reportStuck()
		return nil //nolint:nilerr // the lanes carry it, and the others can still be fetched
	}
	if s.assigned >= 0 && len(t.logs) != s.assigned {
		return errRepartitioned
	}
	if t.name() == binding.ID {
		s.topicID = t.id
	}
	// Offsets are needed only to explain a failed fetch.
	measured := slices.ContainsFunc(lanes, func(l lane) bool { return l.problem != nil || l.gap != nil })
	if measured {
		s.kafka.measure(ctx, t)
	}
	var cut []lane
	s.inbox.direct(func(i int, l *lane) {
		failed := measured && lanes[i].problem != nil && l.problem != nil
		if failed || l.gap != nil || l.Cut != nil || t.name() != l.TopicID {
			if gap := findGap(l.Partition, lanes[i].fetched.Offset, t); gap != nil {
				if l.gap = gap; gap.truncated && l.Cut == nil {
					cut = append(cut, *l)
				}
			}
		}
		if l.leader = anyBroker; int(l.Number) < len(t.logs) && l.gap == nil {
			l.leader = max(t.logs[l.Number].leader, anyBroker)
		}
		if l.leader == anyBroker && l.gap == nil {
			l.fail(errNoLeader)
		}
	})
	s.reportStuck()
	return s.noteCuts(ctx, cut)
}

// noteCuts stores that logs were cut, which would not show once they have grown again.
func (s *session) noteCuts(ctx context.Context, lanes []lane) error {
	if len(lanes) == 0 {
		return nil
	}
	_, err := s.store.Bind(ctx, s.kafka.topic, func(b *store.Binding) {
		for _, l := range lanes {
			if bounds := b.Partitions[l.Number]; b.ID == l.TopicID && bounds.Restarts == l.Restarts {
				bounds.Cut = &l.gap.resumeAt
				b.Partitions[l.Number] = bounds
			}
		}
	})
	return err
}

// direct lets steer change each lane.
func (in *inbox) direct(steer func(int, *lane)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for i := range in.lanes {
		steer(i, &in.lanes[i])
	}
}

func (s *session) reportStuck() {
	err := s.inbox.stuck()
	if err != nil {
		s.stuckLog.report(s.log.Error, "stuck", err)
	} else if s.stuckLog.clear() {
		s.log.Info("all partitions are being read again")
	}
}

package stream

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/segmentio/kafka-go"

	"foldin/internal/clock"
	"foldin/internal/namespace"
	"foldin/internal/progress"
	"foldin/internal/serde"
	"foldin/internal/store"
)

// A Counter counts a namespace's topics for a command. It joins no group, and is
// safe beside consumers, as the commit lets each record in once whoever brings it.
type Counter struct {
	Kafka     *Kafka
	Namespace *namespace.Namespace
	Registry  *serde.Registry // nil for none
	Log       *slog.Logger
	Progress  progress.Func
}

const countingStep = "counting the topic"

// Check refuses to begin work that would stop at the first record of the source's.
func (c Counter) Check(source *namespace.Source) error {
	if source != nil && source.Registry && c.Registry == nil {
		return errNoRegistry
	}
	return nil
}

// Level is a namespace.Leveller.
func (c Counter) Level(ctx context.Context, source *namespace.Source, until namespace.TopicOffsets) error {
	return c.count(ctx, source, until, true)
}

// Recount returns once the source's rebuild has been counted up to where the topics
// ended when it began. It leaves that to the consumers for as long as they advance.
func (c Counter) Recount(ctx context.Context, source *namespace.Source) error {
	for before := int64(-1); ; {
		err := c.recountOnce(ctx, source)
		if !errors.Is(err, store.ErrMoved) {
			return err
		}
		// A consumer that wins every commit is no fault while the count advances.
		left, failure := c.Left(ctx, source)
		if failure != nil || left == before {
			return errors.Join(err, failure)
		}
		before = left
	}
}

// recountOnce waits until the consumers stand still, and then counts beside them.
func (c Counter) recountOnce(ctx context.Context, source *namespace.Source) error {
	const patience = 3 * time.Second
	until, total := namespace.TopicOffsets{}, int64(0)
	for _, t := range source.Topics {
		if len(t.Until) > 0 {
			until[t.Name], total = t.Until, total+sum(t.Until)-sum(t.From)
		}
	}
	for least, advanced := int64(-1), time.Now(); time.Since(advanced) < patience; {
		left, err := c.Left(ctx, source)
		if left == 0 || err != nil {
			return err
		}
		if members, err := c.Kafka.Members(ctx, c.Namespace.Name()); members == 0 || err != nil {
			break
		}
		if left != least {
			least, advanced = left, time.Now()
		}
		if c.Progress.Report(countingStep, int(total-left), int(total)); clock.Sleep(ctx, 200*time.Millisecond) != nil {
			return ctx.Err()
		}
	}
	return c.count(ctx, source, until, false)
}

// Left returns how many offsets the source's rebuild has still to count.
func (c Counter) Left(ctx context.Context, source *namespace.Source) (left int64, err error) {
	for _, t := range source.Topics {
		more, err := c.leftIn(ctx, t, source.Rebuild)
		if err != nil {
			return 0, err
		}
		left += more
	}
	return left, nil
}

func (c Counter) leftIn(ctx context.Context, wanted namespace.Topic, rebuild int64) (left int64, err error) {
	binding, err := c.Namespace.Binding(ctx, wanted.Name)
	if err != nil || len(wanted.Until) == 0 {
		return 0, err
	}
	if binding.ID == "" || binding.Rebuild != rebuild {
		return max(1, sum(wanted.Until)-sum(wanted.From)), nil
	}
	if binding.ID != wanted.ID {
		return 0, nil // the topic has been recreated since, and resumed
	}
	partitions := partitionsOf(binding, wanted.Name, &topic{logs: make([]partitionLog, len(wanted.Until))})
	next, err := c.Namespace.Next(ctx, partitions)
	if err != nil {
		return 0, err
	}
	noted, err := c.Namespace.Progress(ctx, partitions)
	for p, offset := range next {
		if partitions[p].Restarts == 0 { // otherwise its offsets have begun anew
			left += max(0, wanted.Until[p]-max(offset, noted[p].Offset))
		}
	}
	return left, err
}

func sum(offsets []int64) (total int64) {
	for _, offset := range offsets {
		total += offset
	}
	return total
}

// count reads every partition up to at least its offset in until.
func (c Counter) count(ctx context.Context, source *namespace.Source, until namespace.TopicOffsets, levels bool) error {
	consumer := NewConsumer(c.Kafka, c.Namespace, Options{Group: c.Namespace.Name(), Registry: c.Registry}, c.Log)
	m := &member{Consumer: consumer, kafka: c.Kafka.on(source.Names()...), source: source, levels: levels}
	all, total := assignments{}, int64(0)
	for name, offsets := range until {
		for p, offset := range offsets {
			all[name], total = append(all[name], kafka.PartitionAssignment{ID: p}), total+offset
		}
	}
	counting, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- m.sessions(counting, all, nil) }()
	for started, tick := time.Now(), time.Tick(50*time.Millisecond); ; {
		select {
		case err := <-ended:
			return errors.Join(err, ctx.Err())
		case <-tick:
		}
		in, left := consumer.health.lastInbox(), int64(0)
		for _, p := range in.snapshot() {
			left += max(0, until[p.Topic][p.Number]-p.counted.Offset)
		}
		err := in.stuck(consumer.healthWindow())
		if err == nil && time.Since(started) > 2*faultGrace && (in != nil || consumer.health.failed()) {
			err = consumer.advancing()
		}
		if in != nil && left == 0 {
			stop()
			return <-ended
		} else if err != nil {
			stop()
			return errors.Join(err, <-ended)
		}
		c.Progress.Report(countingStep, int(total-left), int(total))
	}
}

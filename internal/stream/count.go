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
)

// A Counter counts a namespace's topic for a command. It joins no group, and is
// safe beside consumers, as the commit lets each record in once whoever brings it.
type Counter struct {
	Kafka     *Kafka
	Namespace *namespace.Namespace
	Log       *slog.Logger
	Progress  progress.Func
}

const countingStep = "counting the topic"

// Level is a namespace.Leveller.
func (c Counter) Level(ctx context.Context, source *namespace.Source, until []int64) error {
	return c.count(ctx, source, until, true)
}

// Recount returns once the source's rebuild has been counted up to where the topic
// ended when it began. It leaves that to the consumers for as long as they advance.
func (c Counter) Recount(ctx context.Context, source *namespace.Source) error {
	const patience = 3 * time.Second
	k, wanted := c.Kafka.on(source.Topic().Name), source.Topic()
	for least, advanced := int64(-1), time.Now(); time.Since(advanced) < patience; {
		left, err := c.Left(ctx, source)
		if left == 0 || err != nil {
			return err
		}
		if members, err := k.Members(ctx, c.Namespace.Name()); members == 0 || err != nil {
			break
		}
		if left != least {
			least, advanced = left, time.Now()
		}
		total := sum(wanted.Until) - sum(wanted.From)
		if c.Progress.Report(countingStep, int(total-left), int(total)); clock.Sleep(ctx, 200*time.Millisecond) != nil {
			return ctx.Err()
		}
	}
	return c.count(ctx, source, wanted.Until, false)
}

// Left returns how many offsets the source's rebuild has still to count.
func (c Counter) Left(ctx context.Context, source *namespace.Source) (left int64, err error) {
	wanted := source.Topic()
	binding, err := c.Namespace.Binding(ctx, wanted.Name)
	if err != nil || len(wanted.Until) == 0 {
		return 0, err
	}
	if binding.ID == "" || binding.Rebuild != source.Rebuild {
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
func (c Counter) count(ctx context.Context, source *namespace.Source, until []int64, levels bool) error {
	consumer := NewConsumer(c.Kafka, c.Namespace, Options{Group: c.Namespace.Name()}, c.Log)
	m := &member{Consumer: consumer, kafka: c.Kafka.on(source.Topic().Name), source: source, levels: levels}
	all := make([]kafka.PartitionAssignment, len(until))
	for p := range all {
		all[p].ID = p
	}
	counting, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- m.sessions(counting, all, -1) }()
	for started, tick := time.Now(), time.Tick(50*time.Millisecond); ; {
		select {
		case err := <-ended:
			return errors.Join(err, ctx.Err())
		case <-tick:
		}
		in, left := consumer.health.lastInbox(), int64(0)
		for _, p := range in.snapshot() {
			left += max(0, until[p.Number]-p.counted.Offset)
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
		c.Progress.Report(countingStep, int(sum(until)-left), int(sum(until)))
	}
}

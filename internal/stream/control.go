package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ControlTopic is the topic of a namespace's decisions: one partition, kept for ever.
type ControlTopic struct {
	*Kafka
	tail *Kafka // for reads that wait, which would hold up the others
}

// DefaultControlTopic names the control topic of a namespace.
func DefaultControlTopic(namespace string) string {
	return strings.ReplaceAll(namespace, ":", "_3A") + ".control" // a topic's name can have no colon
}

// DialControl returns the named control topic on c's brokers. It connects only when it is first used.
func DialControl(c Config, name string) (*ControlTopic, error) {
	c.Topic = name
	k, err := Dial(c)
	if err != nil {
		return nil, err
	}
	tail, err := Dial(c)
	if err != nil {
		k.Close()
		return nil, err
	}
	return &ControlTopic{k, tail}, nil
}

// Control is DialControl for k's brokers.
func (k *Kafka) Control(name string) (*ControlTopic, error) { return DialControl(k.config, name) }

// Close releases the connections.
func (c *ControlTopic) Close() {
	c.Kafka.Close()
	c.tail.Close()
}

// ControlLog is the control topic at one moment.
type ControlLog struct {
	ID         string // differs once the topic is recreated
	Start, End int64

	id     [16]byte
	leader int32
}

// Look returns where the topic begins and ends. The error wraps ErrNoTopic if it is missing.
func (c *ControlTopic) Look(ctx context.Context) (ControlLog, error) {
	t, err := c.describe(ctx)
	if err != nil {
		return ControlLog{}, err
	}
	if len(t.logs) > 1 {
		return ControlLog{}, c.fail("reading", fmt.Errorf("it has %d partitions, and must have one, so that decisions have one order", len(t.logs)))
	}
	c.measure(ctx, t)
	l := t.logs[0]
	return ControlLog{t.textID(), l.start, l.end, t.id, l.leader}, c.fail("reading", l.err)
}

// Open is Look, but creates a missing topic.
func (c *ControlTopic) Open(ctx context.Context) (ControlLog, error) {
	log, err := c.Look(ctx)
	if !errors.Is(err, ErrNoTopic) {
		return log, err
	}
	if err := c.create(ctx); err != nil {
		return log, err
	}
	// The brokers take a moment to learn of it.
	for deadline := time.Now().Add(requestTimeout); ; time.Sleep(10 * time.Millisecond) {
		if log, err = c.Look(ctx); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return log, err
		}
	}
}

// keptForEver is the settings without which Kafka deletes decisions.
var keptForEver = [][2]string{{"cleanup.policy", "delete"}, {"retention.ms", "-1"}, {"retention.bytes", "-1"}}

func (c *ControlTopic) create(ctx context.Context) error {
	wanted := kmsg.CreateTopicsRequestTopic{Topic: c.topic, NumPartitions: 1, ReplicationFactor: c.replicas(ctx)}
	// The broker's clock dates a register's records, as a producer may stamp them with any time.
	for _, setting := range append(slices.Clip(keptForEver), [2]string{"message.timestamp.type", "LogAppendTime"}) {
		wanted.Configs = append(wanted.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: setting[0], Value: &setting[1]})
	}
	request := &kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{wanted}, TimeoutMillis: int32(requestTimeout.Milliseconds())}
	response, err := ask(ctx, c.Kafka, c.reader, request.RequestWith)
	if err != nil {
		return err
	}
	for _, t := range response.Topics {
		if err := kafkaError(t.ErrorCode); !errors.Is(err, kafka.TopicAlreadyExists) {
			return c.fail("creating", err)
		}
	}
	return nil
}

// replicas is three, or as many as there are brokers. Kafka's own default is one.
func (c *ControlTopic) replicas(ctx context.Context) int16 {
	response, err := ask(ctx, c.Kafka, c.reader, (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith)
	if err != nil || len(response.Brokers) == 0 {
		return -1 // the brokers choose
	}
	return int16(min(len(response.Brokers), 3))
}

// Deletions names the topic's settings that let Kafka delete decisions. It finds none
// if it may not read the settings.
func (c *ControlTopic) Deletions(ctx context.Context) string {
	settings, _ := c.readSettings(ctx) // there are none after an error
	var wrong []string
	for _, want := range keptForEver {
		if has, known := settings[want[0]]; known && has != want[1] {
			wrong = append(wrong, fmt.Sprintf("%s is %s and must be %s", want[0], has, want[1]))
		}
	}
	return strings.Join(wrong, ", ")
}

// Append returns once the brokers have all of records, in order. A retry may write some twice.
func (c *ControlTopic) Append(ctx context.Context, records [][]byte) error {
	writer := &kafka.Writer{
		Addr: kafka.TCP(c.brokers...), Topic: c.topic, Transport: c.transport, RequiredAcks: kafka.RequireAll, Compression: kafka.Snappy,
		BatchSize: 5000, BatchBytes: 900 << 10, BatchTimeout: time.Millisecond, MaxAttempts: 3, WriteTimeout: requestTimeout,
	}
	defer func() { go writer.Close() }() // after a failure, that waits for the remaining attempts
	for some := range slices.Chunk(records, 20_000) {
		messages := make([]kafka.Message, len(some))
		for i, record := range some {
			messages[i].Value = record
		}
		err := writer.WriteMessages(ctx, messages...)
		if each, several := errors.AsType[kafka.WriteErrors](err); several {
			err = cmp.Or(each...)
		}
		if err != nil {
			return c.fail("writing to", err)
		}
	}
	return nil
}

// ControlRecord is a committed record of the control topic.
type ControlRecord struct {
	Offset int64
	Stamp  int64 // Unix milliseconds
	Value  []byte
}

// Read calls visit with the records from an offset up to the log's End, some at a time.
// With them comes the offset to read on from.
func (c *ControlTopic) Read(ctx context.Context, log ControlLog, from int64, visit func(records []ControlRecord, next int64) error) error {
	for from = max(from, log.Start); from < log.End; {
		records, next, err := c.fetch(ctx, c.Kafka, log, from, 10*time.Millisecond)
		if err != nil {
			return err
		}
		from = min(next, log.End)
		if err := visit(slices.DeleteFunc(records, func(r ControlRecord) bool { return r.Offset >= log.End }), from); err != nil {
			return err
		}
	}
	return nil
}

// Await returns the next records from an offset on. It waits for one, but not for long.
func (c *ControlTopic) Await(ctx context.Context, log ControlLog, from int64) (records []ControlRecord, next int64, err error) {
	return c.fetch(ctx, c.tail, log, from, fetchWait)
}

func (c *ControlTopic) fetch(ctx context.Context, k *Kafka, log ControlLog, from int64, wait time.Duration) (records []ControlRecord, next int64, err error) {
	fetched, next, err := k.readerOf(log.id, 0, log.leader).read(ctx, from, wait)
	if fetched == nil {
		return nil, from, err
	}
	if fetched.Err != nil && next == from {
		return nil, from, c.fail("reading", fetched.Err)
	}
	records = make([]ControlRecord, len(fetched.Records))
	for i, r := range fetched.Records {
		records[i] = ControlRecord{r.Offset, r.Timestamp.UnixMilli(), r.Value}
	}
	return records, next, nil
}

func (c *ControlTopic) fail(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the control topic %q in Kafka at %s: %w", doing, c.topic, c.Address(), err)
}

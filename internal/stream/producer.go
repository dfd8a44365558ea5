package stream

import (
	"context"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"

	"foldin/internal/events"
)

// Producer writes events, keyed by player as Java clients key them.
type Producer struct {
	kafka  *Kafka
	writer *kafka.Writer
}

// Producer returns a Producer, once it has seen that the topic exists. Of several, it writes to the first.
func (k *Kafka) Producer(ctx context.Context) (*Producer, error) {
	k = k.Each()[0]
	if _, err := k.describe(ctx); err != nil {
		return nil, err
	}
	return &Producer{k, &kafka.Writer{
		Addr: kafka.TCP(k.brokers...), Topic: k.topic, Transport: k.transport,
		Balancer: kafka.Murmur2Balancer{}, RequiredAcks: kafka.RequireAll,
		BatchSize: 2000, BatchBytes: 900 << 10, BatchTimeout: time.Millisecond,
	}}, nil
}

// Send returns once the brokers have all of rounds. It is safe for concurrent
// use. A retry may write an event twice, so give each a round id.
func (p *Producer) Send(ctx context.Context, rounds ...events.Round) error {
	messages, text := make([]kafka.Message, len(rounds)), make([]byte, 0, 160*len(rounds))
	for i := range rounds {
		start := len(text)
		text = rounds[i].AppendJSON(text)
		messages[i] = kafka.Message{Key: []byte(rounds[i].Player), Value: text[start:]}
	}
	if err := p.writer.WriteMessages(ctx, messages...); err != nil {
		return fmt.Errorf("writing to topic %q in Kafka at %s: %w", p.kafka.topic, p.kafka.Address(), err)
	}
	return nil
}

// Close waits for writes that are under way.
func (p *Producer) Close() error { return p.writer.Close() }

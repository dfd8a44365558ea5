// Package stream reads round events from Kafka into the store, and writes
// simulated ones.
//
// It has two clients. kafka-go runs the consumer group and the writes. franz-go's
// kgo fetches, and asks about topics and offsets, because kafka-go's readers
// deliver aborted transactions, skip deleted records and know no topic ids.
package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"

	"foldin/internal/secret"
)

// Config names a topic and says how to reach it.
type Config struct {
	Brokers []string
	Topic   string         // one, or several with commas; "" for the namespace's, or else DefaultTopic
	TLS     *secret.TLS    // nil for none
	SASL    sasl.Mechanism // from package signin; nil for none
}

// DefaultTopic is read by a namespace that has never been given another.
const DefaultTopic = "rounds"

const (
	clientID         = "foldin"
	requestTimeout   = 5 * time.Second
	maxResponseBytes = 256 << 20
)

// Kafka is a pool of connections to the brokers of one topic.
type Kafka struct {
	config    Config
	brokers   []string
	topic     string
	named     bool // the Config gave the topic
	reader    *kgo.Client
	transport *kafka.Transport // for the writes, and for questions about the group
	dialer    *kafka.Dialer    // for the group's members
}

// Dial checks c. It connects only when it is first used.
func Dial(c Config) (*Kafka, error) {
	connector := &connector{c.TLS, c.SASL}
	reader, err := newReader(c.Brokers, connector)
	if err != nil {
		return nil, fmt.Errorf("the Kafka brokers %q: %w", strings.Join(c.Brokers, ","), err)
	}
	topic := cmp.Or(c.Topic, DefaultTopic)
	return &Kafka{
		config: c, brokers: c.Brokers, topic: topic, named: c.Topic != "", reader: reader,
		transport: &kafka.Transport{
			ClientID: clientID, Dial: connector.dialLoggedIn, DialTimeout: dialTimeout,
			MetadataTTL: 3 * time.Second, MetadataTopics: splitTopics(topic),
		},
		dialer: &kafka.Dialer{ClientID: clientID, DialFunc: connector.dialLoggedIn, Timeout: dialTimeout},
	}, nil
}

// newReader returns a client that negotiates versions, logs in again when its
// login expires, and waits when a quota tells it to. It keeps one connection to
// each broker for fetches, so a fetch that must not wait behind another needs
// a client of its own.
func newReader(brokers []string, c *connector) (*kgo.Client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(brokers...), kgo.ClientID(clientID), kgo.Dialer(c.dialPatient), kgo.DisableClientMetrics(),
		kgo.RequestTimeoutOverhead(requestTimeout),
		// Each broker gets a try, and no more: the callers report a failure, and ask again.
		kgo.RequestRetries(len(brokers) + 1), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
		kgo.BrokerMaxReadBytes(maxResponseBytes), kgo.MaxDecompressBatchBytes(maxBatchBytes),
	}
	if c.mechanism != nil {
		options = append(options, kgo.SASL(c.mechanism))
	}
	return kgo.NewClient(options...)
}

// Close releases the connections.
func (k *Kafka) Close() {
	k.reader.Close()
	k.transport.CloseIdleConnections()
}

// Address names the brokers.
func (k *Kafka) Address() string { return strings.Join(k.brokers, ",") }

// Topic names the topic, or several with commas.
func (k *Kafka) Topic() string { return k.topic }

// ask sends a request that should be answered at once, to one broker or to any.
func ask[Response any](ctx context.Context, k *Kafka, to kmsg.Requestor, send func(context.Context, kmsg.Requestor) (Response, error)) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := send(ctx, to)
	return response, k.unreachable(err)
}

// unreachable explains a request that got no response. It is nil if err is.
func (k *Kafka) unreachable(err error) error {
	switch {
	case err == nil:
		return nil
	case secret.CertificateRefused(err):
		return fmt.Errorf("reaching Kafka at %s: the broker wants a client certificate that it trusts, so check --kafka-cert: %w", k.Address(), err)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("reaching Kafka at %s: the broker hung up, so it is stopping, or wants TLS or SASL: %w", k.Address(), err)
	}
	return fmt.Errorf("reaching Kafka at %s: %w", k.Address(), err)
}

// kafkaError is nil for code 0.
func kafkaError(code int16) error {
	if code == 0 {
		return nil
	}
	return kafka.Error(code)
}

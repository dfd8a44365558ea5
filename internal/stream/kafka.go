// Package stream reads round events from Kafka into the store, and writes
// simulated ones.
package stream

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Config names a topic and says how to reach it.
type Config struct {
	Brokers              []string
	Topic                string
	TLS                  *tls.Config // nil for none
	SASL, User, Password string      // SASL is "", "plain", "scram-sha-256" or "scram-sha-512"
}

const (
	clientID       = "foldin"
	requestTimeout = 5 * time.Second
)

// Kafka is a pool of connections to the brokers of one topic.
type Kafka struct {
	brokers   []string
	topic     string
	transport *kafka.Transport
	dialer    *kafka.Dialer // for the consumer group
}

// Dial checks c. It connects only when it is first used.
func Dial(c Config) (*Kafka, error) {
	var mechanism sasl.Mechanism
	var err error
	switch c.SASL {
	case "":
	case "plain":
		mechanism = plain.Mechanism{Username: c.User, Password: c.Password}
	case "scram-sha-256":
		mechanism, err = scram.Mechanism(scram.SHA256, c.User, c.Password)
	case "scram-sha-512":
		mechanism, err = scram.Mechanism(scram.SHA512, c.User, c.Password)
	default:
		return nil, fmt.Errorf("the SASL mechanism %q is not plain, scram-sha-256 or scram-sha-512", c.SASL)
	}
	if err != nil { // its message would quote the password
		return nil, errors.New("the Kafka user or password has a character that SCRAM does not allow")
	}
	return &Kafka{
		brokers: c.Brokers, topic: c.Topic,
		transport: &kafka.Transport{
			ClientID: clientID, TLS: c.TLS, SASL: mechanism,
			DialTimeout: 3 * time.Second, MetadataTTL: 3 * time.Second, MetadataTopics: []string{c.Topic},
		},
		dialer: &kafka.Dialer{ClientID: clientID, TLS: c.TLS, SASLMechanism: mechanism, Timeout: 3 * time.Second},
	}, nil
}

// Close releases the connections.
func (k *Kafka) Close() { k.transport.CloseIdleConnections() }

// Address names the brokers.
func (k *Kafka) Address() string { return strings.Join(k.brokers, ",") }

// Topic names the topic.
func (k *Kafka) Topic() string { return k.topic }

// anyBroker sends a request to one of the configured addresses.
const anyBroker = -1

// ask sends a request over kafka-go's connections, in kmsg's encoding. The
// messages that kafka-go has itself carry no topic ids, which are what tells a
// recreated topic from the old one, and hide where a batch ends. The response
// refers to buffer, if one is given.
func (k *Kafka) ask(ctx context.Context, broker int32, request kmsg.Request, buffer *[]byte) (kmsg.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	x := &exchange{broker: broker, request: request}
	if buffer != nil {
		x.buffer, *buffer = *buffer, nil // after a timeout, the connection may still write to it
	}
	if _, err := k.transport.RoundTrip(ctx, kafka.TCP(k.brokers...), x); err != nil {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("%w (the broker is stopping, wants TLS or SASL, or is older than Kafka 3.1)", err)
		}
		return nil, fmt.Errorf("reaching Kafka at %s: %w", k.Address(), err)
	}
	if buffer != nil {
		*buffer = x.buffer
	}
	return x.response, nil
}

// An exchange is a protocol.RawExchanger, and its own reply.
type exchange struct {
	broker   int32
	request  kmsg.Request
	response kmsg.Response
	buffer   []byte
}

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))

const maxResponse = 256 << 20

func (x *exchange) ApiKey() protocol.ApiKey { return protocol.ApiKey(x.request.Key()) } //nolint:revive // kafka-go's name

func (x *exchange) Required(map[protocol.ApiKey]int16) bool { return true }

func (x *exchange) Broker(protocol.Cluster) (protocol.Broker, error) {
	return protocol.Broker{ID: x.broker}, nil
}

func (x *exchange) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	if _, err := conn.Write(formatter.AppendRequest(x.buffer[:0], x.request, 0)); err != nil {
		return nil, err
	}
	var prefix [4]byte
	if _, err := io.ReadFull(conn, prefix[:]); err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint32(prefix[:]))
	if size > maxResponse {
		return nil, fmt.Errorf("a response of %d bytes is past the limit of %d", size, maxResponse)
	}
	x.buffer = slices.Grow(x.buffer[:0], size)[:size]
	if _, err := io.ReadFull(conn, x.buffer); err != nil {
		return nil, err
	}
	body := kbin.Reader{Src: x.buffer}
	body.Int32() // the correlation id: a connection has one request at a time
	if x.response = x.request.ResponseKind(); x.response.IsFlexible() {
		kmsg.SkipTags(&body)
	}
	return x, x.response.ReadFrom(body.Src)
}

// kafkaError is nil for code 0.
func kafkaError(code int16) error {
	if code == 0 {
		return nil
	}
	return kafka.Error(code)
}

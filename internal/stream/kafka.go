// Package stream reads round events from Kafka into the store, and writes
// simulated ones.
package stream

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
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

// kafkaError is nil for code 0.
func kafkaError(code int16) error {
	if code == 0 {
		return nil
	}
	return kafka.Error(code)
}

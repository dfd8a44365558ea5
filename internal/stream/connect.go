package stream

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go"
	kafkasasl "github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/sasl"

	"foldin/internal/secret"
)

const dialTimeout = 3 * time.Second

// A connector opens the connections of both clients, so that TLS and the login
// are set in one place.
type connector struct {
	tls       *secret.TLS    // nil for none
	mechanism sasl.Mechanism // nil for none
}

// dial connects, and puts TLS on top of what wrap makes of the socket.
func (c *connector) dial(ctx context.Context, network, address string, wrap func(net.Conn) net.Conn) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if c.tls == nil {
		return wrap(socket), nil
	}
	config, err := c.tls.Config()
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	config = config.Clone()
	config.ServerName, _, _ = net.SplitHostPort(address) // it has just been dialled, so it splits
	secure := tls.Client(wrap(socket), config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = socket.Close()
		return nil, fmt.Errorf("TLS with %s: %w", address, err)
	}
	return secure, nil
}

// dialPatient connects for kgo, which logs in by itself.
func (c *connector) dialPatient(ctx context.Context, network, address string) (net.Conn, error) {
	return c.dial(ctx, network, address, func(socket net.Conn) net.Conn { return &patientConn{Conn: socket} })
}

// dialLoggedIn connects for kafka-go, which could log in but never does so again.
func (c *connector) dialLoggedIn(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.logIn(ctx, network, address)
	if err != nil || c.mechanism == nil {
		return conn, err
	}
	return &reloginConn{conn: conn, logIn: func() (net.Conn, error) { return c.logIn(context.WithoutCancel(ctx), network, address) }}, nil
}

func (c *connector) logIn(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := c.dial(ctx, network, address, func(socket net.Conn) net.Conn { return socket })
	if err != nil || c.mechanism == nil {
		return conn, err
	}
	// kafka-go's login has no deadline of its own, and would wait for a frozen broker for ever.
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	dialer := kafka.Dialer{
		ClientID: clientID, SASLMechanism: kafkaGoMechanism{c.mechanism},
		DialFunc: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}
	if _, err = dialer.DialContext(ctx, network, address); !stop() {
		err = fmt.Errorf("logging in to %s with SASL: %w", address, ctx.Err())
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// kafkaGoMechanism lets kafka-go log in with any mechanism of franz-go's.
type kafkaGoMechanism struct{ sasl.Mechanism }

func (m kafkaGoMechanism) Start(ctx context.Context) (kafkasasl.StateMachine, []byte, error) {
	broker := kafkasasl.MetadataFromContext(ctx)
	session, first, err := m.Authenticate(ctx, net.JoinHostPort(broker.Host, strconv.Itoa(broker.Port)))
	return kafkaGoSession{session}, first, err
}

type kafkaGoSession struct{ sasl.Session }

func (s kafkaGoSession) Next(_ context.Context, challenge []byte) (done bool, response []byte, err error) {
	return s.Challenge(challenge)
}

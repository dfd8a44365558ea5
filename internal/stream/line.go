package stream

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// anyBroker sends a request to one of the configured addresses.
const anyBroker = -1

// ask sends one request.
func (k *Kafka) ask(ctx context.Context, broker int32, request kmsg.Request) (kmsg.Response, error) {
	l := line{kafka: k, broker: broker}
	defer l.release(nil)
	return l.ask(ctx, request)
}

// A line sends requests to one broker, in kmsg's encoding. The messages that
// kafka-go has itself carry no topic ids, which are what tells a recreated topic
// from the old one, and hide where a batch ends.
//
// It keeps a connection of kafka-go's between requests, so that a response wakes
// the goroutine that wants it and no other.
type line struct {
	kafka  *Kafka
	broker int32
	buffer []byte

	conn     net.Conn    // nil if it has none
	unwatch  func() bool // stops the end of a context from closing conn
	returned chan<- error
}

// ask returns a response that is valid until the next. Every call up to a
// release must have the same ctx.
func (l *line) ask(ctx context.Context, request kmsg.Request) (response kmsg.Response, err error) {
	if l.conn == nil {
		err = l.borrow(ctx)
	}
	if err == nil {
		if response, err = l.exchange(request); err == nil {
			return response, nil
		}
	}
	l.release(err)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w (the broker is stopping, wants TLS or SASL, or is older than Kafka 3.1)", err)
	}
	return nil, fmt.Errorf("reaching Kafka at %s: %w", l.kafka.Address(), err)
}

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))

const maxResponse = 256 << 20

func (l *line) exchange(request kmsg.Request) (kmsg.Response, error) {
	if err := l.conn.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
		return nil, err
	}
	l.buffer = formatter.AppendRequest(l.buffer[:0], request, 0)
	if _, err := l.conn.Write(l.buffer); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(l.conn, l.buffer[:4]); err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint32(l.buffer))
	if size > maxResponse {
		return nil, fmt.Errorf("a response of %d bytes is past the limit of %d", size, maxResponse)
	}
	l.buffer = slices.Grow(l.buffer[:0], size)[:size]
	if _, err := io.ReadFull(l.conn, l.buffer); err != nil {
		return nil, err
	}
	body, response := kbin.Reader{Src: l.buffer}, request.ResponseKind()
	body.Int32() // the correlation id: a connection has one request at a time
	if response.IsFlexible() {
		kmsg.SkipTags(&body)
	}
	return response, response.ReadFrom(body.Src)
}

func (l *line) borrow(ctx context.Context) error {
	asking, granted := context.WithTimeout(ctx, requestTimeout)
	defer granted()
	x := &loan{l.broker, granted, make(chan net.Conn, 1), make(chan error, 1)}
	_, err := l.kafka.transport.RoundTrip(asking, kafka.TCP(l.kafka.brokers...), x)
	select {
	case conn := <-x.lent:
		l.conn, l.returned = conn, x.returned
		l.unwatch = context.AfterFunc(ctx, func() { _ = conn.Close() }) // which fails the request under way
		return nil
	default:
		x.returned <- err // in case the connection comes late
		return err
	}
}

// release gives the connection back to kafka-go, which closes it after a failure.
func (l *line) release(failure error) {
	if l.conn == nil {
		return
	}
	if !l.unwatch() {
		failure = net.ErrClosed
	}
	l.returned <- failure
	l.conn = nil
}

// A loan is a request that kafka-go takes to be under way for as long as a line
// has its connection. It is a protocol.RawExchanger, and its own reply.
type loan struct {
	broker   int32
	granted  func() // ends the borrower's wait for a reply
	lent     chan net.Conn
	returned chan error
}

func (x *loan) ApiKey() protocol.ApiKey { return protocol.Fetch } //nolint:revive // kafka-go's name

func (x *loan) Required(map[protocol.ApiKey]int16) bool { return true }

func (x *loan) Broker(protocol.Cluster) (protocol.Broker, error) {
	return protocol.Broker{ID: x.broker}, nil
}

func (x *loan) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	x.lent <- conn.(net.Conn) //nolint:forcetypeassert // it is a *protocol.Conn
	x.granted()
	return x, <-x.returned
}

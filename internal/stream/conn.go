package stream

import (
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

// A patientConn takes a read deadline to be a limit on silence, and moves it on
// whenever bytes arrive. kgo gives a whole response one deadline, so over a slow
// link a large fetch would be cut off and asked for again, for ever.
type patientConn struct {
	net.Conn
	mu       sync.Mutex
	patience time.Duration // not positive with no deadline, or with one that is meant to interrupt
}

func (c *patientConn) SetReadDeadline(deadline time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.patience = time.Until(deadline)
	return c.Conn.SetReadDeadline(deadline)
}

func (c *patientConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.patience > 0 {
		err = c.Conn.SetReadDeadline(time.Now().Add(c.patience))
	}
	return n, err
}

// A reloginConn logs in on a new connection, and repeats the request, when a
// broker hangs up instead of answering. With connections.max.reauth.ms, that is
// what a broker does to the first request after a login has expired. kafka-go
// would take it for a failed heartbeat, and leave its generation.
//
// It carries one request at a time: a write that follows a read begins the next.
type reloginConn struct {
	logIn    func() (net.Conn, error)
	request  []byte // written, with no byte of its response read yet
	answered bool

	mu       sync.Mutex // guards the rest
	conn     net.Conn
	deadline time.Time // for reading
	closed   bool
}

func (c *reloginConn) Write(p []byte) (int, error) {
	if c.answered {
		c.request, c.answered = c.request[:0], false
	}
	c.request = append(c.request, p...)
	return c.current().Write(p)
}

func (c *reloginConn) Read(p []byte) (int, error) {
	n, err := c.current().Read(p)
	hungUp := n == 0 && err != nil && !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, net.ErrClosed)
	if hungUp && !c.answered {
		if err = c.repeatRequest(); err == nil {
			n, err = c.current().Read(p)
		}
	}
	c.answered = true
	return n, err
}

func (c *reloginConn) repeatRequest() error {
	fresh, err := c.logIn()
	if err == nil {
		err = c.replace(fresh)
	}
	if err == nil {
		_, err = fresh.Write(c.request)
	}
	return err
}

func (c *reloginConn) replace(fresh net.Conn) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		_ = fresh.Close()
		return net.ErrClosed
	}
	_ = c.conn.Close()
	c.conn = fresh
	return fresh.SetDeadline(c.deadline)
}

func (c *reloginConn) current() net.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.conn
}

func (c *reloginConn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	return c.conn.Close()
}

func (c *reloginConn) SetReadDeadline(deadline time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deadline = deadline
	return c.conn.SetReadDeadline(deadline)
}

func (c *reloginConn) SetWriteDeadline(deadline time.Time) error {
	return c.current().SetWriteDeadline(deadline)
}

func (c *reloginConn) SetDeadline(deadline time.Time) error {
	return errors.Join(c.SetReadDeadline(deadline), c.SetWriteDeadline(deadline))
}

func (c *reloginConn) LocalAddr() net.Addr  { return c.current().LocalAddr() }
func (c *reloginConn) RemoteAddr() net.Addr { return c.current().RemoteAddr() }

package stream

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

// peer returns a connection to serve, which is closed when serve returns.
func peer(serve func(net.Conn)) net.Conn {
	ours, theirs := net.Pipe()
	go func() {
		defer theirs.Close()
		serve(theirs)
	}()
	return ours
}

func TestPatienceEndsWithSilenceOrAnInterruption(t *testing.T) {
	for name, deadlines := range map[string][]time.Duration{"silence": {20 * time.Millisecond}, "an interruption": {time.Hour, 0}} {
		conn := &patientConn{Conn: peer(func(c net.Conn) { _, _ = io.Copy(io.Discard, c) })}
		for _, d := range deadlines {
			_ = conn.SetReadDeadline(time.Now().Add(d))
		}
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("after %s: %v", name, err)
		}
		_ = conn.Close()
	}
}

func TestOnlyAnUnansweredRequestIsRepeated(t *testing.T) {
	// echo answers two-byte requests with that many of their bytes, and then hangs up.
	echo := func(lengths ...int) net.Conn {
		return peer(func(c net.Conn) {
			for _, n := range lengths {
				request := make([]byte, 2)
				if _, err := io.ReadFull(c, request); err == nil && n > 0 {
					_, _ = c.Write(request[:n])
				}
			}
		})
	}
	for name, c := range map[string]struct {
		first, second []int
		want          string
		logins        int
	}{
		"an expired login":   {[]int{2, 0}, []int{2}, "abcd", 1},
		"a second hang-up":   {[]int{2, 0}, []int{0}, "ab", 1},
		"part of a response": {[]int{2, 1}, []int{2}, "abc", 0},
	} {
		logins, got := 0, ""
		conn := &reloginConn{conn: echo(c.first...), logIn: func() (net.Conn, error) { logins++; return echo(c.second...), nil }}
		for _, request := range []string{"ab", "cd"} {
			response := make([]byte, 2)
			_, _ = conn.Write([]byte(request))
			n, _ := io.ReadFull(conn, response)
			got += string(response[:n])
		}
		if got != c.want || logins != c.logins {
			t.Errorf("%s: read %q after %d logins, want %q after %d", name, got, logins, c.want, c.logins)
		}
	}
}

// Package web serves the probes, the metrics, the JSON API and the dashboard.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"foldin/internal/control"
	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/stream"
)

// Flags are the server's settings.
type Flags struct {
	Listen     string // HOST:PORT
	Token      string // for reading; without one, data is served only on a loopback address
	AdminToken string // for operator actions; without one they are off

	// In place of those, files with a token on each line, which may change at any time.
	TokenFile, AdminTokenFile string
}

// Parts are what a Server serves from.
type Parts struct {
	Namespace *namespace.Namespace
	Kafka     *stream.Kafka        // nil when not consuming
	Consumer  *stream.Consumer     // nil when not consuming
	Topic     *stream.ControlTopic // nil when not consuming
	Follower  *control.Follower    // nil when not consuming

	// Play sends rounds to Kafka. Only the demo has it.
	Play func(context.Context, ...events.Round) error
}

// Limits on time.
const (
	readTimeout   = 10 * time.Second // for a request to arrive
	answerTimeout = 3 * time.Second  // for a lobby's call
	replayTimeout = time.Second      // for a decision that a lobby's call must follow to reach Redis
	reportTimeout = time.Minute      // for a call that reads all buckets or players
	changeTimeout = 10 * time.Minute // for an operator action, which may renew every list
	writeTimeout  = 10 * time.Second // for the caller to take the answer
	stopTimeout   = 3 * time.Second
)

// Server is one HTTP port.
type Server struct {
	log      *slog.Logger
	listener net.Listener
	guard    *guard
	metrics  *metrics

	waiting atomic.Pointer[error]
	api     atomic.Pointer[api]
	faults  atomic.Int64 // Unix seconds when one was last logged
}

// Open checks the flags and binds the port.
func (f Flags) Open(log *slog.Logger) (*Server, error) {
	tokens, err := newTokens(f, log)
	if err != nil {
		return nil, err
	}
	if _, _, err := net.SplitHostPort(f.Listen); err != nil {
		return nil, fmt.Errorf("--listen %q must be HOST:PORT, such as 127.0.0.1:8080", f.Listen)
	}
	listener, err := net.Listen("tcp", f.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w (choose another address with --listen)", err)
	}
	guard := &guard{tokens: tokens}
	s := &Server{log: log, listener: listener, guard: guard}
	s.metrics = newMetrics(s.ready)
	if guard.loopback = isLocal(s.Addr()); !guard.loopback && !tokens.reader.IsSet() {
		log.Warn("the API and the dashboard need FOLDIN_TOKEN on this address; probes and metrics work without it", "listen", s.Addr())
	}
	s.Waiting(errors.New("starting"))
	return s, nil
}

// Addr returns the bound address, as host:port.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Waiting says why the server has no parts yet.
func (s *Server) Waiting(err error) { s.waiting.Store(&err) }

// Attach gives the server its parts. Call it once.
func (s *Server) Attach(p Parts) {
	s.metrics.attach(p)
	s.api.Store(newAPI(p, s.log, s.guard))
}

// Serve answers requests until ctx ends, and then lets those under way finish.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler: s.handler(), MaxHeaderBytes: maxHeader, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		ReadTimeout: readTimeout, WriteTimeout: readTimeout + writeTimeout, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving HTTP on %s: %w", s.Addr(), err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// ready says why the server should get no traffic, or returns nil.
func (s *Server) ready(ctx context.Context) error {
	if a := s.api.Load(); a != nil {
		return a.ready(ctx)
	}
	return *s.waiting.Load()
}

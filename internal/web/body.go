package web

import (
	"context"
	"io"
	"net/http"
)

// A body that is longer than smallBody needs one of largeBodies places until its call
// is answered. So callers who stall in the middle cannot take memory without end, nor
// hold up the small calls of others.
const (
	smallBody   = 32 << 10
	largeBodies = 16
)

// A meteredBody takes its place once it has proved large.
type meteredBody struct {
	io.ReadCloser
	ctx    context.Context //nolint:containedctx // Read cannot take one
	places chan struct{}
	read   int
	placed bool
}

func (b *meteredBody) Read(p []byte) (int, error) {
	if b.read > smallBody && !b.placed {
		select {
		case b.places <- struct{}{}:
			b.placed = true
		case <-b.ctx.Done():
			return 0, fail(http.StatusServiceUnavailable, "unavailable", "%d other bodies of over %d bytes are being read: try again", largeBodies, smallBody)
		}
	}
	n, err := b.ReadCloser.Read(p)
	b.read += n
	return n, err
}

func (b *meteredBody) release() {
	if b.placed {
		<-b.places
	}
}

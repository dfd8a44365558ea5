package main

import (
	"context"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// serveRegistry serves franz-go's fake of a Schema Registry until ctx ends.
func serveRegistry(ctx context.Context, address string) error {
	server := &http.Server{Addr: address, Handler: srfake.NewRegistry().Handler(), ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); ctx.Err() == nil {
		return err
	}
	return nil
}

// Package clock waits in a way that a context can cut short.
package clock

import (
	"context"
	"time"
)

// Sleep waits for d. It returns ctx's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

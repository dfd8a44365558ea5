package testbed

import (
	"context"
	"net"
	"sync"
	"testing"
)

// serve handles each connection on its own until the test ends, and then closes them.
func serve(t testing.TB, listener net.Listener, handle func(net.Conn)) {
	var links sync.WaitGroup
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context())) // later clean-ups may still need the server
	t.Cleanup(func() {
		stop()
		must(t, listener.Close())
		links.Wait()
	})
	links.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			links.Go(func() {
				defer client.Close()
				defer context.AfterFunc(ctx, func() { _ = client.Close() })()
				handle(client)
			})
		}
	})
}

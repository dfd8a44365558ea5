package namespace_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"foldin/internal/store"
	"foldin/internal/testbed"
)

func TestCallersOfAFrozenRedisLeaveNothingBehind(t *testing.T) {
	server := testbed.StartRedis(t)
	s := connect(t, store.Config{URL: server.URL, Namespace: testbed.Namespace(t)})
	check(t, server.Client.ClientPause(t.Context(), time.Minute).Err())
	defer server.Kill()

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	var callers sync.WaitGroup
	for range 300 {
		callers.Go(func() {
			if _, err := s.Edition(ctx); err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) && !strings.Contains(err.Error(), "timeout") {
				t.Errorf("the call ends with %v", err)
			}
		})
	}
	callers.Wait()
	stacks := make([]byte, 1<<20)
	if all := string(stacks[:runtime.Stack(stacks, true)]); strings.Contains(all, "(*Namespace).current") {
		t.Errorf("goroutines still wait for the edition:\n%s", all)
	}
}

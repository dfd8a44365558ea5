package signin

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	fetchTimeout = 10 * time.Second
	retryAfter   = time.Second     // so that many connections do not flood a provider that is failing
	renewalWait  = time.Second     // for a new token, while the old one is still good
	leastLife    = 2 * time.Second // a token with less might expire on its way to the broker
)

// A tokenCache shares one token among all connections, and renews it once half of
// its life has passed. If the provider is slow or down then, the old token serves
// until it expires.
type tokenCache struct {
	fetch func(context.Context) (token string, lifetime time.Duration, err error)

	mu               sync.Mutex
	token            string
	renewAt, expires time.Time
	err              error         // of the last fetch
	fetching         chan struct{} // closed when the fetch under way ends; nil if there is none
}

func (c *tokenCache) get(ctx context.Context) (string, error) {
	if fetched, oldIsGood := c.renewIfDue(); fetched != nil {
		var useOld <-chan time.Time
		if oldIsGood {
			useOld = time.After(renewalWait)
		}
		select {
		case <-fetched:
		case <-useOld:
		case <-ctx.Done():
			return "", fmt.Errorf("waiting for a token from --kafka-oauth-url: %w", ctx.Err())
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil && time.Until(c.expires) < leastLife {
		return "", c.err
	}
	return c.token, nil
}

// renewIfDue returns a nil channel if there is no fetch to wait for.
func (c *tokenCache) renewIfDue() (fetched <-chan struct{}, oldIsGood bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fetching == nil && !time.Now().Before(c.renewAt) {
		c.fetching = make(chan struct{})
		go c.renew()
	}
	return c.fetching, time.Until(c.expires) > renewalWait+leastLife
}

// renew outlives the connection that asked for it. A connection has less time than
// a slow provider may take, and its next attempt then finds the token.
func (c *tokenCache) renew() {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	token, lifetime, err := c.fetch(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if c.err = err; err != nil {
		c.renewAt = now.Add(retryAfter)
	} else {
		c.token, c.renewAt, c.expires = token, now.Add(lifetime/2), now.Add(lifetime)
	}
	close(c.fetching)
	c.fetching = nil
}

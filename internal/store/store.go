// Package store owns every Redis key, and the one commit that changes them. It
// stores bytes, and does not know what a record or a list says. Every value is
// copied on its way in and out, so none changes after a caller has got it.
//
// Players are spread over buckets. A bucket is what one script may touch: one
// slot on Redis Cluster, or a fixed range of slots on a single Redis. It holds
// its players' records and lists, and the position that it has reached in each
// source of changes, and these only ever change together.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Store is one namespace in Redis. It is safe for concurrent use.
type Store struct {
	redis   redis.UniversalClient
	address string // for messages: without credentials
	keys
}

// Address names the server, without credentials.
func (s *Store) Address() string { return s.address }

// Name returns the namespace's name, which every key starts with.
func (s *Store) Name() string { return strings.TrimSuffix(s.prefix, ":") }

// Close releases the connections.
func (s *Store) Close() error { return s.redis.Close() }

// CheckEviction returns a SetupError if any master has an allkeys-* policy. It
// asks INFO, which hosted services allow where they hide CONFIG.
func (s *Store) CheckEviction(ctx context.Context) error {
	policies, err := s.askMasters(ctx, "memory", "maxmemory_policy")
	for _, policy := range policies {
		if strings.HasPrefix(policy, "allkeys") {
			err = SetupError{Err: fmt.Errorf("maxmemory-policy is %s, which would drop players' totals: set it to noeviction", policy)}
		}
	}
	return s.fail("checking the eviction policy", err)
}

// Incarnation names the processes that are the masters now. Redis can go back in time only by
// a restart or a failover, and either changes this. It is "" for a server that does not tell.
func (s *Store) Incarnation(ctx context.Context) (string, error) {
	ids, err := s.askMasters(ctx, "server", "run_id")
	slices.Sort(ids)
	return strings.Join(ids, " "), s.fail("asking who the masters are", err)
}

// askMasters returns a field of INFO from each master that gives it.
func (s *Store) askMasters(ctx context.Context, section, field string) (values []string, err error) {
	masters, err := s.masters(ctx)
	for node := range masters {
		info, failure := node.Info(ctx, section).Result()
		if _, refused := errors.AsType[redis.Error](failure); !refused { // some keep it to themselves
			err = cmp.Or(err, failure)
		}
		for line := range strings.Lines(info) {
			if value, ok := strings.CutPrefix(line, field+":"); ok {
				values = append(values, strings.TrimSpace(value))
			}
		}
	}
	return values, err
}

// masters returns the servers that hold buckets. go-redis's ForEachMaster would
// also ask a dead master that has been replaced.
func (s *Store) masters(ctx context.Context) (map[*redis.Client]bool, error) {
	masters := map[*redis.Client]bool{}
	switch client := s.redis.(type) {
	case *redis.Client:
		masters[client] = true
	case *redis.ClusterClient:
		for b := range s.buckets {
			node, err := client.MasterForKey(ctx, s.bucketKey("bucket", b))
			if err != nil {
				return nil, err
			}
			masters[node] = true
		}
	}
	return masters, nil
}

// Lead reports whether holder may do the named chore for the next term. The
// lease only saves doubled work: nothing relies on it to be right.
func (s *Store) Lead(ctx context.Context, chore, holder string, term time.Duration) (bool, error) {
	ok, err := leadScript.Run(ctx, s.redis, []string{s.key("lead:" + chore)}, holder, term.Milliseconds()).Bool()
	return ok, s.fail("taking a lease", err)
}

// IsLed reports whether anybody has the lease of a chore.
func (s *Store) IsLed(ctx context.Context, chore string) (bool, error) {
	held, err := s.redis.Exists(ctx, s.key("lead:"+chore)).Result()
	return held > 0, s.fail("looking at a lease", err)
}

var leadScript = redis.NewScript(`
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`)

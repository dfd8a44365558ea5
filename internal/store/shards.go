package store

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// fitShards gives the namespace a bucket for each slot if the server hides shards
// behind one endpoint, as Redis Enterprise does. Such a server calls itself a single
// Redis, and shows what it is only by refusing a script across slots.
func (s *Store) fitShards(ctx context.Context) error {
	sharded := keys{prefix: s.prefix, buckets: slots}
	var spread []string
	for tag := range strings.SplitSeq("abcdefghijklmnop", "") { // several, as some refuse only a script across shards
		spread = append(spread, sharded.listKey(tag))
	}
	if together, err := s.inOneScript(ctx, spread); together || err != nil {
		return err
	}
	for _, sharded.lastBraces = range []bool{false, true} {
		if fits, err := s.hashesAs(ctx, sharded); fits || err != nil {
			s.keys = sharded
			return err
		}
	}
	return SetupError{Err: errors.New("it is sharded, and does not put keys into slots by their {hash tags}: " +
		"choose its Redis or standard hashing policy, or its Cluster API")}
}

// hashesAs reports whether the server puts the keys of a commit where k expects them.
func (s *Store) hashesAs(ctx context.Context, k keys) (bool, error) {
	for _, player := range []string{"p1", "p2", "a}b", "a{b", "{a}b", "}a", "a{"} {
		commit := []string{k.bucketKey("bucket", k.Bucket(player)), k.RecordKey(player), k.listKey(player), k.ChunkKey(player, 1)}
		if together, err := s.inOneScript(ctx, commit); !together {
			return false, err
		}
	}
	return true, nil
}

// inOneScript reports whether a script may name all these keys. It touches none.
func (s *Store) inOneScript(ctx context.Context, keys []string) (bool, error) {
	err := s.redis.Eval(ctx, "return 1", keys).Err()
	switch {
	case isCrossSlot(err):
		return false, nil
	case redis.IsPermissionError(err):
		return true, nil // this user commits nothing, and the edition refuses a wrong guess at the layout
	}
	return err == nil, err
}

// isCrossSlot also knows the proxies that have words of their own for CROSSSLOT.
func isCrossSlot(err error) bool {
	reply, ok := errors.AsType[redis.Error](err)
	return ok && (strings.HasPrefix(reply.Error(), "CROSSSLOT") || strings.Contains(reply.Error(), "same slot"))
}

package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// copyValues copies keys of any type, with their expiry, to keys that do not exist.
// It does not use DUMP, whose format an older Redis or a Valkey may refuse.
func copyValues(ctx context.Context, from, to *Store, names []string) error {
	looks := from.redis.Pipeline()
	types, expiries := make([]*redis.StatusCmd, len(names)), make([]*redis.DurationCmd, len(names))
	for i, name := range names {
		types[i], expiries[i] = looks.Type(ctx, name), looks.PTTL(ctx, name)
	}
	if _, err := looks.Exec(ctx); err != nil {
		return from.fail("reading keys", err)
	}
	reads, values := from.redis.Pipeline(), make([]*redis.Cmd, len(names))
	for i, name := range names {
		if t, known := valueTypes[types[i].Val()]; known {
			values[i] = reads.Do(ctx, slices.Concat([]any{t.read, name}, t.whole)...)
		} else if types[i].Val() != "none" {
			return from.fail("reading "+name, fmt.Errorf("a key of type %s cannot be copied", types[i].Val()))
		}
	}
	_, _ = reads.Exec(ctx) // each command has its own error
	writes := to.redis.Pipeline()
	for i, name := range names {
		if values[i] == nil {
			continue
		}
		value, err := values[i].Result()
		if unlessMissing(err) != nil {
			return from.fail("reading "+name, err)
		}
		valueTypes[types[i].Val()].put(ctx, writes, name, value)
		if expiry := expiries[i].Val(); expiry > 0 {
			writes.Expire(ctx, name, max(expiry, time.Second))
		}
	}
	_, err := writes.Exec(ctx)
	return to.fail("writing keys", err)
}

// A valueType is the commands that read and write all of a key.
type valueType struct {
	read, write string
	whole       []any // the reading command's further arguments
}

var valueTypes = map[string]valueType{
	"string": {"get", "set", nil},
	"hash":   {"hgetall", "hset", nil},
	"set":    {"smembers", "sadd", nil},
	"list":   {"lrange", "rpush", []any{0, -1}},
	"zset":   {"zrange", "zadd", []any{0, -1, "withscores"}},
}

// put writes what the reading command gave.
func (t valueType) put(ctx context.Context, pipe redis.Pipeliner, name string, value any) {
	items, _ := value.([]any)
	if text, isText := value.(string); isText {
		items = []any{text}
	}
	for some := range slices.Chunk(items, pageSize) { // an even size, which keeps pairs together
		if t.write == "zadd" {
			slices.Reverse(some) // it wants each score before its member
		}
		pipe.Do(ctx, append([]any{t.write, name}, some...)...)
	}
}

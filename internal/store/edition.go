package store

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// The edition is one hash, so that a model and the word to serve it arrive
// together. Its fields "number", "buckets" and "arriving" are the store's, and the rest the caller's.

// EditionNumber returns the number of the stored edition, or 0 if there is none.
func (s *Store) EditionNumber(ctx context.Context) (int64, error) {
	number, _, err := s.EditionFields(ctx)
	return number, err
}

// EditionFields returns the edition's number and the named fields, all from one
// moment. A missing field is "".
func (s *Store) EditionFields(ctx context.Context, names ...string) (number int64, fields []string, err error) {
	values, err := s.redis.HMGet(ctx, s.key("edition"), append([]string{"number", "buckets", arrivingField}, names...)...).Result()
	if err != nil {
		return 0, nil, s.fail("reading the edition", err)
	}
	fields = make([]string, len(values))
	for i, value := range values {
		fields[i], _ = value.(string)
	}
	if fields[2] != "" {
		return 0, nil, s.fail("reading the edition", ErrArriving)
	}
	if buckets := fields[1]; buckets != "" && buckets != s.layout() {
		return 0, nil, SetupError{Err: fmt.Errorf("the namespace has %s buckets, and this server needs %s, as after a copy between "+
			"a single Redis and a Cluster, or after its database was sharded (foldin migrate moves a namespace)", buckets, s.layout())}
	}
	number, err = strconv.ParseInt(cmp.Or(fields[0], "0"), 10, 64)
	return number, fields[3:], s.fail("reading the edition", err)
}

// ARGV is the old number, whether it is urgent, a count of fields to remove, those fields, and the fields to set.
var swapEditionScript = redis.NewScript(`
if (redis.call('HGET', KEYS[1], 'number') or '0') ~= ARGV[1] then return 0 end
if ARGV[2] == '1' then redis.call('HDEL', KEYS[1], '') end
local removed = tonumber(ARGV[3])
redis.call('HSET', KEYS[1], unpack(ARGV, 4 + removed))
if removed > 0 then redis.call('HDEL', KEYS[1], unpack(ARGV, 4, 3 + removed)) end
return 1`)

// SwapEdition gives the edition a new number, and sets and removes fields of it. It
// does nothing and reports false unless the stored edition has the old number. An
// urgent one is stored though memory is full, as an urgent Change is.
func (s *Store) SwapEdition(ctx context.Context, old, number int64, set map[string][]byte, remove []string, urgent bool) (bool, error) {
	args := []any{old, urgent, len(remove)}
	for _, name := range remove {
		args = append(args, name)
	}
	args = append(args, "number", number, "buckets", s.layout())
	for name, value := range set {
		args = append(args, name, value)
	}
	swapped, err := swapEditionScript.Run(ctx, s.redis, []string{s.key("edition")}, args...).Bool()
	return swapped, s.fail("storing the edition", err)
}

package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

const swapDefault = `
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
return 1`

// writeDefaults brings the default lists in line with the current edition.
//
// They share no slot with it, so no script can check both. Instead a list is
// replaced only if it is as it was before the edition was last found current.
// Each edition's lists carry its number, so a late writer never undoes a newer one.
func (s *Store) writeDefaults(ctx context.Context) error {
	e, err := s.Edition(ctx)
	for done := false; err == nil && !done; {
		markets := append([]string{""}, e.Markets...)
		var stored []string
		if stored, err = s.readLists(ctx, markets, s.defaultKey); err != nil {
			return err
		}
		seen := e
		if e, err = s.Edition(ctx); err == nil && e == seen {
			done, err = s.swapDefaults(ctx, e, markets, stored)
		}
	}
	return err
}

// swapDefaults reports whether all the markets' lists were still as stored says.
func (s *Store) swapDefaults(ctx context.Context, e *Edition, markets, stored []string) (bool, error) {
	lister, pipe := e.Lister(), s.redis.Pipeline()
	var swaps []*redis.Cmd
	for i, market := range markets {
		if list := lister.rank("", nil, Query{Market: market}).AppendJSON(nil, e.Number); string(list) != stored[i] {
			swaps = append(swaps, pipe.Eval(ctx, swapDefault, []string{s.defaultKey(market)}, stored[i], list))
		}
	}
	_, err := pipe.Exec(ctx)
	all := true
	for _, swap := range swaps {
		all = all && swap.Val() == int64(1)
	}
	return all, s.fail("writing the default lists", err)
}

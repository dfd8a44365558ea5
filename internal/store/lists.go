package store

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// Lists returns each player's list as a lobby would read it, or "" where there is none, as
// with a key of another type.
func (s *Store) Lists(ctx context.Context, players ...string) ([]string, error) {
	return s.listsOf(s.getEach(ctx, s.redis.Pipeline(), players, s.listKey))
}

// DefaultLists is Lists for the default lists of markets. The market "" has the general one.
func (s *Store) DefaultLists(ctx context.Context, markets []string) ([]string, error) {
	return s.listsOf(s.getEach(ctx, s.redis.Pipeline(), markets, s.defaultKey))
}

func (s *Store) listsOf(cmds []*redis.StringCmd) ([]string, error) {
	lists := make([]string, len(cmds))
	for i, cmd := range cmds {
		if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "WRONGTYPE") {
			return nil, s.fail("reading lists", err)
		}
		lists[i] = cmd.Val()
	}
	return lists, nil
}

const swapSource = `
local stored = redis.pcall('GET', KEYS[1])
if (type(stored) == 'string' and stored or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
return 1`

// SwapDefaultLists replaces each market's default list if it is still the old one,
// and reports whether all were.
func (s *Store) SwapDefaultLists(ctx context.Context, markets, old, lists []string) (bool, error) {
	pipe := s.redis.Pipeline()
	var swaps []*redis.Cmd
	for i, market := range markets {
		if lists[i] != old[i] {
			swaps = append(swaps, pipe.Eval(ctx, swapSource, []string{s.defaultKey(market)}, old[i], lists[i]))
		}
	}
	_, err := pipe.Exec(ctx)
	all := true
	for _, swap := range swaps {
		all = all && swap.Val() == int64(1)
	}
	return all, s.fail("writing the default lists", err)
}

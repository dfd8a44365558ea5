package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"github.com/redis/go-redis/v9"
)

// FirstPlayer is one of the first players of a new game. It is stored as a JSON pair.
type FirstPlayer struct{ Game, Player string }

// MostFirstPlayers bounds the first players of all games together.
const MostFirstPlayers = 50_000

// The set of first players is in no bucket, so no script can check a player's record
// while it adds them. An erasure could then pass between the check and the write,
// and the set would name an erased player. So each erasure changes a token beside the
// set, and players are added only if the token is still as it was before the check.
func (k keys) erasureKey() string { return k.keyBeside("first-players", "erasure") }

// ARGV is the token, the limit, and the members.
var addFirstPlayersScript = redis.NewScript(`
if (redis.call('GET', KEYS[2]) or '') ~= ARGV[1] then return 0 end
if redis.call('SCARD', KEYS[1]) < tonumber(ARGV[2]) then redis.call('SADD', KEYS[1], unpack(ARGV, 3)) end
return 1`)

// AddFirstPlayers stores those of the pairs that check returns, having looked at
// their players' records. It calls check again if a player was erased meanwhile.
func (s *Store) AddFirstPlayers(ctx context.Context, pairs []FirstPlayer, check func([]FirstPlayer) ([]FirstPlayer, error)) error {
	for some := range slices.Chunk(pairs, pageSize) {
		for added := false; !added; {
			token, err := s.redis.Get(ctx, s.erasureKey()).Result()
			if unlessMissing(err) != nil {
				return s.fail("noting first players", err)
			}
			checked, err := check(some)
			if err != nil {
				return err
			}
			if len(checked) == 0 {
				break
			}
			args := []any{token, MostFirstPlayers}
			for _, p := range checked {
				member, _ := json.Marshal([2]string{p.Game, p.Player}) // strings always marshal
				args = append(args, member)
			}
			if added, err = addFirstPlayersScript.Run(ctx, s.redis, []string{s.key("first-players"), s.erasureKey()}, args...).Bool(); err != nil {
				return s.fail("noting first players", err)
			}
		}
	}
	return nil
}

// EraseFirstPlayers removes players from the set. Call it after their records have been erased.
func (s *Store) EraseFirstPlayers(ctx context.Context, players map[string]bool) error {
	if err := s.urgently(ctx, "SET", s.erasureKey(), rand.Text()); err != nil {
		return s.fail("erasing first players", err)
	}
	_, err := s.PruneFirstPlayers(ctx, func(p FirstPlayer) bool { return players[p.Player] })
	return err
}

// PruneFirstPlayers removes the pairs that drop picks, and returns the others in order.
func (s *Store) PruneFirstPlayers(ctx context.Context, drop func(FirstPlayer) bool) (kept []FirstPlayer, err error) {
	members, err := s.redis.SMembers(ctx, s.key("first-players")).Result()
	slices.Sort(members)
	var dropped []any
	for _, member := range members {
		var pair [2]string
		if json.Unmarshal([]byte(member), &pair) != nil || pair[1] == "" || drop(FirstPlayer{pair[0], pair[1]}) {
			dropped = append(dropped, member)
		} else {
			kept = append(kept, FirstPlayer{pair[0], pair[1]})
		}
	}
	if len(dropped) > 0 {
		err = s.redis.SRem(ctx, s.key("first-players"), dropped...).Err()
	}
	return kept, s.fail("reading the players of new games", err)
}

package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"github.com/redis/go-redis/v9"
)

// GameMarket says that a game was played in a market. It is stored as a JSON pair.
type GameMarket struct{ Game, Market string }

// MostGameMarkets bounds the pairs. A game is not offered in a market that came too late.
const MostGameMarkets = 200_000

// KEYS are the set and the games' revision. ARGV is the limit, a new revision, and the members.
var addGameMarketsScript = redis.NewScript(`
if redis.call('SCARD', KEYS[1]) < tonumber(ARGV[1]) and redis.call('SADD', KEYS[1], unpack(ARGV, 3)) > 0 then
  redis.call('SET', KEYS[2], ARGV[2])
end
return 0`)

// AddGameMarkets notes where games have been played.
func (s *Store) AddGameMarkets(ctx context.Context, pairs []GameMarket) error {
	for some := range slices.Chunk(pairs, pageSize) {
		args := []any{MostGameMarkets, rand.Text()}
		for _, p := range some {
			member, _ := json.Marshal([2]string{p.Game, p.Market}) // strings always marshal
			args = append(args, member)
		}
		keys := []string{s.keyBeside("games", "game-markets"), s.keyBeside("games", "games-revision")}
		if err := addGameMarketsScript.Run(ctx, s.redis, keys, args...).Err(); err != nil {
			return s.fail("noting the markets of games", err)
		}
	}
	return nil
}

// GameMarkets returns every pair that AddGameMarkets has noted, in no order.
func (s *Store) GameMarkets(ctx context.Context) (pairs []GameMarket, err error) {
	members, err := s.redis.SMembers(ctx, s.keyBeside("games", "game-markets")).Result()
	for _, member := range members {
		var pair [2]string
		if json.Unmarshal([]byte(member), &pair) == nil {
			pairs = append(pairs, GameMarket{pair[0], pair[1]})
		}
	}
	return pairs, s.fail("reading the markets of games", err)
}

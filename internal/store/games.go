package store

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Game is an entry of the hash of games that play has named. Its value there is At,
// a space, and Category.
type Game struct {
	ID       string
	At       int64
	Category string
	Limited  bool // AddGames may refuse it
}

// KEYS are the hash and its revision. ARGV is the limit, a new revision, and then an
// id, a time, a category and whether the limit applies, for each game. The reply is
// the ids refused.
var addGamesScript = redis.NewScript(`
local refused, room = {}, ARGV[1] - redis.call('HLEN', KEYS[1])
local function set(id, value)
  redis.call('SET', KEYS[2], ARGV[2])
  redis.call('HSET', KEYS[1], id, value)
end
for i = 3, #ARGV, 4 do
  local id, category = ARGV[i], ARGV[i + 2]
  local seen = redis.call('HGET', KEYS[1], id)
  if seen then
    if category ~= '' and string.sub(seen, -1) == ' ' then set(id, seen .. category) end
  elseif room > 0 or ARGV[i + 3] == '0' then
    set(id, ARGV[i + 1] .. ' ' .. category)
    room = room - 1
  else
    refused[#refused + 1] = id
  end
end
return refused`)

// AddGames notes games that are new, and the category of those that had none. Once
// limit games are known, it refuses new ones that are Limited, and returns their ids.
func (s *Store) AddGames(ctx context.Context, games []Game, limit int) (refused []string, err error) {
	for some := range slices.Chunk(games, 500) {
		args := []any{limit, rand.Text()}
		for _, g := range some {
			args = append(args, g.ID, g.At, g.Category, g.Limited)
		}
		ids, err := addGamesScript.Run(ctx, s.redis, []string{s.key("games"), s.keyBeside("games", "games-revision")}, args...).StringSlice()
		if err != nil {
			return nil, s.fail("noting games", err)
		}
		refused = append(refused, ids...)
	}
	return refused, nil
}

// RemoveGames forgets games that AddGames has noted.
func (s *Store) RemoveGames(ctx context.Context, ids []string) error {
	pipe := s.redis.Pipeline()
	for some := range slices.Chunk(ids, pageSize) {
		pipe.HDel(ctx, s.key("games"), some...)
		pipe.Set(ctx, s.keyBeside("games", "games-revision"), rand.Text(), 0)
	}
	_, err := pipe.Exec(ctx)
	return s.fail("forgetting games", err)
}

// SeenGames returns every game that AddGames has noted, in no order.
func (s *Store) SeenGames(ctx context.Context) ([]Game, error) {
	stored, err := s.redis.HGetAll(ctx, s.key("games")).Result()
	games := make([]Game, 0, len(stored))
	for id, value := range stored {
		text, category, _ := strings.Cut(value, " ")
		at, _ := strconv.ParseInt(text, 10, 64) // unreadable is unknown
		games = append(games, Game{ID: id, At: at, Category: category})
	}
	return games, s.fail("reading games", err)
}

// GamesRevision is a cheap sign of new games, new categories and new first players:
// while it stays the same, so do they.
type GamesRevision struct {
	games        string
	firstPlayers int64
}

// GamesRevision returns the current revision.
func (s *Store) GamesRevision(ctx context.Context) (GamesRevision, error) {
	pipe := s.redis.Pipeline()
	games, players := pipe.Get(ctx, s.keyBeside("games", "games-revision")), pipe.SCard(ctx, s.key("first-players"))
	_, _ = pipe.Exec(ctx) // each command has its own error
	return GamesRevision{games.Val(), players.Val()}, s.fail("looking for new games", errors.Join(unlessMissing(games.Err()), players.Err()))
}

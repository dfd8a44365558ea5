package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/plays"
)

// MaxSeenGames is how many different games events may name. Past it, only games
// that have been seen or are in the catalogue are taken, so that a producer
// that invents ids cannot grow the records and the model without bound.
const MaxSeenGames = 100_000

var errTooManyGames = fmt.Errorf("%d different games have been seen, which is the limit: add this one to the catalogue", MaxSeenGames)

// The hash of seen games maps an id to its first event in Unix seconds (0 if it is
// not known to be new), a space, and its category.
//
// ARGV is the limit, then an id, a launch, a category and whether the limit
// applies, for each game. The reply is the ids refused.
var admitScript = redis.NewScript(`
local refused, room = {}, ARGV[1] - redis.call('HLEN', KEYS[1])
for i = 2, #ARGV, 4 do
  local id, category = ARGV[i], ARGV[i + 2]
  local seen = redis.call('HGET', KEYS[1], id)
  if seen then
    if category ~= '' and string.sub(seen, -1) == ' ' then redis.call('HSET', KEYS[1], id, seen .. category) end
  elseif room > 0 or ARGV[i + 3] == '0' then
    redis.call('HSET', KEYS[1], id, ARGV[i + 1] .. ' ' .. category)
    room = room - 1
  else
    refused[#refused + 1] = id
  end
end
return refused`)

// admit notes games, which map to their categories, and returns those refused.
// Games from a stream are subject to the limit, and count as first seen now if
// the trained model lacks them.
func (s *Store) admit(ctx context.Context, games map[string]string, streamed bool) (map[string]bool, error) {
	edition, refused := s.Serving(), map[string]bool{}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(games)), 500) {
		args := []any{MaxSeenGames}
		for _, id := range ids {
			var launch int64
			if streamed && edition.lacks(id) {
				launch = time.Now().Unix()
			}
			_, listed := edition.Catalogue[id]
			args = append(args, id, launch, games[id], streamed && !listed)
		}
		out, err := admitScript.Run(ctx, s.redis, []string{s.key("games")}, args...).StringSlice()
		if err != nil {
			return nil, s.fail("noting games", err)
		}
		for _, id := range out {
			refused[id] = true
		}
	}
	return refused, nil
}

// Games returns catalogue, with what play has shown in its gaps: the games that
// it lacks, their categories, and when new ones were first seen.
func (s *Store) Games(ctx context.Context, catalogue plays.Catalogue) (plays.Catalogue, error) {
	seen, err := s.redis.HGetAll(ctx, s.key("games")).Result()
	games := plays.Catalogue{}
	maps.Copy(games, catalogue)
	for id, value := range seen {
		launch, category, _ := strings.Cut(value, " ")
		game, listed := games[id]
		game.Unlisted = !listed
		if game.Category == "" {
			game.Category = category
		}
		game.Seen, _ = strconv.ParseInt(launch, 10, 64) // unreadable is unknown
		games[id] = game
	}
	return games, s.fail("reading games", err)
}

// launching reports whether a game's first players are needed to place it: the
// trained model lacks it, or it is new and was trained on few.
func (e *Edition) launching(game string) bool {
	return e.lacks(game) || e.Trained != nil && e.Games[game].NewAt(e.Number/1000) && e.Trained.PlayersOf(game) < plays.Established
}

// Renew makes a new edition even if nothing else changes, so that lists are made again.
func (d *Draft) Renew() { d.above = d.number + 1 }

// A gameGate admits the games that events name, asking Redis once for each.
type gameGate struct {
	admitted map[string]bool // to whether its category is known
	refused  map[string]bool // in the current batch
}

func (g *gameGate) admit(ctx context.Context, s *Store, rounds []Arrival) error {
	fresh := map[string]string{}
	for i := range rounds {
		e := &rounds[i]
		if categorised, ok := g.admitted[e.Game]; ok && (categorised || e.Category == "") || g.refused[e.Game] {
			continue
		}
		if fresh[e.Game] == "" {
			fresh[e.Game] = e.Category
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	refused, err := s.admit(ctx, fresh, true)
	if err != nil {
		return err
	}
	for id, category := range fresh {
		if refused[id] {
			g.refused[id] = true
		} else {
			g.admitted[id] = category != ""
		}
	}
	return nil
}

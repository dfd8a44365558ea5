package store

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"foldin/internal/plays"
)

// firstPlayers returns the noted players of new games, and forgets those that drop picks.
func (s *Store) firstPlayers(ctx context.Context, drop func(game, player string) bool) (map[string][]string, error) {
	members, err := s.redis.SMembers(ctx, s.key("first-players")).Result()
	slices.Sort(members)
	players := map[string][]string{}
	var dropped []any
	for _, member := range members {
		var pair [2]string
		if json.Unmarshal([]byte(member), &pair) != nil || pair[1] == "" || drop(pair[0], pair[1]) {
			dropped = append(dropped, member)
		} else {
			players[pair[0]] = append(players[pair[0]], pair[1])
		}
	}
	if len(dropped) > 0 {
		err = s.redis.SRem(ctx, s.key("first-players"), dropped...).Err()
	}
	return players, s.fail("reading the players of new games", err)
}

// FirstPlayers returns the first players of each game that e's model has not learned,
// or that is new and has few players.
func (s *Store) FirstPlayers(ctx context.Context, e *Edition) (map[string][]string, error) {
	return s.firstPlayers(ctx, func(game, _ string) bool { return !e.launching(game) })
}

// Novelties is a cheap sign of new games or new first players: while it stays
// the same, so do they.
func (s *Store) Novelties(ctx context.Context) ([2]int64, error) {
	pipe := s.redis.Pipeline()
	games, players := pipe.HLen(ctx, s.key("games")), pipe.SCard(ctx, s.key("first-players"))
	_, err := pipe.Exec(ctx)
	return [2]int64{games.Val(), players.Val()}, s.fail("counting games", err)
}

// Histories returns, for each game, the histories of those of the given players
// whose play in it has not been voided or erased.
func (s *Store) Histories(ctx context.Context, players map[string][]string) (map[string][]plays.History, error) {
	ids := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(players))...))))
	known := make(map[string]plays.History, len(ids))
	_, err := s.Scan(ctx, ids, nil, func(id string, r *Record) error {
		known[id] = r.History(nil)
		return nil
	})
	histories := make(map[string][]plays.History, len(players))
	for game, ids := range players {
		for _, id := range ids {
			if i, found := known[id].Find(game); found && known[id][i].Seconds(1) > 0 {
				histories[game] = append(histories[game], known[id])
			}
		}
	}
	return histories, err
}

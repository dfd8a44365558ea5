package store

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"foldin/internal/kernel"
)

// pageSize is how many records one round trip of Scan reads.
const pageSize = 2000

// A Record is what Redis holds under a player's record key.
type Record struct {
	Value string // empty, though found, if the key has another type
	Found bool
}

// Records reads players' records in one round trip. It uses GET, as MGET would
// take a key of the wrong type for a new player.
func (s *Store) Records(ctx context.Context, players []string) ([]Record, error) {
	if len(players) == 0 {
		return nil, nil
	}
	return s.recordsOf(s.getEach(ctx, s.redis.Pipeline(), players, s.RecordKey))
}

func (s *Store) recordsOf(cmds []*redis.StringCmd) ([]Record, error) {
	records := make([]Record, len(cmds))
	for i, cmd := range cmds {
		switch value, err := cmd.Result(); {
		case err == nil || redis.HasErrorPrefix(err, "WRONGTYPE"):
			records[i] = Record{value, true}
		case !errors.Is(err, redis.Nil):
			return nil, s.fail("reading players", err)
		}
	}
	return records, nil
}

// getEach reads the key of each name, in one round trip with what pipe already holds.
func (s *Store) getEach(ctx context.Context, pipe redis.Pipeliner, names []string, key func(string) string) []*redis.StringCmd {
	cmds := make([]*redis.StringCmd, len(names))
	for i, name := range names {
		cmds[i] = pipe.Get(ctx, key(name))
	}
	_, _ = pipe.Exec(ctx) // each command has its own error
	return cmds
}

// PlayersByBucket returns the players of the given buckets, sorted, each at its bucket's number.
func (s *Store) PlayersByBucket(ctx context.Context, buckets []int) ([][]string, error) {
	players := make([][]string, s.buckets)
	err := s.ScanPlayers(ctx, buckets, func(b int, page []string) { players[b] = append(players[b], page...) })
	kernel.Parallel(len(buckets), 1, func() func(int, int) {
		return func(i, _ int) {
			b := buckets[i]
			slices.Sort(players[b])
			players[b] = slices.Compact(players[b])
		}
	})
	return players, err
}

// ScanPlayers gives visit the players of some buckets, in no order, and some perhaps twice. It
// reads the buckets' own sets, because a SCAN can miss keys that move during a resharding.
func (s *Store) ScanPlayers(ctx context.Context, buckets []int, visit func(bucket int, page []string)) error {
	cursors := map[int]uint64{}
	for open := buckets; len(open) > 0; {
		var more []int
		err := eachBucket(ctx, s, open,
			func(pipe redis.Pipeliner, b int) *redis.ScanCmd {
				return pipe.SScan(ctx, s.bucketKey("players", b), cursors[b], "", 1000)
			},
			func(i int, cmd *redis.ScanCmd) {
				b := open[i]
				var page []string
				page, cursors[b] = cmd.Val()
				if visit(b, page); cursors[b] != 0 {
					more = append(more, b)
				}
			})
		if err != nil {
			return s.fail("listing players", err)
		}
		open = more
	}
	return nil
}

// CountPlayers returns how many players there are.
func (s *Store) CountPlayers(ctx context.Context) (players int, err error) {
	err = eachBucket(ctx, s, s.AllBuckets(),
		func(pipe redis.Pipeliner, b int) *redis.IntCmd { return pipe.SCard(ctx, s.bucketKey("players", b)) },
		func(_ int, cmd *redis.IntCmd) { players += int(cmd.Val()) })
	return players, s.fail("counting players", err)
}

// Players returns every player's id, sorted.
func (s *Store) Players(ctx context.Context) ([]string, error) {
	byBucket, err := s.PlayersByBucket(ctx, s.AllBuckets())
	if err != nil {
		return nil, err
	}
	return merged(byBucket), nil
}

// merged joins one or more sorted lists. For a million ids, sorting them again would take a second.
func merged(lists [][]string) []string {
	if len(lists) == 1 {
		return lists[0]
	}
	a, b := merged(lists[:len(lists)/2]), merged(lists[len(lists)/2:])
	all := make([]string, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0] < a[0] {
			a, b = b, a
		}
		all, a = append(all, a[0]), a[1:]
	}
	return append(append(all, a...), b...)
}

// ScanRecords calls visit with the records of players, a page at a time and in
// order, while it reads the next pages.
func (s *Store) ScanRecords(ctx context.Context, players []string, visit func(ids []string, records []Record) error) error {
	if len(players) <= pageSize {
		page, err := s.Records(ctx, players)
		if err != nil {
			return err
		}
		return visit(players, page)
	}
	pages := make(chan []Record, 2)
	running, scanning := errgroup.WithContext(ctx)
	running.Go(func() error {
		defer close(pages)
		for ids := range slices.Chunk(players, pageSize) {
			page, err := s.Records(scanning, ids)
			if err != nil {
				return err
			}
			select {
			case pages <- page:
			case <-scanning.Done():
				return scanning.Err()
			}
		}
		return nil
	})
	running.Go(func() error {
		rest := players
		for page := range pages {
			if err := visit(rest[:len(page)], page); err != nil {
				return err
			}
			rest = rest[len(page):]
		}
		return nil
	})
	return running.Wait()
}

// RandomPlayers returns at most about size players, and all of them if there are far fewer.
// A scan goes in the order of the ids' hashes, so its first page is a fair sample, and it
// needs no further right as SRANDMEMBER would.
func (s *Store) RandomPlayers(ctx context.Context, size int) (players []string, err error) {
	each := max(size/s.buckets, 1)
	for turn := 0; len(players) < size && turn*size < s.buckets && err == nil; turn++ {
		buckets := s.AllBuckets()[turn*size : min((turn+1)*size, s.buckets)]
		err = eachBucket(ctx, s, buckets,
			func(pipe redis.Pipeliner, b int) *redis.ScanCmd {
				return pipe.SScan(ctx, s.bucketKey("players", b), 0, "", int64(each))
			},
			func(_ int, cmd *redis.ScanCmd) {
				page, _ := cmd.Val()
				players = append(players, page[:min(len(page), each)]...)
			})
	}
	return players, s.fail("sampling players", err)
}

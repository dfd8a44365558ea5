package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"foldin/internal/plays"
	"foldin/internal/progress"
)

// pageSize is how many records one round trip reads.
const pageSize = 2000

// A storedRecord is what Redis holds under a record's key.
type storedRecord struct {
	value   []byte // empty, though not absent, if the key has another type
	absent  bool
	fetched bool // value is the Redis client's, and must not be written to
}

func (s storedRecord) open(r *Record) error {
	if s.absent {
		r.reset()
		return nil
	}
	return r.decode(s.value)
}

// replace sets s to a copy of value, in the same memory if it can.
func (s *storedRecord) replace(value []byte) {
	if s.fetched || cap(s.value) < len(value) {
		s.value = nil // append would double it
	}
	*s = storedRecord{value: append(s.value[:0], value...)}
}

// read fetches records. It uses GET, as MGET would take a key of the wrong
// type for a new player.
func (s *Store) read(ctx context.Context, players []string) ([]storedRecord, error) {
	if len(players) == 0 {
		return nil, nil
	}
	records := make([]storedRecord, len(players))
	for i, cmd := range s.getEach(ctx, players, s.recordKey) {
		switch value, err := cmd.Bytes(); {
		case err == nil:
			records[i] = storedRecord{value: value, fetched: true}
		case errors.Is(err, redis.Nil):
			records[i].absent = true
		case !redis.HasErrorPrefix(err, "WRONGTYPE"):
			return nil, s.fail("reading players", err)
		}
	}
	return records, nil
}

// getEach reads the key of each name, in one round trip.
func (s *Store) getEach(ctx context.Context, names []string, key func(string) string) []*redis.StringCmd {
	pipe, cmds := s.redis.Pipeline(), make([]*redis.StringCmd, len(names))
	for i, name := range names {
		cmds[i] = pipe.Get(ctx, key(name))
	}
	_, _ = pipe.Exec(ctx) // each command has its own error
	return cmds
}

// Player returns a player's record, which is empty if there is none.
func (s *Store) Player(ctx context.Context, id string) (r *Record, found bool, err error) {
	if err := checkPlayers(id); err != nil {
		return nil, false, err
	}
	stored, err := s.read(ctx, []string{id})
	if err != nil {
		return nil, false, err
	}
	r = new(Record)
	if err := stored[0].open(r); err != nil {
		return nil, false, fmt.Errorf("the record of player %q at %s is %w", id, s.recordKey(id), err)
	}
	return r, !stored[0].absent, nil
}

// Unknown returns those of players who have no record.
func (s *Store) Unknown(ctx context.Context, players []string) ([]string, error) {
	if err := checkPlayers(players...); err != nil {
		return nil, err
	}
	unknown := []string{}
	for ids := range slices.Chunk(players, pageSize) {
		stored, err := s.read(ctx, ids)
		if err != nil {
			return nil, err
		}
		for i, record := range stored {
			if record.absent {
				unknown = append(unknown, ids[i])
			}
		}
	}
	return unknown, nil
}

func checkPlayers(ids ...string) error {
	for _, id := range ids {
		if err := plays.CheckID(id); err != nil {
			return invalid("the player id %.40q %w", id, err)
		}
	}
	return nil
}

// playersByBucket returns each bucket's players, sorted. It reads the buckets'
// own sets, because a SCAN can miss keys that move during a resharding.
func (s *Store) playersByBucket(ctx context.Context) ([][]string, error) {
	players, cursors := make([][]string, s.buckets), make([]uint64, s.buckets)
	for open := s.allBuckets(); len(open) > 0; {
		var more []int
		err := eachBucket(ctx, s, open,
			func(pipe redis.Pipeliner, b int) *redis.ScanCmd {
				return pipe.SScan(ctx, s.bucketKey("players", b), cursors[b], "", 1000)
			},
			func(i int, cmd *redis.ScanCmd) {
				b := open[i]
				var page []string
				page, cursors[b] = cmd.Val()
				if players[b] = append(players[b], page...); cursors[b] != 0 {
					more = append(more, b)
				}
			})
		if err != nil {
			return nil, s.fail("listing players", err)
		}
		open = more
	}
	for b := range players {
		slices.Sort(players[b])
		players[b] = slices.Compact(players[b])
	}
	return players, nil
}

// Players returns every player's id, sorted.
func (s *Store) Players(ctx context.Context) ([]string, error) {
	byBucket, err := s.playersByBucket(ctx)
	players := slices.Concat(byBucket...)
	slices.Sort(players)
	return players, err
}

// Scan calls visit, in order, for each of players that has a record, which is
// valid during the call. It returns the players whose records are damaged.
func (s *Store) Scan(ctx context.Context, players []string, report progress.Func, visit func(id string, r *Record) error) (damaged []string, err error) {
	pages := make(chan []storedRecord, 2)
	running, scanning := errgroup.WithContext(ctx)
	running.Go(func() error {
		defer close(pages)
		for ids := range slices.Chunk(players, pageSize) {
			page, err := s.read(scanning, ids)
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
		var r Record
		done := 0
		for page := range pages {
			for i, stored := range page {
				id := players[done+i]
				err := stored.open(&r)
				if errors.Is(err, ErrDamaged) {
					damaged, err = append(damaged, id), nil
				} else if err == nil && !stored.absent {
					err = visit(id, &r)
				}
				if err != nil {
					return err
				}
			}
			done += len(page)
			report.Report("reading players", done, len(players))
		}
		return nil
	})
	return damaged, running.Wait()
}

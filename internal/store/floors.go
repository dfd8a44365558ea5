package store

import (
	"context"
	"errors"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// ErrBehind means that Redis lacks a decision that is known to have been made.
var ErrBehind = errors.New("a decision of the control topic is not in Redis yet, and a consumer is applying it")

// A Floor is the least offset that a bucket must have reached in a source. The
// zero value asks for nothing.
type Floor struct {
	Source string
	Offset int64
}

// ControlSource and a control topic's id are the source of the decisions in it.
const ControlSource = "control/"

// RefreshSource is the source of the walk that makes every list again.
const RefreshSource = "refresh"

// Reached returns each of the buckets' offset in a source.
func (s *Store) Reached(ctx context.Context, source string, buckets []int) ([]int64, error) {
	positions, err := s.positions(ctx, buckets, source)
	offsets := make([]int64, len(positions))
	for i := 0; i < len(positions) && err == nil; i++ {
		if text := positions[i][0]; text != "" {
			offsets[i], err = strconv.ParseInt(text, 10, 64)
			err = s.fail("reading positions from "+s.bucketKey("bucket", buckets[i]), err)
		}
	}
	return offsets, err
}

// askPositions adds to pipe a read of the position of each wanted player's bucket.
// Read before the player's own key, it can only understate what that holds.
func (s *Store) askPositions(ctx context.Context, pipe redis.Pipeliner, players []string, source func(i int) string) []*redis.StringCmd {
	cmds, asked := make([]*redis.StringCmd, len(players)), map[int]*redis.StringCmd{}
	for i, id := range players {
		if source := source(i); source != "" {
			b := s.Bucket(id)
			if asked[b] == nil {
				asked[b] = pipe.HGet(ctx, s.bucketKey("bucket", b), positionField+source)
			}
			cmds[i] = asked[b]
		}
	}
	return cmds
}

// getAbove is getEach for players, unless a bucket is below its player's floor.
func (s *Store) getAbove(ctx context.Context, pipe redis.Pipeliner, players []string, floors []Floor, key func(string) string) ([]*redis.StringCmd, error) {
	positions := s.askPositions(ctx, pipe, players, func(i int) string { return floors[i].Source })
	values := s.getEach(ctx, pipe, players, key)
	for i, position := range positions {
		if position == nil {
			continue
		}
		if offset, err := position.Int64(); unlessMissing(err) != nil {
			return nil, s.fail("reading positions", err)
		} else if offset < floors[i].Offset {
			return nil, ErrBehind
		}
	}
	return values, nil
}

// RecordsAbove is Records, or ErrBehind if a bucket is below its player's floor.
func (s *Store) RecordsAbove(ctx context.Context, players []string, floors []Floor) ([]Record, error) {
	cmds, err := s.getAbove(ctx, s.redis.Pipeline(), players, floors, s.RecordKey)
	if err != nil {
		return nil, err
	}
	return s.recordsOf(cmds)
}

// ListsAbove is to Lists what RecordsAbove is to Records. It gives "" for a list
// that may be from before the given edition, unless that is 0.
func (s *Store) ListsAbove(ctx context.Context, players []string, floors []Floor, edition int64) ([]string, error) {
	pipe := s.redis.Pipeline()
	var refreshes []*redis.StringCmd
	if edition != 0 {
		refreshes = s.askPositions(ctx, pipe, players, func(int) string { return RefreshSource })
	}
	cmds, err := s.getAbove(ctx, pipe, players, floors, s.listKey)
	if err != nil {
		return nil, err
	}
	lists, err := s.listsOf(cmds)
	for i := 0; i < len(refreshes) && err == nil; i++ {
		if epoch, done := parsePosition(refreshes[i].Val()); !done || epoch < edition {
			lists[i] = ""
		}
	}
	return lists, err
}

// Unrefreshed reports whether any of the buckets has neither finished the refresh of
// the given edition, nor begun that of a later one.
func (s *Store) Unrefreshed(ctx context.Context, buckets []int, edition int64) (bool, error) {
	all, err := s.allWalks(ctx, buckets, RefreshSource, func(epoch int64, done bool) bool { return epoch > edition || epoch == edition && done })
	return err == nil && !all, err
}

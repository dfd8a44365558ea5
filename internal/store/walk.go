package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"foldin/internal/clock"
	"foldin/internal/progress"
)

// A walk visits players once each, in order of id within each bucket. Its
// position in a bucket is "EPOCH after ID" or "EPOCH done", and moves in the
// commit. So a walk that was killed goes on where it stopped, and two at once
// share the work.
type walk struct {
	source  string
	epoch   int64 // a higher one starts afresh
	buckets []int
	// A bucket that is seen done in a later epoch than this needs nothing more.
	// Otherwise a walk could wait for ever while one edition follows another.
	needed int64
	step   string // for progress

	// players is called once every bucket is fenced, and returns sorted ids by bucket.
	players func(context.Context) ([][]string, error)
	edit    func(p *player) bool // nil only makes lists again
	unseen  bool                 // the players are thought to have no records
}

var errSuperseded = errors.New("a later run has taken over")

func (k *walk) after(id string) string { return strconv.FormatInt(k.epoch, 10) + " after " + id }
func (k *walk) done() string           { return strconv.FormatInt(k.epoch, 10) + " done" }

// run finishes the walk, and returns how many players it visited itself.
func (k *walk) run(ctx context.Context, s *Store, report progress.Func) (visited int, err error) {
	for {
		n, err := k.attempt(ctx, s.newWriter(0), report)
		if visited += n; !errors.Is(err, ErrMoved) {
			return visited, err
		}
		if err := k.awaitQuiet(ctx, s, 100*time.Millisecond+rand.N(200*time.Millisecond)); err != nil {
			return visited, err
		}
	}
}

// look returns the positions of the buckets that still matter, and forgets the others.
func (k *walk) look(ctx context.Context, s *Store) (positions []string, err error) {
	all, err := s.positions(ctx, k.buckets, k.source)
	if err != nil {
		return nil, err
	}
	buckets := k.buckets[:0]
	for i, p := range all {
		if epoch, done := parsePosition(p[0]); !done || epoch <= k.needed {
			buckets, positions = append(buckets, k.buckets[i]), append(positions, p[0])
		}
	}
	k.buckets = buckets
	return positions, nil
}

// parsePosition gives the epoch -1 for a bucket that has none.
func parsePosition(position string) (epoch int64, done bool) {
	number, rest, _ := strings.Cut(position, " ")
	epoch, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return -1, false
	}
	return epoch, rest == "done"
}

// awaitQuiet returns once nobody has moved the walk for a while.
func (k *walk) awaitQuiet(ctx context.Context, s *Store, while time.Duration) error {
	var before []string
	for {
		now, err := k.look(ctx, s)
		if err != nil || len(now) == 0 || slices.Equal(before, now) {
			return err
		}
		if before, err = now, clock.Sleep(ctx, while); err != nil {
			return err
		}
	}
}

// open fences the unfinished buckets, and returns a move to where each stands.
func (k *walk) open(ctx context.Context, w *writer) ([]*change, error) {
	positions, err := k.look(ctx, w.Store)
	if err != nil {
		return nil, err
	}
	var open []*change
	for i, position := range positions {
		m := move{k.source, position, position}
		switch n, done := parsePosition(position); {
		case n < k.epoch:
			m.to = k.after("")
		case n > k.epoch:
			if err := w.catchUp(ctx, n); err != nil {
				return nil, err
			}
			return nil, errSuperseded
		case done:
			continue
		}
		open = append(open, &change{bucket: k.buckets[i], moves: []move{m}})
	}
	return open, w.apply(ctx, open)
}

func (k *walk) attempt(ctx context.Context, w *writer, report progress.Func) (visited int, err error) {
	open, err := k.open(ctx, w)
	if err != nil || len(open) == 0 {
		return 0, err
	}
	players, err := k.players(ctx)
	if err != nil {
		return 0, err
	}
	left, total := make([][]string, len(players)), 0
	for _, c := range open {
		i, found := slices.BinarySearch(players[c.bucket], strings.TrimPrefix(c.moves[0].to, k.after("")))
		if found {
			i++
		}
		left[c.bucket] = players[c.bucket][i:]
		total += len(left[c.bucket])
	}
	for len(open) > 0 {
		var changes []*change
		size := 0
		for ; len(open) > 0 && size < singleBuckets*groupSize; open = open[1:] {
			c := k.next(open[0], &left[open[0].bucket])
			changes, size = append(changes, c), size+len(c.players)
		}
		if err := w.apply(ctx, changes); err != nil {
			return visited, err
		}
		visited += size
		report.Report(k.step, visited, total)
		open = append(open, slices.DeleteFunc(changes, func(c *change) bool { return c.moves[0].to == k.done() })...)
	}
	return visited, nil
}

// next returns the change that follows last, taking its players from left.
func (k *walk) next(last *change, left *[]string) *change {
	n := min(len(*left), groupSize)
	c := &change{bucket: last.bucket, fenced: true, unseen: k.unseen, players: (*left)[:n], moves: []move{{k.source, last.moves[0].to, k.done()}}}
	if *left = (*left)[n:]; len(*left) > 0 {
		c.moves[0].to = k.after(c.players[n-1])
	}
	if k.edit != nil {
		c.edit = func(_ int, p *player) bool { return k.edit(p) }
	}
	return c
}

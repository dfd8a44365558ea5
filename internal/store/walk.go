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

// A Walk visits players once each, in order of id within each bucket. Its
// position in a bucket is "EPOCH after ID" or "EPOCH done", and moves in the
// commit. So a walk that was killed goes on where it stopped, and two at once
// visit nobody twice: one waits while the other moves.
type Walk struct {
	Source  string
	Epoch   int64 // a higher one starts afresh
	Buckets []int
	Step    string // its name in reports of progress

	// Enough is an epoch: a bucket that is seen done in a later one needs nothing
	// more. Otherwise a walk could wait for ever while one epoch follows another.
	Enough int64

	// Players returns sorted ids by bucket, for at least the given ones. It is called once each
	// of them has taken a commit of this walk, and so refuses earlier editions.
	Players func(ctx context.Context, buckets []int) ([][]string, error)
	// NewChange returns the change for some players of a bucket, who may be none.
	NewChange func(bucket int, players []string) *Change
}

// ErrSuperseded ends a walk whose source has begun a later epoch.
var ErrSuperseded = errors.New("a later run has taken over")

func (k *Walk) after(id string) string { return strconv.FormatInt(k.Epoch, 10) + " after " + id }
func (k *Walk) done() string           { return strconv.FormatInt(k.Epoch, 10) + " done" }

// Run finishes the walk, and returns how many players it visited itself.
func (k *Walk) Run(ctx context.Context, w *Writer, report progress.Func) (visited int, err error) {
	for {
		n, err := k.attempt(ctx, w, report)
		if visited += n; !errors.Is(err, ErrMoved) {
			return visited, err
		}
		if err := k.awaitQuiet(ctx, w.Store, 100*time.Millisecond+rand.N(200*time.Millisecond)); err != nil {
			return visited, err
		}
	}
}

// DoneIn reports whether the walk has finished in the given buckets.
func (k *Walk) DoneIn(ctx context.Context, s *Store, buckets []int) (bool, error) {
	return s.allWalks(ctx, buckets, k.Source, func(epoch int64, done bool) bool { return done && epoch == k.Epoch })
}

// Finished reports whether every bucket has been done in the epoch Enough, or a later one.
func (k *Walk) Finished(ctx context.Context, s *Store) (bool, error) {
	// The last bucket is done last. Where it says no, a Cluster is spared a look at the others.
	for _, buckets := range [][]int{k.Buckets[max(0, len(k.Buckets)-1):], k.Buckets} {
		if all, err := s.allWalks(ctx, buckets, k.Source, func(epoch int64, done bool) bool { return done && epoch >= k.Enough }); !all {
			return false, err
		}
	}
	return true, nil
}

// allWalks reports whether a source's walk passes a test in each of the buckets. It is false with an error.
func (s *Store) allWalks(ctx context.Context, buckets []int, source string, passes func(epoch int64, done bool) bool) (bool, error) {
	positions, err := s.positions(ctx, buckets, source)
	return err == nil && !slices.ContainsFunc(positions, func(p []string) bool { return !passes(parsePosition(p[0])) }), err
}

// look returns the positions of the buckets that still matter, and forgets the others.
func (k *Walk) look(ctx context.Context, s *Store) (positions []string, err error) {
	all, err := s.positions(ctx, k.Buckets, k.Source)
	if err != nil {
		return nil, err
	}
	buckets := k.Buckets[:0]
	for i, p := range all {
		if epoch, done := parsePosition(p[0]); !done || epoch <= k.Enough {
			buckets, positions = append(buckets, k.Buckets[i]), append(positions, p[0])
		}
	}
	k.Buckets = buckets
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
func (k *Walk) awaitQuiet(ctx context.Context, s *Store, while time.Duration) error {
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

// open begins the walk in the unfinished buckets, and returns a change whose move
// ends where each stands.
func (k *Walk) open(ctx context.Context, w *Writer) ([]*Change, error) {
	positions, err := k.look(ctx, w.Store)
	if err != nil {
		return nil, err
	}
	var open []*Change
	for i, position := range positions {
		m := Move{k.Source, position, position}
		switch n, done := parsePosition(position); {
		case n < k.Epoch:
			m.To = k.after("")
		case n > k.Epoch:
			if err := w.catchUp(ctx, n); err != nil {
				return nil, err
			}
			return nil, ErrSuperseded
		case done:
			continue
		}
		c := k.NewChange(k.Buckets[i], nil)
		c.Moves, open = []Move{m}, append(open, c)
	}
	return open, w.Write(ctx, open)
}

func (k *Walk) attempt(ctx context.Context, w *Writer, report progress.Func) (visited int, err error) {
	open, err := k.open(ctx, w)
	if err != nil || len(open) == 0 {
		return 0, err
	}
	players, err := k.Players(ctx, k.Buckets)
	if err != nil {
		return 0, err
	}
	left, total := make([][]string, len(players)), 0
	for _, c := range open {
		i, found := slices.BinarySearch(players[c.Bucket], strings.TrimPrefix(c.Moves[0].To, k.after("")))
		if found {
			i++
		}
		left[c.Bucket] = players[c.Bucket][i:]
		total += len(left[c.Bucket])
	}
	for len(open) > 0 {
		var changes []*Change
		size := 0
		for ; len(open) > 0 && size < singleBuckets*GroupSize; open = open[1:] {
			c := k.next(open[0], &left[open[0].Bucket])
			changes, size = append(changes, c), size+len(c.Players)
		}
		if err := w.Write(ctx, changes); err != nil {
			return visited, err
		}
		visited += size
		report.Report(k.Step, visited, total)
		open = append(open, slices.DeleteFunc(changes, func(c *Change) bool { return c.Moves[0].To == k.done() })...)
	}
	return visited, nil
}

// next returns the change that follows last, taking its players from left.
func (k *Walk) next(last *Change, left *[]string) *Change {
	n := min(len(*left), GroupSize)
	c := k.NewChange(last.Bucket, (*left)[:n])
	c.Moves = []Move{{k.Source, last.Moves[0].To, k.done()}}
	if *left = (*left)[n:]; len(*left) > 0 {
		c.Moves[0].To = k.after(c.Players[n-1])
	}
	return c
}

// BucketsDone returns, for each of sources, in how many buckets its walk has finished.
func (s *Store) BucketsDone(ctx context.Context, sources []string) ([]int, error) {
	counts := make([]int, len(sources))
	if len(sources) == 0 {
		return counts, nil
	}
	all, err := s.positions(ctx, s.AllBuckets(), sources...)
	for _, positions := range all {
		for i, position := range positions {
			if _, done := parsePosition(position); done {
				counts[i]++
			}
		}
	}
	return counts, err
}

package namespace

import (
	"context"
	"strings"

	"foldin/internal/store"
)

// Counts says what became of events. The stored counts change in the commit, so
// each event is in them once.
type Counts struct {
	Events     int64            `json:"events"`     // added to totals
	Duplicates int64            `json:"duplicates"` // repeats of a round_id
	Erased     int64            `json:"erased"`     // from before their player was erased
	Rejected   map[string]int64 `json:"rejected"`   // by reason

	// A void that leaves a game unplayed takes its first play out of these again.
	FirstPlays  int64 `json:"first_plays"`  // of a game by a player
	Hits        int64 `json:"hits"`         // first plays that were in the player's list
	PopularHits int64 `json:"popular_hits"` // first plays that the popular list would have held
}

// The names of the stored counters.
const rejectedPrefix = "rejected:"

var counterNames = [...]string{"n:events", "n:duplicates", "n:erased", "n:first_plays", "n:hits", "n:popular_hits"}

func (c *Counts) counters() [len(counterNames)]*int64 {
	return [...]*int64{&c.Events, &c.Duplicates, &c.Erased, &c.FirstPlays, &c.Hits, &c.PopularHits}
}

func (c *Counts) reject(reason string, n int64) {
	if c.Rejected == nil {
		c.Rejected = map[string]int64{}
	}
	c.Rejected[reason] += n
}

func (c *Counts) add(more *Counts) {
	sums := c.counters()
	for i, n := range more.counters() {
		*sums[i] += *n
	}
	for reason, n := range more.Rejected {
		c.reject(reason, n)
	}
}

// stored returns the counts that are not zero, for a commit.
func (c *Counts) stored() (counts []store.Count) {
	for i, n := range c.counters() {
		if *n != 0 {
			counts = append(counts, store.Count{Name: counterNames[i], By: *n})
		}
	}
	for reason, n := range c.Rejected {
		counts = append(counts, store.Count{Name: rejectedPrefix + reason, By: n})
	}
	return counts
}

// Counts returns the namespace's counts since it began, and its number of players.
func (n *Namespace) Counts(ctx context.Context) (counts Counts, players int64, err error) {
	sums, players, err := n.Counters(ctx, "n:", rejectedPrefix)
	counts.Rejected = map[string]int64{}
	for i, counter := range counts.counters() {
		*counter = sums[counterNames[i]]
	}
	for name, sum := range sums {
		if reason, ok := strings.CutPrefix(name, rejectedPrefix); ok {
			counts.Rejected[reason] = sum
		}
	}
	return counts, players, err
}

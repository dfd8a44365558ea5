package namespace

import (
	"context"
	"fmt"
	"strings"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/store"
)

// Counts says what became of events. The stored counts change in the commit, so
// each event is in them once.
type Counts struct {
	Events     int64            `json:"events"`     // added to totals
	Duplicates int64            `json:"duplicates"` // repeats of a round_id
	Erased     int64            `json:"erased"`     // from before their player was erased
	Rejected   map[string]int64 `json:"rejected"`   // by reason

	Impressions int64 `json:"impressions"` // read from their topic

	// These are among Events.
	UnmatchedVoids int64 `json:"unmatched_voids"` // voids by id whose round has not come
	EarlyVoids     int64 `json:"early_voids"`     // those whose round has come since, and that are no longer unmatched
	InFiles        int64 `json:"in_files"`        // rounds that an imported file has too, by their times, and that count once
	WrongTimes     int64 `json:"wrong_times"`     // with a timestamp that cannot be read or lies in the future
	LongRounds     int64 `json:"long_rounds"`     // of over plays.LongRound each, as when seconds holds milliseconds

	LostChunks int64 `json:"lost_ledger_chunks"` // found damaged or missing

	// A void that leaves a game unplayed takes its first play out of these again.
	FirstPlays  int64 `json:"first_plays"`  // of a game by a player
	Hits        int64 `json:"hits"`         // first plays that were in the player's list
	PopularHits int64 `json:"popular_hits"` // first plays that the popular list would have held
}

// A rebuild resets the stored counters whose names have one of the two prefixes. It
// does not read impressions again, so their counter has neither.
const (
	roundsPrefix       = "n:"
	rejectedPrefix     = "rejected:" // and a reason
	impressionsCounter = "impressions"
)

// counterNames are the stored names of Counts.counters, in the same order.
var counterNames = [...]string{
	"n:events", "n:duplicates", "n:erased", "n:first_plays", "n:hits", "n:popular_hits",
	"n:unmatched_voids", "n:early_voids", "n:wrong_times", "n:long_rounds", "n:lost_chunks", "n:in_files", impressionsCounter,
}

func (c *Counts) counters() [len(counterNames)]*int64 {
	return [...]*int64{
		&c.Events, &c.Duplicates, &c.Erased, &c.FirstPlays, &c.Hits, &c.PopularHits,
		&c.UnmatchedVoids, &c.EarlyVoids, &c.WrongTimes, &c.LongRounds, &c.LostChunks, &c.InFiles, &c.Impressions,
	}
}

// countEvent counts an event that has been applied, and what is odd about it.
func (c *Counts) countEvent(round *player.Round, facts *player.Facts, now int64) {
	c.Events++
	if c.UnmatchedVoids += facts.Unmatched; facts.Unmatched < 0 {
		c.EarlyVoids++
	}
	if facts.InFile {
		c.InFiles++
	}
	if round.HasWrongTime(now) {
		c.WrongTimes++
	}
	if !round.Voided && round.HasLongRounds() {
		c.LongRounds++
	}
}

// Oddities describes the counted events that were out of the ordinary.
func (c *Counts) Oddities() (lines []string) {
	note := func(n int64, what string) {
		if n > 0 {
			lines = append(lines, fmt.Sprint(n, " ", what))
		}
	}
	note(c.UnmatchedVoids, "unmatched voids took nothing back: no round with their round_id is known")
	note(c.InFiles, "lie in the span of an imported file, and count once")
	note(c.WrongTimes, "had a timestamp that cannot be read or lies in the future, and took their Kafka record's")
	note(c.LongRounds, fmt.Sprintf("took over %.0f minutes a round: check that seconds does not hold milliseconds", plays.LongRound.Minutes()))
	note(c.LostChunks, "parts of the round ledger were damaged or missing, so their repeats and voids were not recognised")
	return lines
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
	sums, err := n.Counters(ctx, roundsPrefix, rejectedPrefix, impressionsCounter)
	counts.Rejected = map[string]int64{}
	for i, counter := range counts.counters() {
		*counter = sums[counterNames[i]]
	}
	for name, sum := range sums {
		if reason, ok := strings.CutPrefix(name, rejectedPrefix); ok {
			counts.Rejected[reason] = sum
		}
	}
	if err != nil {
		return counts, 0, err
	}
	number, err := n.CountPlayers(ctx)
	return counts, int64(number), err
}

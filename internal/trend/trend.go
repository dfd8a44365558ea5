// Package trend counts how many players have lately taken up each game.
//
// A first play counts as 1 at its own time, and halves with each half-life after
// that. The package reads no clock: "now" is the latest first play, so a backlog,
// a replay and an old file all give the trends that live traffic gave.
package trend

import (
	"encoding/binary"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"foldin/internal/format"
	"foldin/internal/plays"
)

// Spans is the number of half-lives that each game is counted over.
const Spans = 3

const day = 24 * 60 * 60

// halfLives are in seconds. They are part of the stored format.
var halfLives = [Spans]float64{day, 6 * day, 36 * day}

// Level is a game's first plays, decayed over each half-life, shortest first.
type Level [Spans]float64

// Kept returns the share of a count that is left after so many seconds.
func Kept(seconds int64) Level {
	kept := Level{1, 1, 1}
	if seconds != 0 {
		for span, halfLife := range halfLives {
			kept[span] = math.Exp2(-float64(seconds) / halfLife)
		}
	}
	return kept
}

// count is a level as it stood at a time.
type count struct {
	at    int64
	level Level
}

// plus returns the sum of two counts, at the later of their times.
func (c count) plus(d count) count {
	if c.at < d.at {
		c, d = d, c
	}
	for span, kept := range Kept(c.at - d.at) {
		c.level[span] += kept * d.level[span]
	}
	return c
}

// Counts is the first plays of games. The zero value has none. Reading it is safe
// for concurrent use, and a nil *Counts reads as an empty one.
type Counts struct {
	at    int64
	games map[string]count
}

// Of returns the counts of d's first plays up to a time in Unix seconds.
func Of(d *plays.Dataset, until int64) *Counts {
	byNumber := make([]count, len(d.Games))
	for pair, at := range d.First {
		if g := d.Game[pair]; at != 0 && int64(at) <= until {
			byNumber[g] = byNumber[g].plus(count{int64(at), Kept(0)})
		}
	}
	if d.Whole != nil { // live counts, which are of everybody, go on from these
		// A sample has a larger share of a rare game's players than of a popular one's.
		for g, sampled := range d.Counts() {
			for span := range Spans {
				byNumber[g].level[span] *= float64(d.Whole.ByGame[g]) / float64(max(sampled, 1))
			}
		}
	}
	c := new(Counts)
	for g, sum := range byNumber {
		c.add(d.Games[g], sum)
	}
	return c
}

// Add counts one first play, at Unix seconds. One with no time is left out. The
// order of calls changes the result only by rounding. The caller must keep out
// times in the future, because every other play would look old beside them.
func (c *Counts) Add(game string, at int64) { c.add(game, count{at, Kept(0)}) }

func (c *Counts) add(game string, more count) {
	if more.at <= 0 {
		return
	}
	if c.games == nil {
		c.games = map[string]count{}
	}
	// Assigning to a map replaces its key, and the caller's string may be part of a large buffer.
	c.games[strings.Clone(game)], c.at = c.games[game].plus(more), max(c.at, more.at)
}

// Merge adds other's first plays to c.
func (c *Counts) Merge(other *Counts) {
	if other == nil {
		return
	}
	for game, more := range other.games {
		c.add(game, more)
	}
}

// At returns the Unix seconds of the latest first play, or 0 if there is none.
func (c *Counts) At() int64 {
	if c == nil {
		return 0
	}
	return c.at
}

// Levels yields each game that has a first play, with its level as of At, in no set order.
func (c *Counts) Levels() iter.Seq2[string, Level] {
	return func(yield func(string, Level) bool) {
		if c == nil {
			return
		}
		for game, sum := range c.games {
			if !yield(game, count{at: c.at}.plus(sum).level) {
				return
			}
		}
	}
}

// The stored form is the format's number in one byte, and then each game in order
// of id: the id's length as a uvarint, the id, and a storedCount, little-endian.
const formatNumber = 1

type storedCount struct {
	At    int64
	Level Level
}

var errDamaged = errors.New("the trends are damaged or cut short")

// MarshalBinary returns the stored form. It never fails.
func (c *Counts) MarshalBinary() ([]byte, error) {
	data := []byte{formatNumber}
	if c == nil {
		return data, nil
	}
	for _, game := range slices.Sorted(maps.Keys(c.games)) {
		data = append(binary.AppendUvarint(data, uint64(len(game))), game...)
		data, _ = binary.Append(data, binary.LittleEndian, storedCount{c.games[game].at, c.games[game].level}) // numbers cannot fail
	}
	return data, nil
}

// UnmarshalBinary replaces c with what MarshalBinary wrote. For counts that a
// later release wrote, the error is a *format.LaterError.
func (c *Counts) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] == 0 {
		return errDamaged
	}
	if data[0] > formatNumber {
		return &format.LaterError{What: "the count of trends", Found: int(data[0]), Known: formatNumber}
	}
	var read Counts
	for data = data[1:]; len(data) > 0; {
		length, n := binary.Uvarint(data)
		if n <= 0 || length > uint64(len(data)-n) {
			return errDamaged
		}
		game, rest := data[n:n+int(length)], data[n+int(length):]
		var stored storedCount
		size, err := binary.Decode(rest, binary.LittleEndian, &stored)
		if err != nil || stored.At <= 0 || slices.ContainsFunc(stored.Level[:], func(v float64) bool { return !(v >= 0 && v < 1e18) }) {
			return errDamaged
		}
		read.add(string(game), count{stored.At, stored.Level})
		data = rest[size:]
	}
	*c = read
	return nil
}

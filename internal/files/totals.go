package files

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"sync"

	"foldin/internal/plays"
)

// Totals is a history file added up, packed in about a dozen bytes a pair.
// It is safe for concurrent use.
type Totals struct {
	players    []string
	histories  []packedHistory // in the order of players
	games      []string        // sorted
	categories map[string]string
	markets    map[string]PlayerMarket
	unit       string
	stats      Stats
	export     bool
	ignored    []string

	listed          []string              // the games, as pairs numbers them
	pairs           map[string][]pairRows // by player
	kept            *spill
	idSum           uint64 // 0 if no row has a round_id
	latest, written int64
	isLog, hasSpans bool
	hasUnknown      bool // some row has neither a time nor an id

	// countBare makes the file a log of rounds, in which a row that gives no
	// rounds is one, as an event is. Otherwise a void of one round could not
	// tell that it takes back all of a row that gives only its seconds.
	countBare bool

	digesting     sync.Once
	amountsDigest string
}

// Stats counts what a history file holds.
type Stats struct {
	Files   int `json:"files"`
	Rows    int `json:"rows"`    // not counting the header and empty rows
	Skipped int `json:"skipped"` // rows with no play, or left out by --where
	Players int `json:"players"`
	Games   int `json:"games"`
	Pairs   int `json:"pairs"`

	Repeats        int `json:"repeats"`         // rows that repeat a round_id of the file
	Shared         int `json:"shared_rows"`     // rows with no id that another of the files has too
	Undated        int `json:"undated_rows"`    // rows of play with no time
	UnmatchedVoids int `json:"unmatched_voids"` // voids by id whose round is not in the file
	WrongTimes     int `json:"wrong_times"`     // rows dated in the future, which count as having no time
	LongRounds     int `json:"long_rounds"`     // rows of over plays.LongRound a round
}

// Stats returns the file's counts.
func (t *Totals) Stats() Stats { return t.stats }

// IsExport reports whether a HistoryWriter wrote the file.
func (t *Totals) IsExport() bool { return t.export }

// Ignored returns the headings or keys that were not read, so that a misspelt one can be pointed out.
func (t *Totals) Ignored() []string { return t.ignored }

// Latest returns the Unix milliseconds of the latest row, or 0 if none has a time.
func (t *Totals) Latest() int64 { return t.latest }

// Written returns the Unix milliseconds at which the files were last changed, and so a time after
// which they hold no play. It is math.MaxInt64 for a pipe.
func (t *Totals) Written() int64 { return t.written }

// HasIDs reports whether any row has a round_id.
func (t *Totals) HasIDs() bool { return t.idSum != 0 }

// UndatedHaveIDs reports whether every row with no timestamp has a round_id.
func (t *Totals) UndatedHaveIDs() bool { return !t.hasUnknown }

// MostRowsOfAPair returns the largest Count that Rows gives.
func (t *Totals) MostRowsOfAPair() (most int) {
	for _, pairs := range t.pairs {
		for _, p := range pairs {
			most = max(most, p.count)
		}
	}
	return most
}

// IsTotals reports whether each row may sum up all of its pair's play: no pair has an
// id or several times, and no row says when its play began.
func (t *Totals) IsTotals() bool { return !t.isLog && !t.hasSpans }

// Players returns the sorted ids. The caller must not change them.
func (t *Totals) Players() []string { return t.players }

// Games returns the sorted ids. The caller must not change them.
func (t *Totals) Games() []string { return t.games }

// Categories maps each game that has a game_category to the one in its last
// such row. The caller must not change it.
func (t *Totals) Categories() map[string]string { return t.categories }

// Markets has the market of each player whose rows give one. That may be a player with
// no play, whom Players lacks. They are no part of Digest. The caller must not change it.
func (t *Totals) Markets() map[string]PlayerMarket { return t.markets }

// History returns the plays of Players()[i], in buf's memory if they fit. Each total
// is the plain sum of its rows, as the stream's is, so it is negative if the file voids
// a round of another file. plays.Total.Standing says what is left of one.
func (t *Totals) History(i int, buf plays.History) plays.History {
	buf = buf[:0]
	var e entry
	for packed := t.histories[i].entries; len(buf) < t.histories[i].games; {
		packed = e.read(packed)
		buf = append(buf, e.play(t.games[e.game], e.total(t.countBare)))
	}
	return buf
}

// Visits returns the latest visits of Players()[i], in buf's memory if they fit.
// They come from the rows that have a time and are not voids.
func (t *Totals) Visits(i int, buf plays.Visits) plays.Visits {
	var (
		e    entry
		room [2 * plays.MaxVisits]plays.Stop
	)
	stops := room[:0]
	for packed := t.histories[i].entries; len(packed) > 0; {
		packed = e.read(packed)
		stops = e.appendStop(stops)
	}
	return t.tail(stops, buf)
}

// tail returns the latest visits among stops, in buf's memory. It sorts stops
// first, because adding visits in order of time moves none of them.
func (t *Totals) tail(stops []plays.Stop, buf plays.Visits) plays.Visits {
	slices.Sort(stops)
	buf = buf[:0]
	for _, s := range stops {
		buf = buf.Add(plays.Visit{Game: t.games[s.Game()], At: s.At()})
	}
	return buf
}

// Digest identifies the file by its amounts and its round ids. It is a stored format.
func (t *Totals) Digest() string {
	if !t.HasIDs() {
		return t.AmountsDigest()
	}
	hash := sha256.Sum256(binary.LittleEndian.AppendUint64([]byte(t.AmountsDigest()), t.idSum))
	return hex.EncodeToString(hash[:16])
}

// AmountsDigest identifies each pair's amounts as the file writes them, and the time of
// its latest row, whatever the file's format, spelling or order of rows. Imports
// are remembered by it, so it is a stored format: a change to it would let an old
// file count twice. First plays and visits are therefore no part of it.
func (t *Totals) AmountsDigest() string {
	t.digesting.Do(func() { t.amountsDigest = t.digestAmounts() })
	return t.amountsDigest
}

func (t *Totals) digestAmounts() string {
	numbers, games := make([]uint32, len(t.games)), uint32(0)
	var sums []entry
	for i, unseen := 0, len(t.games); i < len(t.histories) && unseen > 0; i++ {
		sums = t.amounts(i, sums)
		for j := range sums {
			unseen -= 1 - int(numbers[sums[j].game])
			numbers[sums[j].game] = 1
		}
	}
	appendText := func(dst []byte, s string) []byte { return append(binary.AppendUvarint(dst, uint64(len(s))), s...) }
	var buf []byte
	for g, id := range t.games {
		if numbers[g] != 0 {
			buf, numbers[g], games = appendText(buf, id), games, games+1
		}
	}
	hash := sha256.New()
	buf = append(binary.AppendUvarint([]byte("totals 1\n"), uint64(games)), buf...)
	for i, player := range t.players {
		if sums = t.amounts(i, sums); len(sums) == 0 {
			continue
		}
		buf = binary.AppendUvarint(appendText(buf, player), uint64(len(sums)))
		for j := range sums {
			buf = sums[j].appendFixed(slices.Grow(buf, entryRoom), numbers[sums[j].game])
		}
		hash.Write(buf)
		buf = buf[:0]
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// amounts returns player i's sums, without the pairs that have only visits, in buf's memory.
func (t *Totals) amounts(i int, buf []entry) []entry {
	h, kept := &t.histories[i], 0
	buf = slices.Grow(buf[:0], h.games)[:h.games]
	packed := h.entries
	for range h.games {
		if packed = buf[kept].read(packed); buf[kept].flags&noAmount == 0 {
			kept++
		}
	}
	return buf[:kept]
}

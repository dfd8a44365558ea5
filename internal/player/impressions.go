package player

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"
)

// How impressions are remembered. The times are in seconds.
const (
	MostShownGames = 256 // the latest are kept
	mostRows       = 24

	passesHalfLife = 3 * 24 * 60 * 60
	mostPasses     = 15 // so that every game is back within nine days
	passUnits      = 16 // in one pass, as stored

	keptFor  = 30 * 24 * 60 * 60
	shownFor = 24 * 60 * 60 // a first play this soon after an impression is its hit
	lateBy   = 60           // an impression further behind a game's latest is taken for one that is read again
)

// Impressions is what a player has been shown lately. The zero value is nothing.
type Impressions struct {
	// shown is the entries in order of hash. They stay in their stored form, so that a
	// round, which reads and writes the whole record, need only copy them.
	shown []byte
	last  int64 // Unix seconds of the latest

	rows       []RowPlay
	experiment int64 // the start of the one that rows has counts of
}

// RowPlay is what a player did with one row during an experiment.
type RowPlay struct {
	Name              string
	Impressions, Hits int64
}

// An entry is one game: its hash (4 bytes), the Unix seconds at which it was last shown (4),
// its passes at that time (1), and the place in rows of the row that showed it (1).
type entry []byte

const entryBytes = 10

func (e entry) hash() uint32 { return binary.LittleEndian.Uint32(e) }
func (e entry) at() int64    { return int64(binary.LittleEndian.Uint32(e[4:])) }
func (e entry) row() int     { return int(e[9]) }

func (e entry) passes(now int64) float32 {
	return float32(e[8]) / passUnits * float32(math.Exp2(-float64(max(now-e.at(), 0))/passesHalfLife))
}

// HashOf returns the number that Impressions knows a game's main id by.
func HashOf(game string) uint32 { return uint32(xxhash.Sum64String(game)) }

// Len returns how many games are remembered.
func (m *Impressions) Len() int { return len(m.shown) / entryBytes }

// Hash returns a number that changes with what has been shown.
func (m *Impressions) Hash() uint64 { return xxhash.Sum64(m.shown) }

// Last returns the Unix seconds of the latest impression, or 0.
func (m *Impressions) Last() int64 { return m.last }

// AreSent reports whether the player's lobby has sent any impression lately, at Unix seconds now.
func (m *Impressions) AreSent(now int64) bool { return m.last != 0 && now < m.last+keptFor }

func (m *Impressions) entry(i int) entry { return m.shown[i*entryBytes:][:entryBytes] }

// find returns where a game's entry is, or would be inserted.
func (m *Impressions) find(hash uint32) (int, bool) {
	i := sort.Search(m.Len(), func(i int) bool { return m.entry(i).hash() >= hash })
	return i, i < m.Len() && m.entry(i).hash() == hash
}

// Passes returns how often a game has been shown and not played, with each time counting less
// as it ages, at Unix seconds now.
func (m *Impressions) Passes(hash uint32, now int64) float32 {
	if i, found := m.find(hash); found {
		return m.entry(i).passes(now)
	}
	return 0
}

// ShownGame is what is remembered of one game.
type ShownGame struct {
	Hash   uint32
	Passes float32
	At     int64 // Unix seconds at which it was last shown
}

// PassedOver yields the games whose Passes are above a number.
func (m *Impressions) PassedOver(above float32, now int64) iter.Seq[ShownGame] {
	return func(yield func(ShownGame) bool) {
		for i := range m.Len() {
			e := m.entry(i)
			if float32(e[8]) <= above*passUnits {
				continue
			}
			if passes := e.passes(now); passes > above && !yield(ShownGame{e.hash(), passes, e.at()}) {
				return
			}
		}
	}
}

// ShownIn returns the row that gets the credit if a game is first played at Unix seconds at.
func (m *Impressions) ShownIn(game string, at int64) (row string, shown bool) {
	i, found := m.find(HashOf(game))
	if !found {
		return "", false
	}
	e := m.entry(i)
	if onlyAfter := at < e.at()-lateBy && e.passes(0) <= 1; onlyAfter || at >= e.at()+shownFor {
		return "", false
	}
	return m.rows[e.row()].Name, true
}

// RowsIn returns the player's rows during the experiment that started at that time.
func (m *Impressions) RowsIn(experiment int64) []RowPlay {
	if m.experiment != experiment {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.rows), func(r RowPlay) bool { return r.Impressions+r.Hits == 0 })
}

// note counts one more pass of a game. Playing it clears the passes until then.
func (m *Impressions) note(hash uint32, at, lastPlayed int64, row int) {
	i, found := m.find(hash)
	if !found {
		var fresh [entryBytes]byte
		binary.LittleEndian.PutUint32(fresh[:], hash)
		m.shown = slices.Insert(m.shown, i*entryBytes, fresh[:]...)
	}
	e := m.entry(i)
	if at < e.at()-lateBy {
		return
	}
	var passes float32
	if lastPlayed < e.at() {
		passes = e.passes(at)
	}
	binary.LittleEndian.PutUint32(e[4:], uint32(max(at, e.at())))
	e[8], e[9], m.last = byte(min(passes+1, mostPasses)*passUnits+0.5), byte(row), max(m.last, at)
}

// trim forgets the games that were shown long ago, and the oldest of too many.
func (m *Impressions) trim(now int64) {
	since, spare := now-keptFor, 0 // spare is how many of exactly that age may stay
	if over := m.Len() - MostShownGames; over > 0 {
		times := make([]int64, m.Len())
		for i := range times {
			times[i] = m.entry(i).at()
		}
		slices.Sort(times)
		since = max(since, times[over-1])
		for _, at := range times[over:] {
			if at == since {
				spare++
			}
		}
	}
	kept := m.shown[:0]
	for i := range m.Len() {
		e := m.entry(i)
		if e.at() == since {
			spare--
		}
		if e.at() > since || e.at() == since && spare >= 0 {
			kept = append(kept, e...)
		}
	}
	m.shown = kept
}

// placeOfRow returns where a row is in rows. If there is no room for it, it takes the place
// of one that nothing needs any more, or else counts as OtherRows.
func (m *Impressions) placeOfRow(name string) int {
	if i := slices.IndexFunc(m.rows, func(r RowPlay) bool { return r.Name == name }); i >= 0 {
		return i
	}
	if len(m.rows) < mostRows || name == OtherRows {
		m.rows = append(m.rows, RowPlay{Name: name})
		return len(m.rows) - 1
	}
	var used [mostRows + 1]bool
	for i := range m.Len() {
		used[m.entry(i).row()] = true
	}
	for i, row := range m.rows[:mostRows] {
		if !used[i] && row.Impressions+row.Hits == 0 && row.Name != OtherRows {
			m.rows[i].Name = name
			return i
		}
	}
	return m.placeOfRow(OtherRows)
}

// rowIn returns a row's counts in an experiment, and drops those of an earlier one.
func (m *Impressions) rowIn(experiment int64, row int) *RowPlay {
	if m.experiment != experiment {
		m.experiment = experiment
		for i := range m.rows {
			m.rows[i] = RowPlay{Name: m.rows[i].Name}
		}
	}
	return &m.rows[row]
}

// withdrawHit takes back a hit of the row in that place, if it still has the experiment's counts.
// A row with hits keeps its place.
func (m *Impressions) withdrawHit(experiment int64, row int) {
	if m.experiment == experiment && row >= 0 && row < len(m.rows) {
		m.rows[row].Hits = max(0, m.rows[row].Hits-1)
	}
}

func (m *Impressions) emptied() Impressions { return Impressions{shown: m.shown[:0], rows: m.rows[:0]} }

func (m *Impressions) clone() Impressions {
	return Impressions{slices.Clone(m.shown), m.last, slices.Clone(m.rows), m.experiment}
}

// appendImpressions writes the latest time, the experiment, a count and each row with its
// counts, and a count and the entries.
func (r *Record) appendImpressions(dst []byte) []byte {
	m := &r.Impressions
	dst = appendNumbers(dst, m.last, m.experiment, int64(len(m.rows)))
	for _, row := range m.rows {
		dst = appendNumbers(appendText(dst, row.Name), row.Impressions, row.Hits)
	}
	return append(appendNumbers(dst, int64(m.Len())), m.shown...)
}

func (r *Record) readImpressions(in *reader) {
	m := &r.Impressions
	m.last, m.experiment = in.number(), in.number()
	for n := in.length(); n > 0 && !in.broken; n-- {
		m.rows = append(m.rows, RowPlay{in.name(), in.number(), in.number()})
	}
	m.shown = append(m.shown, in.bytes(in.length()*entryBytes)...)
	for i := range m.Len() {
		in.broken = in.broken || m.entry(i).row() >= len(m.rows)
	}
	in.broken = cmp.Or(in.broken, len(m.rows) > mostRows+1)
}

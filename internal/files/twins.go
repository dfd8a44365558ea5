package files

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/ledger"
)

// The files of one import may be the shards of one table, whose rows add up, or exports
// that overlap. Rows with a round_id count once either way. For the others, two files
// overlap if they have the very same rows in the time that both cover.
//
// To find such files in one pass, each keeps its earliest and its latest rows as
// witnesses, and the files that are read later look for them. Small files go first, so
// that one which lies within another is found. If any overlap, all are read again, and
// the later file's rows of the shared time are left out.

const witnessCount = 16

// A twinRow is a row with no id. Its time is 0 if it has none.
type twinRow struct {
	at   int64
	hash uint64
}

func compareTwins(a, b twinRow) int {
	if a.at != b.at {
		return cmp.Compare(a.at, b.at)
	}
	return cmp.Compare(a.hash, b.hash)
}

// A span is from one Unix second to another. The zero value is no span.
type span struct {
	from, to int64
	isSet    bool
}

func (s span) holds(at int64) bool { return s.isSet && s.from <= at && at <= s.to }

func (s *span) widen(other span) {
	if !s.isSet {
		*s = other
	} else if other.isSet {
		s.from, s.to = min(s.from, other.from), max(s.to, other.to)
	}
}

// witnesses are the earliest and the latest rows of a file, each sorted.
type witnesses struct{ earliest, latest []twinRow }

func (w *witnesses) add(row twinRow) {
	if len(w.earliest) < witnessCount || compareTwins(row, w.earliest[witnessCount-1]) < 0 {
		if i, found := slices.BinarySearchFunc(w.earliest, row, compareTwins); !found {
			w.earliest = slices.Insert(w.earliest, i, row)
			w.earliest = w.earliest[:min(len(w.earliest), witnessCount)]
		}
	}
	if len(w.latest) < witnessCount || compareTwins(row, w.latest[0]) > 0 {
		if i, found := slices.BinarySearchFunc(w.latest, row, compareTwins); !found {
			w.latest = slices.Insert(w.latest, i, row)
			w.latest = slices.Delete(w.latest, 0, max(len(w.latest)-witnessCount, 0))
		}
	}
}

func (w *witnesses) span() span {
	if len(w.earliest) == 0 {
		return span{}
	}
	return span{w.earliest[0].at, w.latest[len(w.latest)-1].at, true}
}

type twinFile struct {
	name string
	witnesses
	withIDs span // of its dated rows that have one
}

// A twinOverlap is the time that two files share.
type twinOverlap struct {
	span
	files [2]int    // the one that is read first, and the one whose rows are left out
	sums  [2]uint64 // of the hashes of their rows in it
}

// twinSearch looks for files that overlap. Files are known by their input's number.
type twinSearch struct {
	files    map[int]*twinFile
	owners   map[uint64][]int // of each witness
	overlaps []twinOverlap
	again    bool // this is the second reading
}

// twinWatch is one goroutine's part in the search of one file.
type twinWatch struct {
	search *twinSearch
	file   int
	twinFile
	found    map[uint64]bool // the earlier files' witnesses
	overlaps map[int]uint64  // this file's, by index, with the sum of its rows
	leftOut  int
}

func (s *twinSearch) watch(file int) *twinWatch {
	w := &twinWatch{search: s, file: file, found: map[uint64]bool{}, overlaps: map[int]uint64{}}
	for i := range s.overlaps {
		if s.again && slices.Contains(s.overlaps[i].files[:], file) {
			w.overlaps[i] = 0
		}
	}
	return w
}

// keeps sees a row, and reports whether it counts.
func (w *twinWatch) keeps(player []byte, game string, round *ledger.Entry) bool {
	at := round.At / 1000 // one of two exports may drop the fractions
	if round.Hash != 0 {
		if at != 0 {
			w.withIDs.widen(span{at, at, true})
		}
		return true
	}
	row := twinRow{at, xxhash.Sum64(player)}
	for _, n := range [...]uint64{xxhash.Sum64String(game), uint64(at), uint64(round.Rounds), uint64(round.Millis), uint64(round.Flags)} {
		row.hash = (row.hash ^ n) * 0x9e3779b97f4a7c15
		row.hash ^= row.hash >> 29
	}
	if !w.search.again {
		if w.add(row); w.search.owners[row.hash] != nil {
			w.found[row.hash] = true
		}
		return true
	}
	keep := true
	for i := range w.overlaps {
		if o := &w.search.overlaps[i]; o.holds(at) {
			w.overlaps[i] += row.hash
			keep = keep && o.files[0] == w.file
		}
	}
	if !keep {
		w.leftOut++
	}
	return keep
}

// finishFile takes in what the readers of one file have seen.
func (s *twinSearch) finishFile(name string, watches []*twinWatch) {
	file, number, found := &twinFile{name: name}, watches[0].file, map[uint64]bool{}
	for _, w := range watches {
		for i, sum := range w.overlaps {
			s.overlaps[i].sums[slices.Index(s.overlaps[i].files[:], number)] += sum
		}
		for _, row := range slices.Concat(w.earliest, w.latest) {
			file.add(row)
		}
		file.withIDs.widen(w.withIDs)
		maps.Copy(found, w.found)
	}
	if s.again {
		return
	}
	suspects := map[int]bool{}
	for hash := range found {
		for _, other := range s.owners[hash] {
			suspects[other] = true
		}
	}
	for _, other := range slices.Sorted(maps.Keys(suspects)) {
		earlier, own := s.files[other], file.span()
		if allFound(earlier.earliest, own, found) || allFound(earlier.latest, own, found) {
			shared := span{max(own.from, earlier.span().from), min(own.to, earlier.span().to), true}
			s.overlaps = append(s.overlaps, twinOverlap{span: shared, files: [2]int{other, number}})
		}
	}
	s.files[number] = file
	for _, row := range slices.Concat(file.earliest, file.latest) {
		s.owners[row.hash] = append(s.owners[row.hash], number)
	}
}

// allFound reports whether some of rows lie within a file's span, and it has all of those.
func allFound(rows []twinRow, within span, found map[uint64]bool) bool {
	return slices.ContainsFunc(rows, func(row twinRow) bool { return within.holds(row.at) }) &&
		!slices.ContainsFunc(rows, func(row twinRow) bool { return within.holds(row.at) && !found[row.hash] })
}

// What to do about files that are refused, in an import and in a command that has no --add.
const (
	importAdvice = "import them one after the other, or use --add if each row is play of its own"
	joinAdvice   = "leave one out, or join them into one file if each row is play of its own"
)

// check refuses files of which it cannot be told what they share.
func (s *twinSearch) check(advice string) error {
	for _, o := range s.overlaps {
		if o.sums[0] != o.sums[1] {
			return fmt.Errorf("%s and %s have some of the same rows and not others, with no round ids to show whether those are the same play: %s",
				s.files[o.files[0]].name, s.files[o.files[1]].name, advice)
		}
	}
	var named, unnamed []*twinFile
	for _, number := range slices.Sorted(maps.Keys(s.files)) {
		if f := s.files[number]; f.withIDs.isSet && len(f.earliest) == 0 {
			named = append(named, f)
		} else if !f.withIDs.isSet && f.span().to != 0 {
			unnamed = append(unnamed, f)
		}
	}
	for _, a := range named {
		for _, b := range unnamed {
			if own := b.span(); max(a.withIDs.from, own.from) < min(a.withIDs.to, own.to) {
				return fmt.Errorf("%s has round ids and %s has none, and their times overlap: %s", a.name, b.name, advice)
			}
		}
	}
	return nil
}

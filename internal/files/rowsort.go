package files

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/ledger"
)

const (
	// sortBytes is the most logged rows that a sorter has in memory. A longer share of
	// the log is split until its parts fit, so memory does not follow a file's length.
	sortBytes = 2 << 20

	// maxSplits is enough to part any two ids that differ in their last 24 bits.
	maxSplits = 5
)

var errOneID = fmt.Errorf("one round_id has over %d MiB of rows; check that the column names single rounds", sortBytes>>20)

// A rowSorter sorts out one shard of the log after another, in the same memory.
type rowSorter struct {
	*shardWriter
	kept    *spill // nil if the rows are not wanted afterwards
	scratch spill  // for the parts of a shard that is too long
	pairs   map[string][]pairRows
	isLog   bool   // some pair has an id or several rows
	idSum   uint64 // of a hash of each player and id
	stats   Stats

	ofShard map[string]*pairRows // by player and game, as they are logged
	loaded  []byte
	links   []rowLink
	latest  []int32 // a hash table of links
	places  []int32 // of one pair's rows in loaded
	order   []uint64
	packed  []byte
	rows    []ledger.Entry // of one id
	bare    []bool         // which of them give a time and no rounds
}

// A rowLink is where a loaded row's pair and its length are, and the link of the pair's row before.
type rowLink struct{ pairAt, at, before int32 }

const noLink = 0

// sortOutRows adds the rows with ids to the writers' sums, and keeps in t the rows
// of each pair that has ids or several.
func (t *Totals) sortOutRows(writers []*shardWriter, keep bool) error {
	if keep {
		t.kept, t.pairs = &spill{room: writers[0].log.spill.room}, map[string][]pairRows{}
	}
	var logs []*rowLog
	for _, w := range writers {
		logs = append(logs, w.log)
	}
	sorters := make([]rowSorter, len(writers))
	var next atomic.Int32
	inParallel(len(writers), func(i int) {
		s := &sorters[i]
		s.shardWriter, s.kept, s.pairs, s.scratch.room = writers[i], t.kept, map[string][]pairRows{}, sortBytes/2
		for shard := next.Add(1) - 1; shard < shardCount && s.err == nil; shard = next.Add(1) - 1 {
			s.err = s.sortShard(logShare{logs, int(shard)})
		}
	})
	for i := range sorters {
		s := &sorters[i]
		if s.err != nil {
			return s.err
		}
		t.isLog, t.idSum = t.isLog || s.isLog, t.idSum+s.idSum
		t.stats.Repeats, t.stats.UnmatchedVoids = t.stats.Repeats+s.stats.Repeats, t.stats.UnmatchedVoids+s.stats.UnmatchedVoids
		for player, pairs := range s.pairs {
			t.pairs[player] = append(t.pairs[player], pairs...)
		}
	}
	return nil
}

func (s *rowSorter) sortShard(shard logShare) error {
	defer s.scratch.clear()
	s.ofShard = map[string]*pairRows{}
	if err := s.sortShare(shard, 0); err != nil {
		return err
	}
	for pair, rows := range s.ofShard {
		if rows.count == 1 && !rows.hasIDs {
			continue // its sum says as much
		}
		if s.isLog = true; s.kept != nil {
			player := pair[:len(pair)-4]
			s.pairs[player] = append(s.pairs[player], *rows)
		}
	}
	return nil
}

// sortShare sorts out a share that has been split depth times.
func (s *rowSorter) sortShare(share logShare, depth int) error {
	if share.size() <= sortBytes {
		s.loaded = s.loaded[:0]
		err := share.each(func(block []byte) error {
			s.loaded = append(s.loaded, block...)
			return nil
		})
		if err != nil {
			return err
		}
		return s.sortLoaded(depth <= 1)
	}
	if depth == maxSplits {
		return errOneID
	}
	finer, err := share.split(&s.scratch, depth)
	for part := 0; err == nil && part < len(finer.parts); part++ {
		err = s.sortShare(logShare{[]*rowLog{finer}, part}, depth+1)
	}
	return err
}

// sortLoaded gathers the rows of each pair. With wholePairs, no other part has any more of them.
func (s *rowSorter) sortLoaded(wholePairs bool) error {
	s.linkRows()
	for _, latest := range s.latest {
		if latest == noLink {
			continue
		}
		hasIDs := false
		s.places = s.places[:0]
		for i := latest; i != noLink; i = s.links[i].before {
			at := s.links[i].at
			s.places, hasIDs = append(s.places, at), hasIDs || s.rowAt(at)[0]&rowHasID != 0
		}
		if wholePairs && !hasIDs && len(s.places) == 1 {
			continue
		}
		if err := s.sortPair(string(s.pairOf(latest)), hasIDs); err != nil {
			return err
		}
	}
	return nil
}

// linkRows links each loaded row to its pair's row before, and leaves each pair's last link in
// s.latest. In a file of totals every row is a new pair, for which a map is too slow.
func (s *rowSorter) linkRows() {
	const shortestLogged = 12
	slots := 2 << bits.Len(uint(len(s.loaded)/shortestLogged/2))
	s.links, s.latest = append(s.links[:0], rowLink{}), append(s.latest[:0], make([]int32, slots)...)
	for rest := s.loaded; len(rest) > 0; {
		pairAt := int32(len(s.loaded) - len(rest) + 2)
		var pair []byte
		pair, _, rest = cutLogged(rest)
		slot := int(maphash.Bytes(pairSeed, pair)) & (slots - 1)
		for s.latest[slot] != noLink && !bytes.Equal(s.pairOf(s.latest[slot]), pair) {
			slot = (slot + 1) & (slots - 1)
		}
		s.links, s.latest[slot] = append(s.links, rowLink{pairAt, pairAt + int32(len(pair)), s.latest[slot]}), int32(len(s.links))
	}
}

var pairSeed = maphash.MakeSeed()

func (s *rowSorter) pairOf(link int32) []byte { return s.loaded[s.links[link].pairAt:s.links[link].at] }

func (s *rowSorter) rowAt(place int32) []byte { return s.loaded[place+1:][:s.loaded[place]] }

// sortPair counts and keeps the rows at s.places.
func (s *rowSorter) sortPair(pair string, hasIDs bool) error {
	rows := s.ofShard[pair]
	if rows == nil {
		rows = &pairRows{game: binary.LittleEndian.Uint32([]byte(pair[len(pair)-4:]))}
		s.ofShard[pair] = rows
	}
	rows.count, rows.hasIDs = rows.count+len(s.places), rows.hasIDs || hasIDs
	if hasIDs {
		s.orderByID()
		s.addUpIDs(pair[:len(pair)-4], rows.game)
	}
	if s.kept == nil {
		return nil
	}
	s.packed = s.packed[:0]
	for _, at := range s.places {
		s.packed = append(s.packed, s.rowAt(at)...)
	}
	return s.kept.put(&rows.blocks, s.packed)
}

// orderByID orders s.places by id and then by time, whatever order the file had. It
// sorts plain numbers first, which settles nearly everything and is much faster.
func (s *rowSorter) orderByID() {
	const placeBits = 22
	var _ [1<<placeBits - sortBytes]struct{} // compiles only while every place fits
	s.order = s.order[:0]
	for _, at := range s.places {
		key := uint64(at)
		if row := s.rowAt(at); row[0]&rowHasID != 0 {
			key |= hashAt(row[len(row)-hashBytes:]) << placeBits
		}
		s.order = append(s.order, key)
	}
	slices.Sort(s.order)
	for from, to := 0, 0; from < len(s.order); from = to {
		for ; to < len(s.order) && s.order[to]>>placeBits == s.order[from]>>placeBits; to++ {
			s.places[to] = int32(s.order[to] & (1<<placeBits - 1))
		}
		if to-from > 1 {
			slices.SortFunc(s.places[from:to], s.compareRows)
		}
	}
}

func (s *rowSorter) compareRows(i, j int32) int {
	a, _ := readRow(s.rowAt(i), true)
	b, _ := readRow(s.rowAt(j), true)
	return cmp.Or(cmp.Compare(a.Hash, b.Hash), cmp.Compare(a.At, b.At), cmp.Compare(a.Flags, b.Flags), cmp.Compare(a.Rounds, b.Rounds), cmp.Compare(a.Millis, b.Millis))
}

// addUpIDs gives the sums what each id at s.places comes to.
func (s *rowSorter) addUpIDs(player string, game uint32) {
	s.setPlayer(player)
	weight := xxhash.Sum64String(player) | 1
	s.rows = s.rows[:0]
	for _, at := range s.places {
		row, _ := readRow(s.rowAt(at), true)
		if row.Hash == 0 {
			continue // it is in the sums already
		}
		if len(s.rows) > 0 && row.Hash != s.rows[0].Hash {
			s.addUpID(game)
			s.rows = s.rows[:0]
		}
		s.bare = append(s.bare[:len(s.rows)], s.rowAt(at)[0]&rowIsBare != 0)
		if s.rows = append(s.rows, row); len(s.rows) == 1 {
			s.idSum += weight * row.Hash
		}
	}
	s.addUpID(game)
}

// addUpID adds up s.rows, which are those of one id. As in the stream, a round that is
// voided leaves its time.
func (s *rowSorter) addUpID(game uint32) {
	rows := s.rows
	stands, hasRound := ledger.Standing(rows), false
	for i := range rows {
		row := &rows[i]
		if i > 0 && row.At == rows[i-1].At && row.IsVoid() == rows[i-1].IsVoid() {
			s.stats.Repeats++
			continue
		}
		e := entry{game: game, latest: s.believed(row.At)}
		if !row.IsVoid() && (!hasRound || row == stands) {
			if e.first, e.last, hasRound = e.latest, e.latest, true; e.last != 0 {
				e.flags = isVisit
			}
		} else if !row.IsVoid() {
			s.stats.Repeats++
		}
		if row == stands {
			if e.Total = row.Total; s.bare[i] {
				e.Rounds, e.bareRows = 0, 1 // as the digest has such a row
			}
		}
		s.add(&e)
	}
	if !hasRound {
		s.stats.UnmatchedVoids++
	}
}

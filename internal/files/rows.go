package files

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/ledger"
)

// Sums are not enough for two kinds of row. One with a round_id counts only once all
// the rows of that id are known. One with a time may, in an import, be play that Redis
// has already. Such rows are logged by a hash of their pair, and each shard of the log
// is then sorted out alone. Both the log and its result go to disk when they are long.
const (
	rowBlockBytes = 8 << 10
	spillAfter    = 16 << 20
)

// The flags of a packed row.
const (
	rowHasID = 1 << iota
	rowIsVoid
	rowIsUntimed
	rowIsBare // it gives a time and no rounds
)

// appendRow packs a row: flags, rounds, milliseconds, timestamp, and any hash.
func appendRow(dst []byte, row *ledger.Entry, bare bool) []byte {
	var flags byte
	for bit, set := range [...]bool{row.Hash != 0, row.IsVoid(), row.Untimed != 0, bare} {
		if set {
			flags |= 1 << bit
		}
	}
	dst = append(dst, flags)
	for _, n := range [...]int64{row.Rounds, row.Millis, row.Claimed} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	if row.Hash != 0 {
		dst = binary.AppendUvarint(dst, row.Hash)
	}
	return dst
}

// appendRows unpacks rows. With countBare, a row that gives no rounds is one.
func appendRows(rows []ledger.Entry, packed []byte, countBare bool) []ledger.Entry {
	number := func() int64 {
		n, size := binary.Uvarint(packed)
		packed = packed[size:]
		return int64(n)
	}
	for len(packed) > 0 {
		flags := number()
		row := ledger.Entry{Rounds: number(), Millis: number(), Claimed: number(), Flags: ledger.Imported}
		if row.At = row.Claimed; flags&rowHasID != 0 {
			row.Hash = uint64(number())
		}
		if flags&rowIsVoid != 0 {
			row.Flags |= ledger.Void
		}
		if flags&rowIsUntimed != 0 {
			row.Untimed = row.Rounds
		}
		if flags&rowIsBare != 0 && !countBare {
			row.Rounds = 0
		}
		rows = append(rows, row)
	}
	return rows
}

// rowLog is one reader's part of every shard of the log. A logged row is the length of
// its player's id (2 bytes), the id, its game's number (4 bytes), its length (1 byte),
// and the packed row.
type rowLog struct {
	spill *spill
	open  [shardCount][]byte
	full  [shardCount][]spilled
}

func (l *rowLog) add(player []byte, game uint32, row *ledger.Entry, bare bool) error {
	shard := (xxhash.Sum64(player) + uint64(game)) % shardCount
	b := append(binary.LittleEndian.AppendUint16(l.open[shard], uint16(len(player))), player...)
	b = append(binary.LittleEndian.AppendUint32(b, game), 0)
	start := len(b)
	b = appendRow(b, row, bare)
	if b[start-1], l.open[shard] = byte(len(b)-start), b; len(b) < rowBlockBytes {
		return nil
	}
	block, err := l.spill.put(b)
	l.open[shard], l.full[shard] = b[:0], append(l.full[shard], block)
	return err
}

// pairRows is where the rows of one of a player's games are kept.
type pairRows struct {
	game uint32 // in the gameList
	rows spilled
}

// A rowSorter sorts out one shard of the log after another, in the same memory.
type rowSorter struct {
	*shardWriter
	kept   *spill // nil if the rows are not wanted afterwards
	pairs  map[string][]pairRows
	isLog  bool   // some pair has an id or several rows
	idSum  uint64 // of a hash of each player and id
	stats  Stats
	shard  []byte
	packed []byte
	rows   []ledger.Entry
}

// sortOutRows adds the rows with ids to the writers' sums, and keeps in t the rows
// of each pair that has ids or several.
func (t *Totals) sortOutRows(writers []*shardWriter, keep bool) error {
	if keep {
		t.kept, t.pairs = &spill{room: writers[0].logRoom}, map[string][]pairRows{}
	}
	sorters := make([]rowSorter, len(writers))
	var next atomic.Int32
	inParallel(len(writers), func(i int) {
		s := &sorters[i]
		*s = rowSorter{shardWriter: writers[i], kept: t.kept, pairs: map[string][]pairRows{}}
		for shard := next.Add(1) - 1; shard < shardCount && s.err == nil; shard = next.Add(1) - 1 {
			if s.err = s.load(writers, int(shard)); s.err == nil {
				s.err = s.sortOut()
			}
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

func (s *rowSorter) load(writers []*shardWriter, shard int) (err error) {
	s.shard = s.shard[:0]
	for _, w := range writers {
		for _, block := range w.log.full[shard] {
			if s.shard, err = w.log.spill.appendBlock(s.shard, block); err != nil {
				return err
			}
		}
		s.shard = append(s.shard, w.log.open[shard]...)
		w.log.full[shard], w.log.open[shard] = nil, nil
	}
	return nil
}

// sortOut gathers the rows of each pair in the loaded shard.
func (s *rowSorter) sortOut() error {
	type link struct{ at, before int } // where a row's length is, and the link of its pair's row before, or -1
	var links []link
	last := map[string]*int{}
	for at := 0; at < len(s.shard); {
		end := at + 2 + int(binary.LittleEndian.Uint16(s.shard[at:])) + 4
		latest := last[string(s.shard[at+2:end])]
		if latest == nil {
			latest = new(-1)
			last[string(s.shard[at+2:end])] = latest
		}
		links, *latest = append(links, link{end, *latest}), len(links)
		at = end + 1 + int(s.shard[end])
	}
	for pair, latest := range last {
		hasIDs := false
		s.packed = s.packed[:0]
		for i := *latest; i >= 0; i = links[i].before {
			row := s.shard[links[i].at+1:][:s.shard[links[i].at]]
			s.packed, hasIDs = append(s.packed, row...), hasIDs || row[0]&rowHasID != 0
		}
		if !hasIDs && links[*latest].before < 0 {
			continue // its sum says as much
		}
		player, game := pair[:len(pair)-4], binary.LittleEndian.Uint32([]byte(pair[len(pair)-4:]))
		if s.isLog = true; hasIDs {
			s.addUpIDs(player, game)
		}
		if s.kept != nil {
			block, err := s.kept.put(s.packed)
			if err != nil {
				return err
			}
			s.pairs[player] = append(s.pairs[player], pairRows{game, block})
		}
	}
	return nil
}

// addUpIDs gives the sums what each id of a pair comes to. As in the stream, a round
// that is voided leaves its time.
func (s *rowSorter) addUpIDs(player string, game uint32) {
	s.rows = appendRows(s.rows[:0], s.packed, true)
	sortRows(s.rows)
	s.setPlayer(player)
	for rows := range ledger.ByID(s.rows) {
		if rows[0].Hash == 0 {
			continue // it is in the sums already
		}
		s.idSum += (xxhash.Sum64String(player) | 1) * rows[0].Hash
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
				if e.Total = row.Total; s.column[rounds] < 0 && row.Untimed == 0 {
					e.Rounds, e.bareRows = 0, 1 // as the digest has such a row
				}
			}
			s.add(&e)
		}
		if !hasRound {
			s.stats.UnmatchedVoids++
		}
	}
}

// sortRows orders rows by id and then by time, whatever order the file had.
func sortRows(rows []ledger.Entry) {
	slices.SortFunc(rows, func(a, b ledger.Entry) int {
		if a.Hash != b.Hash {
			return cmp.Compare(a.Hash, b.Hash)
		}
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Flags, b.Flags), cmp.Compare(a.Rounds, b.Rounds), cmp.Compare(a.Millis, b.Millis))
	})
}

// Rows returns, by game, the rows of Players()[i] that have a round_id or a timestamp,
// in order of id. A row with no id has the hash 0. It leaves out a game whose only such
// row has no id, and rows with first_unix: History says all that there is of those.
func (t *Totals) Rows(i int) (map[string][]ledger.Entry, error) {
	pairs := t.pairs[t.players[i]]
	if len(pairs) == 0 {
		return nil, nil //nolint:nilnil // a nil map is an empty one
	}
	byGame := make(map[string][]ledger.Entry, len(pairs))
	var packed []byte
	for _, p := range pairs {
		var err error
		if packed, err = t.kept.appendBlock(packed[:0], p.rows); err != nil {
			return nil, err
		}
		rows := appendRows(nil, packed, t.voidColumn)
		sortRows(rows)
		byGame[t.listed[p.game]] = rows
	}
	return byGame, nil
}

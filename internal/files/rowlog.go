package files

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/ledger"
)

// Sums are not enough for two kinds of row. One with a round_id counts only once all
// the rows of that id are known. One with a time may, in an import, be play that Redis
// has already. Such rows are logged by a hash of their pair, and each part of the log
// is then sorted out alone. Both the log and its result go to disk when they are long.
const (
	rowBlockBytes = 8 << 10
	spillAfter    = 8 << 20
)

// A rowLog deals rows into parts. A logged row is the length of its player's id (2
// bytes), the id, its game's number (4 bytes), its length (1 byte), and the packed row.
type rowLog struct {
	spill *spill
	parts []logPart
}

// A logPart is the rows of a rowLog that have one hash.
type logPart struct {
	full  chain
	bytes int64 // in full
	open  []byte
}

func newRowLog(s *spill, parts int) *rowLog { return &rowLog{s, make([]logPart, parts)} }

func (l *rowLog) add(player []byte, game uint32, row *ledger.Entry, bare bool) error {
	p := &l.parts[shardOfPair(player, game)]
	b := append(binary.LittleEndian.AppendUint16(p.open, uint16(len(player))), player...)
	b = append(binary.LittleEndian.AppendUint32(b, game), 0)
	p.open = appendRow(b, row, bare)
	p.open[len(b)-1] = byte(len(p.open) - len(b))
	return l.seal(p)
}

func shardOfPair(player []byte, game uint32) int {
	return int((xxhash.Sum64(player) + uint64(game)) % shardCount)
}

// seal moves p's open block to the spill, if it is full.
func (l *rowLog) seal(p *logPart) error {
	if len(p.open) < rowBlockBytes {
		return nil
	}
	block := p.open
	p.open, p.bytes = block[:0], p.bytes+int64(len(block))
	return l.spill.put(&p.full, block)
}

// cutLogged returns the player and game, and the packed row, that logged starts with.
func cutLogged(logged []byte) (pair, row, rest []byte) {
	end := 2 + int(binary.LittleEndian.Uint16(logged)) + 4
	next := end + 1 + int(logged[end])
	return logged[2:end], logged[end+1 : next], logged[next:]
}

// A logShare is the same part of one or more logs.
type logShare struct {
	logs []*rowLog
	part int
}

func (s logShare) size() (bytes int64) {
	for _, l := range s.logs {
		bytes += l.parts[s.part].bytes + int64(len(l.parts[s.part].open))
	}
	return bytes
}

// each calls visit with blocks of whole logged rows.
func (s logShare) each(visit func(block []byte) error) error {
	for _, l := range s.logs {
		p := &l.parts[s.part]
		for block, err := range l.spill.blocks(p.full) {
			if err == nil {
				err = visit(block)
			}
			if err != nil {
				return err
			}
		}
		if err := visit(p.open); err != nil {
			return err
		}
	}
	return nil
}

// split deals the share's rows into the parts of a new log. At depth 0 the rows of a
// pair stay together, and further down only those of one id.
func (s logShare) split(into *spill, depth int) (*rowLog, error) {
	const partBits = 6
	finer, loose := newRowLog(into, 1<<partBits), uint64(0)
	return finer, s.each(func(block []byte) error {
		for len(block) > 0 {
			pair, row, rest := cutLogged(block)
			var key uint64
			switch {
			case depth == 0:
				key = xxhash.Sum64(pair)
			case row[0]&rowHasID != 0:
				key = hashAt(row[len(row)-hashBytes:]) >> (partBits * (depth - 1))
			default:
				key, loose = loose, loose+1
			}
			p := &finer.parts[key%(1<<partBits)]
			p.open, block = append(p.open, block[:len(block)-len(rest)]...), rest
			if err := finer.seal(p); err != nil {
				return err
			}
		}
		return nil
	})
}

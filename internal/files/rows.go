package files

import (
	"encoding/binary"
	"iter"
	"slices"

	"foldin/internal/ledger"
)

// The flags of a packed row.
const (
	rowHasID = 1 << iota
	rowIsVoid
	rowIsUntimed
	rowIsBare // it gives a time and no rounds
)

const hashBytes = 6 // of ledger.HashOf

func hashAt(b []byte) uint64 {
	return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint16(b[4:]))<<32
}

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
		dst = binary.LittleEndian.AppendUint64(dst, row.Hash)[:len(dst)+hashBytes]
	}
	return dst
}

// readRow unpacks the row that packed starts with, and returns the rest. With
// countBare, a row that gives no rounds is one.
func readRow(packed []byte, countBare bool) (row ledger.Entry, rest []byte) {
	number := func() int64 {
		n, size := binary.Uvarint(packed)
		packed = packed[size:]
		return int64(n)
	}
	flags := number()
	row = ledger.Entry{Rounds: number(), Millis: number(), Claimed: number(), Flags: ledger.Imported}
	if row.At = row.Claimed; flags&rowHasID != 0 {
		row.Hash, packed = hashAt(packed), packed[hashBytes:]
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
	return row, packed
}

// pairRows is where the rows of one of a player's games are kept. The rows of one id
// are in one block, together and in order of time.
type pairRows struct {
	blocks chain
	count  int
	game   uint32 // in the gameList
	hasIDs bool
}

// Rows returns, by game, the rows of Players()[i] that have a round_id or a timestamp.
// It leaves out a game whose only such row has no id, and rows with first_unix: History
// says all that there is of those.
//
// The rows may be on disk, and are read a block at a time as they are used. If that
// fails they end early, and the error is put in failed.
func (t *Totals) Rows(i int, failed *error) map[string]ledger.Rows {
	pairs := t.pairs[t.players[i]]
	if len(pairs) == 0 {
		return nil
	}
	byGame := make(map[string]ledger.Rows, len(pairs))
	for _, p := range pairs {
		byGame[t.listed[p.game]] = ledger.Rows{Count: p.count, HasIDs: p.hasIDs, ByID: t.byID(p.blocks, failed)}
	}
	return byGame
}

func (t *Totals) byID(c chain, failed *error) iter.Seq[[]ledger.Entry] {
	return func(yield func([]ledger.Entry) bool) {
		var rows []ledger.Entry
		for block, err := range t.kept.blocks(c) {
			if err != nil {
				*failed = err
				return
			}
			for len(block) > 0 {
				var row ledger.Entry
				row, block = readRow(block, t.countBare)
				if len(rows) > 0 && (row.Hash == 0 || row.Hash != rows[0].Hash) {
					if !yield(slices.Clip(rows)) {
						return
					}
					rows = rows[:0]
				}
				rows = append(rows, row)
			}
		}
		if len(rows) > 0 {
			yield(rows)
		}
	}
}

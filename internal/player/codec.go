package player

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"foldin/internal/format"
)

// A stored record is:
//
//	format (1 byte), revision (8 bytes), body, CRC-32C of all that (4 bytes)
//
// The body is the sections that are not empty, each its number in sections (1
// byte) and its content. A number is a zigzag varint, and a text is its length and
// its bytes. A section that names a game of the histories gives its place in them,
// counting Streamed and then Imported. Those two name games by a [Numbering].
const (
	Format    = 2
	HeadBytes = 9 // the format and the revision
)

// A section is one part of a record. To store something more, add one at the end.
type section struct {
	isEmpty func(*Record) bool
	write   func(*Record, []byte) []byte
	read    func(*Record, *reader)
}

// The long ones come last, after the current visit, so that DecodeCurrent can stop there.
var sections = [...]section{
	{
		func(r *Record) bool { return r.Market == "" && r.MarketAt == 0 },
		func(r *Record, dst []byte) []byte { return appendNumbers(appendText(dst, r.Market), r.MarketAt) },
		func(r *Record, in *reader) { r.Market, r.MarketAt = in.name(), in.number() },
	},
	{
		func(r *Record) bool { return len(r.suppressions)+len(r.restores) == 0 && r.ErasedAt == 0 },
		(*Record).appendProtection, (*Record).readProtection,
	},
	{func(r *Record) bool { return r.Experiment == ExperimentPlay{} }, (*Record).appendExperiment, (*Record).readExperiment},
	{
		func(r *Record) bool { return r.Ledger.IsEmpty() },
		func(r *Record, dst []byte) []byte { return r.Ledger.Append(dst) },
		(*Record).readLedger,
	},
	{func(r *Record) bool { return r.cover == fileCover{} && len(r.shared) == 0 }, (*Record).appendOverlap, (*Record).readOverlap},
	{func(r *Record) bool { return len(r.Impressions.rows) == 0 }, (*Record).appendImpressions, (*Record).readImpressions},
	{func(r *Record) bool { return r.numbered.Numbering == nil }, (*Record).appendNumberedBy, (*Record).readNumberedBy},
	currentSection: {func(r *Record) bool { return !r.isInVisit() }, (*Record).appendCurrent, (*Record).readCurrent},
	{
		func(r *Record) bool { return len(r.Streamed) == 0 },
		func(r *Record, dst []byte) []byte { return appendHistory(dst, r.Streamed, &r.numbered.gameNumbers) },
		func(r *Record, in *reader) { r.Streamed = in.history(r.Streamed, &r.numbered.gameNumbers) },
	},
	{
		func(r *Record) bool { return len(r.Imported) == 0 },
		func(r *Record, dst []byte) []byte { return appendHistory(dst, r.Imported, &r.numbered.gameNumbers) },
		func(r *Record, in *reader) { r.Imported = in.history(r.Imported, &r.numbered.gameNumbers) },
	},
	{func(r *Record) bool { return len(r.Visits) == 0 }, (*Record).appendVisits, (*Record).readVisits},
	{func(r *Record) bool { return len(r.firstPlays) == 0 }, (*Record).appendFirstPlays, (*Record).readFirstPlays},
}

const currentSection = 7

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Append appends the stored form of r. The revision tells this writing of the
// record from every other. Make it random, so that it cannot repeat after Redis
// has gone back in time. A partial record must be given the numbering that it was decoded with.
func (r *Record) Append(dst []byte, revision uint64, numbering *Numbering) []byte {
	if !r.IsPartial() {
		if len(r.Streamed)+len(r.Imported) == 0 {
			numbering = nil
		}
		r.numbered.set(numbering)
	}
	start := len(dst)
	dst = binary.LittleEndian.AppendUint64(append(dst, Format), revision)
	for number := range sections {
		if s := &sections[number]; !s.isEmpty(r) {
			dst = s.write(r, append(dst, byte(number)))
		}
		if number == currentSection && r.IsPartial() {
			dst = append(dst, r.unread...)
			break
		}
	}
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
}

// Decode replaces r with a stored record of this or an earlier format, and keeps
// no part of data. An error wraps format.ErrDamaged, or is ErrOtherNumbering or a
// *format.LaterError, and leaves r empty.
func (r *Record) Decode(data []byte, numbering *Numbering) error {
	if err := r.DecodeCurrent(data, numbering); err != nil {
		return err
	}
	err := r.complete()
	if err != nil {
		r.Reset()
	}
	return err
}

// DecodeCurrent is Decode, but leaves r partial if the player is in a visit: see current.go.
// It keeps a part of data, and does not check that part, so give it only what Append has written.
func (r *Record) DecodeCurrent(data []byte, numbering *Numbering) (err error) {
	r.Reset()
	end := len(data) - crc32.Size
	if end < HeadBytes || crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return fmt.Errorf("%w: its checksum is wrong", format.ErrDamaged)
	}
	in := reader{data: data[HeadBytes:end], numbering: numbering}
	switch data[0] {
	case 1:
		r.readFormat1(&in)
		err = in.end()
	case Format:
		err = r.readSections(&in, 0)
	default:
		err = &format.LaterError{What: "a player's record", Found: int(data[0]), Known: Format}
	}
	if err != nil {
		r.Reset()
	}
	return err
}

var errNoRecord = fmt.Errorf("%w: its content is not a record", format.ErrDamaged)

// end reports whether all that was read made sense, and nothing is left.
func (in *reader) end() error {
	if in.broken || in.at != len(in.data) {
		return cmp.Or(in.why, errNoRecord)
	}
	return nil
}

// readSections reads sections whose numbers are least or more.
func (r *Record) readSections(in *reader, least int) error {
	for in.at < len(in.data) && !in.broken {
		number := int(in.bytes(1)[0])
		if number >= len(sections) {
			return &format.LaterError{What: "a player's record", Found: Format, Known: Format, Detail: fmt.Sprint("it has a section ", number)}
		}
		if in.broken = number < least; !in.broken {
			sections[number].read(r, in)
		}
		least = number + 1
	}
	return in.end()
}

func (r *Record) appendExperiment(dst []byte) []byte {
	x := &r.Experiment
	return appendNumbers(dst, x.Started, x.FirstPlays, x.Hits, x.Millis, x.First, x.Last)
}

func (r *Record) readExperiment(in *reader) {
	r.Experiment = ExperimentPlay{in.number(), in.number(), in.number(), in.number(), in.number(), in.number()}
}

func (r *Record) appendOverlap(dst []byte) []byte {
	var totals int64
	if r.cover.totals {
		totals = 1
	}
	return appendHistory(appendNumbers(dst, r.cover.until, r.cover.until-r.cover.unlisted, totals), r.shared, new(gameNumbers))
}

func (r *Record) readOverlap(in *reader) {
	until := in.number()
	r.cover = fileCover{until, until - in.number(), in.number() != 0}
	r.shared = in.history(nil, new(gameNumbers))
}

func (r *Record) readLedger(in *reader) {
	rest, ok := r.Ledger.Read(in.data[in.at:])
	in.at, in.broken = len(in.data)-len(rest), !ok
}

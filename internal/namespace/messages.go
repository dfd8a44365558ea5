package namespace

import (
	"encoding/binary"
	"iter"
	"slices"
	"unsafe"

	"foldin/internal/events"
	"foldin/internal/player"
)

// Message is a round event and where it lay in its partition.
type Message struct {
	player.Round
	Offset int64

	partition int // among a Tally's, while it is counted
}

// Messages is a list of messages, each packed into about one cache line, with no pointer for the
// collector to follow. A player's record and list are made once for a batch, so the more
// messages fit in one, the faster a backlog drains.
//
// A packed message is the lengths of its three parts, and those: the player's id, the label and
// the rest. The label is the game, the market and the category, which most rounds have in
// common with the player's round before.
type Messages struct {
	packed        []byte // only ever appended to, so that texts can refer to it
	count         int
	offset, stamp int64 // of the first, from which the others' are counted

	impressions []player.Impression // if the partition holds those. A packed message then has its index here as its rounds.
}

// MessageBytes is about what a usual message takes in a batch.
const MessageBytes = 72

const (
	lengthsBytes  = 3 * 2
	groupingBytes = 12 // what a batch adds for each message
)

// The flags of a packed message.
const (
	isVoided = 1 << iota
	hasBadTime
	hasTime
)

// Grow makes room for about n more messages.
func (ms *Messages) Grow(n int) { ms.packed = slices.Grow(ms.packed, n*(MessageBytes-groupingBytes)) }

// Trim gives back the room from Grow, if most of it is unused.
func (ms *Messages) Trim() {
	if cap(ms.packed) > 2*len(ms.packed) {
		ms.packed = append([]byte(nil), ms.packed...)
	}
}

// Add appends a round that has passed the checks of package events, and returns about
// how much memory that takes.
func (ms *Messages) Add(r *events.Round, stamp, offset int64) (bytes int) {
	if ms.count++; ms.count == 1 {
		ms.offset, ms.stamp = offset, stamp
	}
	start := len(ms.packed)
	b := append(append(ms.packed, make([]byte, lengthsBytes)...), r.Player...)
	label := len(b)
	for _, text := range [...]string{r.Game, r.Market, r.Category} {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	rest := len(b)
	var flags, sinceStamp int64
	if r.Voided {
		flags |= isVoided
	}
	if r.BadTime {
		flags |= hasBadTime
	}
	if r.Time != 0 {
		flags, sinceStamp = flags|hasTime, r.Time-stamp
	}
	for _, n := range [...]int64{offset - ms.offset, stamp - ms.stamp, flags, sinceStamp, r.Rounds, r.Untimed, r.Millis} {
		b = binary.AppendVarint(b, n)
	}
	b = append(b, r.ID...)
	for i, length := range [...]int{len(r.Player), rest - label, len(b) - rest} {
		binary.LittleEndian.PutUint16(b[start+2*i:], uint16(length))
	}
	ms.packed = b
	return len(b) - start + groupingBytes
}

// AddImpression is Add for an impression that has passed Normalise. One list holds either rounds or impressions.
func (ms *Messages) AddImpression(e *player.Impression, stamp, offset int64) (bytes int) {
	const impressionBytes, gameBytes = 128, 16
	for _, game := range e.Shown {
		bytes += gameBytes + len(game)
	}
	reference := events.Round{Player: e.Player, Rounds: int64(len(ms.impressions))}
	ms.impressions = append(ms.impressions, *e)
	return bytes + impressionBytes + len(e.Player) + len(e.Row) + len(e.Market) + ms.Add(&reference, stamp, offset)
}

// Len returns the number of messages.
func (ms *Messages) Len() int { return ms.count }

// Stamps yields the Unix milliseconds of each message's Kafka record.
func (ms *Messages) Stamps() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for at := 0; at < len(ms.packed); {
			p := ms.packedAt(at)
			p.number() // the offset
			if at = p.end; !yield(ms.stamp + p.number()) {
				return
			}
		}
	}
}

// A packedMessage is the parts of one message, in the memory of its list.
type packedMessage struct {
	player, label, rest []byte
	end                 int // where the next begins
}

func (ms *Messages) packedAt(at int) (p packedMessage) {
	lengths := binary.LittleEndian.Uint64(ms.packed[at:]) // more than two bytes follow them
	id := at + lengthsBytes
	label := id + int(uint16(lengths))
	rest := label + int(uint16(lengths>>16))
	p.end = rest + int(uint16(lengths>>32))
	p.player, p.label, p.rest = ms.packed[id:label], ms.packed[label:rest], ms.packed[rest:p.end]
	return p
}

// number takes the next number off p.rest.
func (p *packedMessage) number() int64 {
	n, size := binary.Varint(p.rest)
	p.rest = p.rest[size:]
	return n
}

// unpackLabel sets m's game, market and category, to copies that do not refer to p.
func (p *packedMessage) unpackLabel(m *Message) {
	label := p.label
	for _, text := range [...]*string{&m.Game, &m.Market, &m.Category} {
		length, size := binary.Uvarint(label)
		*text, label = player.SharedName(label[size:][:length]), label[size:][length:]
	}
}

// unpackRest sets all of m but its player and its label. Its round's id refers to ms.
func (ms *Messages) unpackRest(m *Message, p *packedMessage) {
	m.Offset, m.Stamp = ms.offset+p.number(), ms.stamp+p.number()
	flags := p.number()
	if m.Time = m.Stamp + p.number(); flags&hasTime == 0 {
		m.Time = 0
	}
	m.Rounds, m.Untimed, m.Millis = p.number(), p.number(), p.number()
	m.Voided, m.BadTime, m.ID = flags&isVoided != 0, flags&hasBadTime != 0, unsafe.String(unsafe.SliceData(p.rest), len(p.rest))
}

// touch reads both ends of a usual message, to have it brought into the cache.
func (ms *Messages) touch(at int) byte {
	return ms.packed[at] + ms.packed[min(at+MessageBytes-groupingBytes, len(ms.packed)-1)]
}

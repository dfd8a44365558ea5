package namespace

import (
	"slices"

	"foldin/internal/events"
	"foldin/internal/player"
	"foldin/internal/plays"
)

// Message is a round event and where it lay in its partition.
type Message struct {
	player.Round
	Offset int64

	partition int // among a Tally's, while it is counted
}

// Messages is a list of messages, each in under half of a Message's memory and with no
// pointer for the collector to follow. A player's record and list are made once for a
// batch, so the more messages fit in one, the faster a backlog drains.
type Messages struct {
	packed []packedMessage
	ids    []byte // of each message's player and round
	labels []label
	number map[label]uint32 // of each of labels

	impressions []player.Impression // by message, if the partition holds those. Of packed, only the player and the place then count.
}

// A label is the parts of a message that many have in common.
type label struct {
	game, market, category string
	voided, badTime        bool
}

type packedMessage struct {
	total               plays.Total
	time, stamp, offset int64
	label, idsAt        uint32
	playerLen, roundLen uint16
	player              int32 // in the batch that groups it, or alreadyCounted
}

// About what a message and a label take in a batch, beside their text.
const (
	MessageBytes = 72
	labelBytes   = 160
)

// Grow makes room for about n more messages.
func (ms *Messages) Grow(n int) {
	const usualIDBytes = 24
	ms.packed, ms.ids = slices.Grow(ms.packed, n), slices.Grow(ms.ids, n*usualIDBytes)
}

// Add appends a round that has passed the checks of package events, and returns about
// how much memory that takes.
func (ms *Messages) Add(r *events.Round, stamp, offset int64) (bytes int) {
	l := label{r.Game, r.Market, r.Category, r.Voided, r.BadTime}
	number, known := ms.number[l]
	if !known {
		if ms.number == nil {
			ms.number = map[label]uint32{}
		}
		number, bytes = uint32(len(ms.labels)), labelBytes+len(r.Game)+len(r.Market)+len(r.Category)
		ms.labels, ms.number[l] = append(ms.labels, l), number
	}
	ms.packed = append(ms.packed, packedMessage{
		total: r.Total, time: r.Time, stamp: stamp, offset: offset,
		label: number, idsAt: uint32(len(ms.ids)), playerLen: uint16(len(r.Player)), roundLen: uint16(len(r.ID)),
	})
	ms.ids = append(append(ms.ids, r.Player...), r.ID...)
	return bytes + MessageBytes + len(r.Player) + len(r.ID)
}

// AddImpression is Add for an impression that has passed Normalise. One list holds either rounds or impressions.
func (ms *Messages) AddImpression(e *player.Impression, stamp, offset int64) (bytes int) {
	const impressionBytes, gameBytes = 128, 16
	for _, game := range e.Shown {
		bytes += gameBytes + len(game)
	}
	ms.impressions = append(ms.impressions, *e)
	return bytes + impressionBytes + len(e.Player) + len(e.Row) + len(e.Market) + ms.Add(&events.Round{Player: e.Player}, stamp, offset)
}

// Len returns the number of messages.
func (ms *Messages) Len() int { return len(ms.packed) }

// Stamp returns the Unix milliseconds of the i-th message's Kafka record.
func (ms *Messages) Stamp(i int) int64 { return ms.packed[i].stamp }

// At returns the i-th message.
func (ms *Messages) At(i int) (m Message) {
	p := &ms.packed[i]
	ms.unpack(&m, p, string(ms.playerID(p)), string(ms.roundID(p)))
	return m
}

func (ms *Messages) playerID(p *packedMessage) []byte { return ms.ids[p.idsAt:][:p.playerLen] }

func (ms *Messages) roundID(p *packedMessage) []byte {
	return ms.ids[p.idsAt:][p.playerLen:][:p.roundLen]
}

func (ms *Messages) unpack(m *Message, p *packedMessage, playerID, roundID string) {
	l := &ms.labels[p.label]
	*m = Message{Offset: p.offset}
	m.Player, m.ID, m.Total, m.Time, m.Stamp = playerID, roundID, p.total, p.time, p.stamp
	m.Game, m.Market, m.Category, m.Voided, m.BadTime = l.game, l.market, l.category, l.voided, l.badTime
}

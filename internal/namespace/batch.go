package namespace

import (
	"context"
	"hash/maphash"
	"slices"

	"foldin/internal/store"
)

// A batch is messages from several partitions, regrouped by bucket and player. Its memory is reused.
type batch struct {
	most    int              // players, past which it takes no further PartitionBatch
	index   map[string]int32 // from an id to its place in players
	players []playerMessages
	parts   []PartitionBatch
	owners  []int32        // of the parts' messages in turn: a place in players, or alreadyCounted
	ordered []messagePlace // of the events that their buckets lack, by player
	rejects []Reject
	touched map[[2]int32]bool // bucket and partition
	games   gameGate
}

// A playerMessages is one player's events, in the order read.
type playerMessages struct {
	player    string
	bucket    int32
	partition int32  // of the last event
	from, to  int32  // in ordered
	admitted  uint64 // a hash of the last label that was no news to the gameGate
}

// A messagePlace is where in a batch's parts a message is.
type messagePlace struct{ part, at int32 }

// alreadyCounted takes the place of the player in a message that its bucket has.
const alreadyCounted = -1

// batchPlayers keeps a batch's scripts short, as lobbies' reads wait for them.
const batchPlayers = 32_000

func newBatch() batch {
	return batch{most: batchPlayers, games: gameGate{admitted: map[string]bool{}, refused: map[string]bool{}}}
}

func (b *batch) reset() {
	if len(b.games.refused) > 0 {
		b.games.refused = map[string]bool{}
	}
	if len(b.index) > 1024 {
		b.index, b.touched = nil, nil // clearing costs what a map has ever held
	}
	clear(b.index)
	clear(b.touched)
	b.players, b.parts, b.owners, b.ordered, b.rejects = b.players[:0], nil, b.owners[:0], b.ordered[:0], nil
}

func (b *batch) touches(bucket, partition int) bool {
	return b.touched[[2]int32{int32(bucket), int32(partition)}]
}

// group takes in the records that their buckets do not have yet, and returns
// from how many of the first parts.
func (b *batch) group(ctx context.Context, t *Tally, parts []PartitionBatch) (taken int, err error) {
	if b.index == nil {
		b.index, b.touched = make(map[string]int32, cap(b.players)), map[[2]int32]bool{}
	}
	for ; taken < len(parts) && len(b.players) < b.most; taken++ {
		s := &parts[taken]
		p := int32(s.Partition)
		for _, r := range s.Rejects {
			if r.Offset >= t.at[store.RejectBucket][p] {
				b.rejects, b.touched[[2]int32{store.RejectBucket, p}] = append(b.rejects, r), true
			}
		}
		b.groupMessages(t, &s.Messages, p)
		if err := b.games.admit(ctx, t.namespace); err != nil {
			return 0, err
		}
	}
	b.parts = parts[:taken]
	b.order()
	return taken, t.namespace.hideErased(ctx, b.rejects)
}

var labelSeed = maphash.MakeSeed()

// groupMessages finds each message's player, and shows its game to the gate.
func (b *batch) groupMessages(t *Tally, messages *Messages, partition int32) {
	for at := 0; at < len(messages.packed); {
		m := messages.packedAt(at)
		owner, known := b.index[string(m.player)]
		if !known {
			id := string(m.player)
			owner = int32(len(b.players))
			b.index[id] = owner
			b.players = append(b.players, playerMessages{player: id, bucket: int32(t.namespace.Bucket(id)), partition: -1})
		}
		c := &b.players[owner]
		if label := maphash.Bytes(labelSeed, m.label); label != c.admitted && !b.games.notice(t.namespace, messages, m) {
			c.admitted = label
		}
		if messages.offset+m.number() < t.at[c.bucket][partition] {
			owner = alreadyCounted
		} else if c.to++; c.partition != partition {
			c.partition, b.touched[[2]int32{c.bucket, partition}] = partition, true
		}
		b.owners, at = append(b.owners, owner), m.end
	}
}

// order turns each player's number of events into its range of ordered.
func (b *batch) order() {
	var at int32
	for i := range b.players {
		c := &b.players[i]
		c.from, c.to, at = at, at, at+c.to
	}
	b.ordered = slices.Grow(b.ordered, int(at))[:at]
	owners := b.owners
	for part := range b.parts {
		messages := &b.parts[part].Messages
		for at := 0; at < len(messages.packed); at, owners = messages.packedAt(at).end, owners[1:] {
			if owners[0] != alreadyCounted {
				c := &b.players[owners[0]]
				b.ordered[c.to] = messagePlace{int32(part), int32(at)}
				c.to++
			}
		}
	}
}

// changes returns one change for each bucket that has something new.
func (b *batch) changes(t *Tally, settled int64) []*change {
	players := slices.DeleteFunc(b.players, func(p playerMessages) bool { return p.from == p.to })
	slices.SortFunc(players, func(a, b playerMessages) int { return int(a.bucket - b.bucket) })
	var changes []*change
	if len(b.rejects) > 0 && (len(players) == 0 || players[0].bucket != store.RejectBucket) {
		changes = append(changes, t.namespace.newChange(store.RejectBucket, nil, nil))
	}
	for len(players) > 0 {
		own := players
		var ids []string
		for ; len(players) > 0 && players[0].bucket == own[0].bucket; players = players[1:] {
			ids = append(ids, players[0].player)
		}
		changes = append(changes, t.namespace.newChange(int(own[0].bucket), ids, func(i int, u *recordUpdate) bool {
			return u.countRounds(t, b.ordered[own[i].from:own[i].to], settled)
		}))
	}
	if len(b.rejects) > 0 {
		changes[0].rejects = b.rejects
	}
	return changes
}

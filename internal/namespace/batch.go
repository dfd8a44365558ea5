package namespace

import (
	"context"
	"slices"

	"foldin/internal/store"
)

// A batch is messages from several partitions, regrouped by bucket and player. Its memory is reused.
type batch struct {
	most    int              // players, past which it takes no further PartitionBatch
	index   map[string]int32 // from an id to its place in players
	players []playerMessages
	parts   []PartitionBatch
	ordered []messagePlace // of the events that their buckets lack, by player
	rejects []Reject
	touched map[[2]int32]bool // bucket and partition
	games   gameGate
}

// A playerMessages is one player's events, in the order read.
type playerMessages struct {
	player    string
	bucket    int32
	partition int32 // of the last event
	from, to  int32 // in ordered
}

// A messagePlace is where in a batch's parts a message is.
type messagePlace struct{ part, index int32 }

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
	b.players, b.parts, b.ordered, b.rejects = b.players[:0], nil, b.ordered[:0], nil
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
		if err := b.games.admit(ctx, t.namespace, &s.Messages); err != nil {
			return 0, err
		}
		p := int32(s.Partition)
		for _, r := range s.Rejects {
			if r.Offset >= t.at[store.RejectBucket][p] {
				b.rejects, b.touched[[2]int32{store.RejectBucket, p}] = append(b.rejects, r), true
			}
		}
		for i := range s.Messages.packed {
			m := &s.Messages.packed[i]
			var known bool
			if m.player, known = b.index[string(s.Messages.playerID(m))]; !known {
				id := string(s.Messages.playerID(m))
				m.player = int32(len(b.players))
				b.index[id] = m.player
				b.players = append(b.players, playerMessages{id, int32(t.namespace.Bucket(id)), -1, 0, 0})
			}
			c := &b.players[m.player]
			if m.offset < t.at[c.bucket][p] {
				m.player = alreadyCounted
			} else if c.to++; c.partition != p {
				c.partition, b.touched[[2]int32{c.bucket, p}] = p, true
			}
		}
	}
	b.parts = parts[:taken]
	b.order()
	return taken, t.namespace.hideErased(ctx, b.rejects)
}

// order turns each player's number of events into its range of ordered.
func (b *batch) order() {
	var at int32
	for i := range b.players {
		c := &b.players[i]
		c.from, c.to, at = at, at, at+c.to
	}
	b.ordered = slices.Grow(b.ordered, int(at))[:at]
	for part := range b.parts {
		packed := b.parts[part].Messages.packed
		for i := range packed {
			if n := packed[i].player; n != alreadyCounted {
				c := &b.players[n]
				b.ordered[c.to] = messagePlace{int32(part), int32(i)}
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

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
	fresh   []groupedMessage // the events that their buckets lack, in the order read
	ordered []*Message       // the same, by player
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

type groupedMessage struct {
	event  *Message
	player int32
}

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
	clear(b.fresh)
	clear(b.ordered)
	b.players, b.fresh, b.ordered, b.rejects = b.players[:0], b.fresh[:0], b.ordered[:0], nil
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
		if err := b.games.admit(ctx, t.namespace, s.Messages); err != nil {
			return 0, err
		}
		p := int32(s.Partition)
		for _, r := range s.Rejects {
			if r.Offset >= t.at[store.RejectBucket][p] {
				b.rejects, b.touched[[2]int32{store.RejectBucket, p}] = append(b.rejects, r), true
			}
		}
		for i := range s.Messages {
			e := &s.Messages[i]
			n, ok := b.index[e.Player]
			if !ok {
				n = int32(len(b.players))
				b.index[e.Player] = n
				b.players = append(b.players, playerMessages{e.Player, int32(t.namespace.Bucket(e.Player)), -1, 0, 0})
			}
			c := &b.players[n]
			if e.Offset < t.at[c.bucket][p] {
				continue
			}
			if c.to++; c.partition != p {
				c.partition, b.touched[[2]int32{c.bucket, p}] = p, true
			}
			e.partition = p
			e.Hash()
			b.fresh = append(b.fresh, groupedMessage{e, n})
		}
	}
	b.order()
	return taken, nil
}

// order turns each player's number of events into its range of ordered.
func (b *batch) order() {
	var at int32
	for i := range b.players {
		c := &b.players[i]
		c.from, c.to, at = at, at, at+c.to
	}
	b.ordered = slices.Grow(b.ordered, len(b.fresh))[:len(b.fresh)]
	for _, l := range b.fresh {
		c := &b.players[l.player]
		b.ordered[c.to] = l.event
		c.to++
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

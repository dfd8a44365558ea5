package store

import (
	"context"
	"fmt"
	"slices"
)

// A batch is stretches regrouped by bucket and player. Its memory is reused.
type batch struct {
	most    int              // players, past which it takes no further stretch
	index   map[string]int32 // player → chains
	chains  []chain
	fresh   []link     // the events that their buckets lack, in the order read
	ordered []*Arrival // the same, by player
	rejects []Reject
	touched map[[2]int32]bool // bucket and partition
	games   gameGate
}

// A chain is one player's events, in the order read.
type chain struct {
	player    string
	bucket    int32
	partition int32 // of the last event
	from, to  int32 // in ordered
}

type link struct {
	event *Arrival
	chain int32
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
	b.chains, b.fresh, b.ordered, b.rejects = b.chains[:0], b.fresh[:0], b.ordered[:0], nil
}

func (b *batch) touches(bucket, partition int) bool {
	return b.touched[[2]int32{int32(bucket), int32(partition)}]
}

// group takes in the records that their buckets do not have yet, and returns
// from how many of the first stretches.
func (b *batch) group(ctx context.Context, t *Tally, stretches []Stretch) (taken int, err error) {
	if b.index == nil {
		b.index, b.touched = make(map[string]int32, cap(b.chains)), map[[2]int32]bool{}
	}
	for ; taken < len(stretches) && len(b.chains) < b.most; taken++ {
		s := &stretches[taken]
		if err := b.games.admit(ctx, t.writer.Store, s.Rounds); err != nil {
			return 0, err
		}
		p := int32(s.Partition)
		for _, r := range s.Rejects {
			if r.Offset >= t.at[rejectBucket][p] {
				b.rejects, b.touched[[2]int32{rejectBucket, p}] = append(b.rejects, r), true
			}
		}
		for i := range s.Rounds {
			e := &s.Rounds[i]
			n, ok := b.index[e.Player]
			if !ok {
				n = int32(len(b.chains))
				b.index[e.Player] = n
				b.chains = append(b.chains, chain{e.Player, int32(t.writer.bucket(e.Player)), -1, 0, 0})
			}
			c := &b.chains[n]
			if e.Offset < t.at[c.bucket][p] {
				continue
			}
			if c.to++; c.partition != p {
				c.partition, b.touched[[2]int32{c.bucket, p}] = p, true
			}
			e.partition, e.mark = p, markOf(&e.Round) // while its text is in the processor's cache
			b.fresh = append(b.fresh, link{e, n})
		}
	}
	b.order()
	return taken, nil
}

// order turns each chain's number of events into its range of ordered.
func (b *batch) order() {
	var at int32
	for i := range b.chains {
		c := &b.chains[i]
		c.from, c.to, at = at, at, at+c.to
	}
	b.ordered = slices.Grow(b.ordered, len(b.fresh))[:len(b.fresh)]
	for _, l := range b.fresh {
		c := &b.chains[l.chain]
		b.ordered[c.to] = l.event
		c.to++
	}
}

// changes returns one change for each bucket that has something new.
func (b *batch) changes(t *Tally, settled int64) []*change {
	chains := slices.DeleteFunc(b.chains, func(c chain) bool { return c.from == c.to })
	slices.SortFunc(chains, func(a, b chain) int { return int(a.bucket - b.bucket) })
	var changes []*change
	if len(b.rejects) > 0 && (len(chains) == 0 || chains[0].bucket != rejectBucket) {
		changes = append(changes, &change{bucket: rejectBucket})
	}
	for len(chains) > 0 {
		c, own := &change{bucket: int(chains[0].bucket)}, chains
		for ; len(chains) > 0 && int(chains[0].bucket) == c.bucket; chains = chains[1:] {
			c.players = append(c.players, chains[0].player)
		}
		c.edit = func(i int, p *player) bool { return b.count(t, own[i], p, settled) }
		changes = append(changes, c)
	}
	if len(b.rejects) > 0 {
		changes[0].rejects = b.rejects
	}
	return changes
}

// count adds a player's events to their record.
func (b *batch) count(t *Tally, c chain, p *player, settled int64) bool {
	counted := p.counts.Events
	sitting := p.begin(int(c.to - c.from))
	for scattered := range slices.Chunk(b.ordered[c.from:c.to], len(p.arrivals)) {
		// Copied in a tight loop, the events' cache misses overlap.
		for i, e := range scattered {
			p.arrivals[i] = *e
		}
		for i := range scattered {
			e := &p.arrivals[i]
			if reason, err := b.add(t, &sitting, e); err != nil {
				from := t.partitions[e.partition]
				p.refused = append(p.refused, Reject{from.Topic, from.Number, e.Offset, e.Stamp, reason, err.Error(), string(e.AppendJSON(nil)), e.Player})
			}
		}
	}
	p.recent = sitting.marks.needed(settled)
	return p.counts.Events > counted
}

// add counts one event, or says why it is rejected.
func (b *batch) add(t *Tally, s *sitting, e *Arrival) (reason string, err error) {
	switch {
	case s.damage != nil:
		return "damaged_record", fmt.Errorf("the record at %s is %w", t.writer.recordKey(s.id), s.damage)
	case b.games.refused[e.Game]:
		return "too_many_games", errTooManyGames
	}
	return "history_too_long", s.count(e)
}

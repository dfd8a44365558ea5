package namespace

import "foldin/internal/store"

// SetBatchPlayers has t cut a batch once it has that many players.
func (t *Tally) SetBatchPlayers(most int) { t.batch.most = most }

// All returns the messages, unpacked.
func (ms *Messages) All() (all []Message) {
	for at := 0; at < len(ms.packed); {
		p := ms.packedAt(at)
		m := Message{Player: string(p.player)}
		p.unpackLabel(&m)
		ms.unpackRest(&m, &p)
		all, at = append(all, m), p.end
	}
	return all
}

func (c *Counts) Stored() []store.Count { return c.stored() }

package namespace

import "foldin/internal/store"

// SetBatchPlayers has t cut a batch once it has that many players.
func (t *Tally) SetBatchPlayers(most int) { t.batch.most = most }

func (c *Counts) Stored() []store.Count { return c.stored() }

package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"foldin/internal/decision"
	"foldin/internal/edition"
	"foldin/internal/format"
	"foldin/internal/namespace"
	"foldin/internal/store"
	"foldin/internal/stream"
)

// A history is what the control topic says, up to its log's End. It has the entries
// themselves, but of the decisions about players only where they lie.
type history struct {
	log            stream.ControlLog
	entries, notes edition.Entries // replaced, never changed
	first, last    []int64         // by bucket: the offset of its first decision, and that after its last
	counts         map[string]int64
	refused        int64
}

func newHistory(n *namespace.Namespace, log stream.ControlLog) *history {
	log.End = log.Start
	return &history{
		log: log, entries: edition.Entries{}, notes: edition.Entries{}, counts: map[string]int64{},
		first: make([]int64, n.Buckets()), last: make([]int64, n.Buckets()),
	}
}

// readHistory reads the whole of log.
func readHistory(ctx context.Context, topic *stream.ControlTopic, log stream.ControlLog, n *namespace.Namespace) (*history, error) {
	h := newHistory(n, log)
	return h, topic.Read(ctx, log, 0, func(records []stream.ControlRecord, next int64) error {
		return h.add(n, records, next, func(*decision.Decision) {})
	})
}

// source names the topic in the buckets' positions.
func (h *history) source() string { return sourceOf(h.log.ID) }

func sourceOf(topicID string) string { return store.ControlSource + topicID }

func (h *history) clone() *history {
	c := *h
	c.first, c.last, c.counts = slices.Clone(h.first), slices.Clone(h.last), maps.Clone(h.counts)
	return &c
}

// add takes in the records up to next, and shows aboutPlayer the decisions about players.
func (h *history) add(n *namespace.Namespace, records []stream.ControlRecord, next int64, aboutPlayer func(*decision.Decision)) error {
	var all edition.Entries
	change := func() edition.Entries {
		if all == nil {
			all = maps.Clone(h.entries)
			maps.Copy(all, h.notes)
		}
		return all
	}
	var decisions []decision.Decision
	for _, r := range records {
		var err error
		decisions, err = decision.Decode(decisions[:0], r.Value, r.Offset, r.Stamp)
		if _, later := errors.AsType[*format.LaterError](err); later {
			return store.SetupError{Err: err}
		} else if err != nil {
			h.refused++
			change()[refusedKey] = Refusal{r.Offset, err.Error()}.entry(max(r.Stamp, change()[refusedKey].At+1))
		}
		for i := range decisions {
			d := &decisions[i]
			if h.counts[d.Action]++; !d.IsAboutPlayer() {
				d.AddTo(change())
				continue
			}
			b := n.Bucket(d.Player)
			if h.last[b] == 0 {
				h.first[b] = r.Offset
			}
			h.last[b] = r.Offset + 1
			aboutPlayer(d)
		}
	}
	if h.log.End = next; all != nil {
		h.entries, h.notes = all, edition.Entries{}
		for key, e := range all {
			if edition.IsNote(key) {
				h.notes[key] = e
				delete(all, key)
			}
		}
	}
	return nil
}

// touched returns the buckets that have decisions, those with the latest first.
func (h *history) touched() (buckets []int) {
	for b, last := range h.last {
		if last > 0 {
			buckets = append(buckets, b)
		}
	}
	slices.SortFunc(buckets, func(a, b int) int { return cmp.Compare(h.last[b], h.last[a]) })
	return buckets
}

// The notes of the latest record that could not be read, and of the latest restore
// that could have meant several suppressions.
const (
	refusedKey   = "refused"
	ambiguousKey = "refused:restore"
)

// Refusal is a record of the control topic that did not do what it says.
type Refusal struct {
	Offset int64  `json:"offset"`
	Detail string `json:"detail"`
}

func (r Refusal) entry(at int64) edition.Entry {
	text, _ := json.Marshal(r) // it always marshals
	return edition.Entry{At: at, Value: text}
}

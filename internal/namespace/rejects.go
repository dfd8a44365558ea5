package namespace

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
)

// Reject is a record that could not be used. The JSON names are a stored format.
type Reject struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Stamp     int64  `json:"timestamp"` // of the Kafka record, in Unix milliseconds
	Reason    string `json:"reason"`
	Detail    string `json:"detail"`
	Record    string `json:"record"`              // its first RejectBytes bytes
	Player    string `json:"player_id,omitempty"` // if that much could be read
}

// RejectBytes is how much of a rejected record is kept.
const RejectBytes = 1024

// addRejects counts every reject, and returns the stored form of the last keep.
func (c *Counts) addRejects(undecodable, refused []Reject, keep int) (kept [][]byte, err error) {
	all := slices.Concat(undecodable, refused)
	for _, r := range all {
		c.reject(r.Reason, 1)
	}
	for _, r := range all[max(0, len(all)-keep):] {
		text, err := json.Marshal(r)
		if err != nil {
			return nil, err
		}
		kept = append(kept, text)
	}
	return kept, nil
}

// Rejects returns up to most of the kept rejects, latest first.
func (n *Namespace) Rejects(ctx context.Context, most int) ([]Reject, error) {
	rejects := []Reject{}
	if most <= 0 {
		return rejects, nil
	}
	stored, err := n.LatestRejects(ctx, most)
	for _, text := range stored {
		var r Reject
		if err := json.Unmarshal([]byte(text), &r); err != nil {
			r = Reject{Reason: "damaged_reject", Detail: err.Error(), Record: text}
		}
		rejects = append(rejects, r)
	}
	slices.SortStableFunc(rejects, func(a, b Reject) int { return cmp.Compare(b.Stamp, a.Stamp) })
	return rejects[:min(len(rejects), most)], err
}

var jsonScalar = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d+`)

// EraseRejects removes the kept rejects that name any of players. Where a reject's
// player is not known, any string or number in its record is taken for a possible id.
func (n *Namespace) EraseRejects(ctx context.Context, players map[string]bool) error {
	return n.RemoveRejects(ctx, func(text string) bool {
		var r Reject
		_ = json.Unmarshal([]byte(text), &r) // what cannot be read names nobody
		if r.Player != "" {
			return players[r.Player]
		}
		return slices.ContainsFunc(jsonScalar.FindAllString(r.Record, -1), func(scalar string) bool {
			_ = json.Unmarshal([]byte(scalar), &scalar) // a number stays as it is
			return players[scalar]
		})
	})
}

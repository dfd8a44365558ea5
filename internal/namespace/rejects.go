package namespace

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"foldin/internal/player"
	"foldin/internal/store"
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

// hideErased takes the player and the text out of the rejects from before that player's
// erasure, which a backlog or a rebuild brings after it. They still count.
func (n *Namespace) hideErased(ctx context.Context, rejects []Reject) error {
	if len(rejects) == 0 {
		return nil
	}
	named := map[string][]*Reject{}
	for i := max(0, len(rejects)-store.KeptRejects); i < len(rejects); i++ {
		if r := &rejects[i]; r.Player != "" {
			named[r.Player] = append(named[r.Player], r)
		}
	}
	var record player.Record
	_, err := n.Scan(ctx, slices.Collect(maps.Keys(named)), &record, nil, func(id string) error {
		for _, r := range named[id] {
			if record.ErasedAt != 0 && r.Stamp <= record.ErasedAt {
				r.Detail, r.Record, r.Player = "its player has been erased", "", "" // a detail may quote the record
			}
		}
		return nil
	})
	return err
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
// player is not known, whatever in its record could be an id is taken for one.
func (n *Namespace) EraseRejects(ctx context.Context, players map[string]bool) error {
	lengths := map[int]bool{}
	for id := range players {
		lengths[len(id)] = true
	}
	return n.RemoveRejects(ctx, func(text string) bool {
		var r Reject
		_ = json.Unmarshal([]byte(text), &r) // what cannot be read names nobody
		if r.Player != "" {
			return players[r.Player]
		}
		return holdsScalar(r.Record, players) || holdsText(r.Record, players, lengths)
	})
}

// holdsScalar looks among the strings and numbers of JSON, which may be cut short, and of any JSON in its strings.
func holdsScalar(record string, ids map[string]bool) bool {
	return slices.ContainsFunc(jsonScalar.FindAllString(record, -1), func(scalar string) bool {
		quoted := json.Unmarshal([]byte(scalar), &scalar) == nil // a number stays as it is
		return ids[scalar] || quoted && strings.ContainsAny(scalar, "{[") && holdsScalar(scalar, ids)
	})
}

// holdsText finds an id of one of those lengths anywhere in a record that is not whole
// JSON. Binary formats set no marks around their strings, and a cut leaves a string open.
func holdsText(record string, ids map[string]bool, lengths map[int]bool) bool {
	if json.Valid([]byte(record)) {
		return false
	}
	for length := range lengths {
		for end := length; end <= len(record); end++ {
			if ids[record[end-length:end]] {
				return true
			}
		}
	}
	return false
}

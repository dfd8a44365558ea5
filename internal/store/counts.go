package store

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Counts says what became of events. The stored counts change in the commit,
// so each event is in them once.
type Counts struct {
	Events     int64            `json:"events"`     // added to totals
	Duplicates int64            `json:"duplicates"` // repeats of a round_id
	Erased     int64            `json:"erased"`     // from before their player was erased
	Rejected   map[string]int64 `json:"rejected"`   // by reason

	FirstPlays  int64 `json:"first_plays"`  // of a game by a player
	Hits        int64 `json:"hits"`         // first plays that were in the player's list
	PopularHits int64 `json:"popular_hits"` // first plays that the popular list would have held
}

const (
	countField  = "n:"
	rejectField = "rejected:"
)

var countNames = [...]string{"events", "duplicates", "erased", "first_plays", "hits", "popular_hits"}

func (c *Counts) numbers() [len(countNames)]*int64 {
	return [...]*int64{&c.Events, &c.Duplicates, &c.Erased, &c.FirstPlays, &c.Hits, &c.PopularHits}
}

func (c *Counts) reject(reason string, n int64) {
	if c.Rejected == nil {
		c.Rejected = map[string]int64{}
	}
	c.Rejected[reason] += n
}

func (c *Counts) add(more *Counts) {
	sums := c.numbers()
	for i, n := range more.numbers() {
		*sums[i] += *n
	}
	for reason, n := range more.Rejected {
		c.reject(reason, n)
	}
}

// fields returns the bucket's fields to increase, each followed by its amount.
func (c *Counts) fields() []any {
	var fields []any
	for i, n := range c.numbers() {
		if *n != 0 {
			fields = append(fields, countField+countNames[i], *n)
		}
	}
	for reason, n := range c.Rejected {
		fields = append(fields, rejectField+reason, n)
	}
	return fields
}

// Counts returns the namespace's counts since it began, and its number of players.
func (s *Store) Counts(ctx context.Context) (counts Counts, players int64, err error) {
	counts.Rejected = map[string]int64{}
	sums := counts.numbers()
	var sizes []*redis.IntCmd
	err = eachBucket(ctx, s, s.allBuckets(),
		func(pipe redis.Pipeliner, b int) *redis.MapStringStringCmd {
			sizes = append(sizes, pipe.SCard(ctx, s.bucketKey("players", b)))
			return pipe.HGetAll(ctx, s.bucketKey("bucket", b))
		},
		func(b int, cmd *redis.MapStringStringCmd) {
			players += sizes[b].Val()
			for field, value := range cmd.Val() {
				n, _ := strconv.ParseInt(value, 10, 64) // Redis itself wrote the fields that are used below
				if reason, ok := strings.CutPrefix(field, rejectField); ok {
					counts.reject(reason, n)
				} else if name, ok := strings.CutPrefix(field, countField); ok && slices.Contains(countNames[:], name) {
					*sums[slices.Index(countNames[:], name)] += n
				}
			}
		})
	return counts, players, s.fail("reading counts", err)
}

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

// The latest KeptRejects rejects are kept, so that junk cannot fill Redis.
const (
	KeptRejects = 10_000
	RejectBytes = 1024
)

// rejectBucket takes the records that cannot be decoded. A round that its player's
// record refuses is committed with that player,
// whose bucket keeps only its share.
const rejectBucket = 0

// keptRejects is the length to which c may grow its bucket's list of rejects.
func (k keys) keptRejects(c *change) int {
	if len(c.rejects) > 0 {
		return KeptRejects
	}
	return max(KeptRejects/k.buckets, 8)
}

// Rejects returns up to most of the kept rejects, latest first.
func (s *Store) Rejects(ctx context.Context, most int) ([]Reject, error) {
	rejects := []Reject{}
	if most <= 0 {
		return rejects, nil
	}
	err := eachBucket(ctx, s, s.allBuckets(),
		func(pipe redis.Pipeliner, b int) *redis.StringSliceCmd {
			return pipe.LRange(ctx, s.bucketKey("rejects", b), 0, int64(most-1))
		},
		func(_ int, cmd *redis.StringSliceCmd) {
			for _, text := range cmd.Val() {
				var r Reject
				if err := json.Unmarshal([]byte(text), &r); err != nil {
					r = Reject{Reason: "damaged_reject", Detail: err.Error(), Record: text}
				}
				rejects = append(rejects, r)
			}
		})
	slices.SortStableFunc(rejects, func(a, b Reject) int { return cmp.Compare(b.Stamp, a.Stamp) })
	return rejects[:min(len(rejects), most)], s.fail("reading rejects", err)
}

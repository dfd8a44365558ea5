package store

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/plays"
)

//go:embed commit.lua
var commitSource string

var commitScript = redis.NewScript(commitSource)

// ErrMoved means that a bucket's position was not the expected one: another
// process has the same source, a reply was lost, or Redis went back in time.
// Read the positions again and go on from there.
var ErrMoved = errors.New("the stored position has moved")

// A change is one bucket's part of a batch. It is stored whole or not at all.
type change struct {
	bucket  int
	moves   []move
	players []string
	rejects []Reject

	// edit changes the record of players[i], and reports whether it did. It
	// runs again after a conflict, on a fresh copy, so it may leave its marks
	// only on p. With no edit, the lists are made again from the records.
	edit func(i int, p *player) bool

	// fenced says that the bucket has refused older editions since before the
	// records were read. Whoever changes one of them then writes a list as good.
	fenced bool

	// unseen says that the players are thought to have no records, which are then
	// read only after a conflict.
	unseen bool

	conflicts int
	stored    []storedRecord // by player: as read, and then as written
	outcome
}

// onChange tells the script what to do if a record is not the one that was read.
func (c *change) onChange() string {
	switch {
	case c.fenced && c.edit == nil:
		return "skip"
	case c.conflicts > 0:
		return "turn"
	}
	return "refuse"
}

// A move takes the bucket's position in one source from one value to another.
type move struct{ source, from, to string }

// An outcome is what one attempt at a change found, beside the records.
type outcome struct {
	counts  Counts
	refused []Reject
	visits  []visit
	damaged []string
}

// A player is a record being edited. Its game ids lie in the stored record, which
// is then overwritten, so nothing that an edit or a Lister calls may keep one.
type player struct {
	id string
	Record
	damage   error // if set, Record is empty, and storing it replaces the damaged one
	lister   *Lister
	scratch  plays.History
	arrivals [32]Arrival // scratch space too
	markRoom markSet
	*outcome
}

// The heads that commit.lua takes for records that have none.
const (
	headAbsent  = "---------"
	headDamaged = "?????????"
)

// A worker prepares commits on one core.
type worker struct {
	*writer
	player
	arena []byte // the lists of the commits in flight
	buf   []byte
}

// queue edits c's records, ranks their lists, and adds the commit to pipe.
func (w *worker) queue(ctx context.Context, pipe redis.Pipeliner, c *change, loadScript bool) (*redis.Cmd, error) {
	n, now := len(c.players), time.Now().UnixMilli()
	c.outcome = outcome{}
	heads := make([]byte, 0, n*headBytes)
	keys, values := make([]string, 2*n), make([]any, 2*n)
	var newcomers []any
	for i, id := range c.players {
		p, stored := &w.player, &c.stored[i]
		p.id, p.outcome, p.damage = id, &c.outcome, stored.open(&p.Record)
		switch {
		case errors.Is(p.damage, ErrDamaged):
			heads = append(heads, headDamaged...)
		case p.damage != nil:
			return nil, p.damage
		case stored.absent:
			heads = append(heads, headAbsent...)
		default:
			heads = append(heads, stored.value[:headBytes]...)
		}
		keys[i], keys[n+i], values[i], values[n+i] = w.recordKey(id), w.listKey(id), "", ""
		edited := c.edit != nil && c.edit(i, p)
		switch {
		case edited:
			if stored.absent || p.damage != nil {
				newcomers = append(newcomers, id)
			}
		case p.damage != nil:
			// Nobody can tell whether this player is suppressed, so show nothing.
			p.SuppressedUntil, c.damaged = Forever, append(c.damaged, id)
		case c.edit != nil || stored.absent:
			continue
		}
		start := len(w.arena)
		w.arena = p.lister.List(id, &p.Record, now, Query{}).AppendJSON(w.arena, now)
		values[n+i] = w.arena[start:]
		if edited { // last, as it overwrites p's game ids
			w.buf = p.encode(w.buf[:0])
			stored.replace(w.buf)
			values[i] = stored.value
		}
	}

	rejects, err := c.encodeRejects(w.keptRejects(c))
	if err != nil {
		return nil, err
	}
	counts := c.counts.fields()
	args := make([]any, 0, 16+4*n+len(newcomers)+3*len(c.moves)+len(counts)+len(rejects))
	if args = append(args, "evalsha", commitScript.Hash()); loadScript {
		args[0], args[1] = "eval", commitSource
	}
	args = append(args, 3+2*n, w.bucketKey("bucket", c.bucket), w.bucketKey("players", c.bucket), w.bucketKey("rejects", c.bucket))
	for i := range keys {
		args = append(args, &keys[i]) // a pointer spares an allocation
	}
	args = append(args, w.lister.edition.Number, w.token, c.onChange(), heads, w.keptRejects(c),
		len(c.moves), len(counts)/2, len(rejects), len(newcomers))
	for _, m := range c.moves {
		args = append(args, positionField+m.source, m.from, m.to)
	}
	args = append(append(append(append(args, counts...), rejects...), newcomers...), values...)
	cmd := redis.NewCmd(ctx, args...)
	cmd.SetFirstKeyPos(3)
	return cmd, pipe.Process(ctx, cmd)
}

// encodeRejects counts every reject, and returns the last keep of them.
func (c *change) encodeRejects(keep int) ([]any, error) {
	all := slices.Concat(c.rejects, c.refused)
	for _, r := range all {
		c.counts.reject(r.Reason, 1)
	}
	var kept []any
	for _, r := range all[max(0, len(all)-keep):] {
		text, err := json.Marshal(r)
		if err != nil {
			return nil, err
		}
		kept = append(kept, text)
	}
	return kept, nil
}

const positionField = "at:"

// positions returns where each of the buckets stands in each source. A source
// that a bucket has never taken from is at "".
func (s *Store) positions(ctx context.Context, buckets []int, sources ...string) ([][]string, error) {
	fields := make([]string, len(sources))
	for i, source := range sources {
		fields[i] = positionField + source
	}
	result := make([][]string, len(buckets))
	err := eachBucket(ctx, s, buckets,
		func(pipe redis.Pipeliner, bucket int) *redis.SliceCmd {
			return pipe.HMGet(ctx, s.bucketKey("bucket", bucket), fields...)
		},
		func(i int, cmd *redis.SliceCmd) {
			result[i] = make([]string, len(sources))
			for j, value := range cmd.Val() {
				result[i][j], _ = value.(string)
			}
		})
	return result, s.fail("reading positions", err)
}

// eachBucket sends one command for each bucket, a few thousand at a time.
func eachBucket[C redis.Cmder](ctx context.Context, s *Store, buckets []int, ask func(redis.Pipeliner, int) C, take func(i int, cmd C)) error {
	const step = 2048
	for from := 0; from < len(buckets); from += step {
		pipe := s.redis.Pipeline()
		var cmds []C
		for _, bucket := range buckets[from:min(from+step, len(buckets))] {
			cmds = append(cmds, ask(pipe, bucket))
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		for i, cmd := range cmds {
			take(from+i, cmd)
		}
	}
	return nil
}

func (k keys) allBuckets() []int { return k.stride(0, k.buckets) }

// stride returns about size buckets, spread so that they reach every master.
// Successive turns go through all buckets.
func (k keys) stride(turn, size int) []int {
	step := max(1, k.buckets/size)
	var buckets []int
	for b := turn % step; b < k.buckets; b += step {
		buckets = append(buckets, b)
	}
	return buckets
}

func isNoScript(err error) bool { return err != nil && strings.HasPrefix(err.Error(), "NOSCRIPT") }

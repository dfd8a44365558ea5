package store

import (
	"context"
	_ "embed"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"
)

//go:embed commit.lua
var commitSource string

var commitScript = redis.NewScript(commitSource)

// ErrMoved means that a bucket's position was not the expected one: another
// process has the same source, a reply was lost, or Redis went back in time.
// Read the positions again and go on from there.
var ErrMoved = errors.New("the stored position has moved")

// A Change is one bucket's part of a batch. It is stored whole or not at all.
type Change struct {
	Bucket  int
	Moves   []Move
	Players []string

	// Prepare is given the players' records, and says what to write. If a record or
	// the edition changes before the commit, Prepare is called again with a fresh
	// Commit, so it must start from nothing each time, unless the Commit is Resumed.
	Prepare func(context.Context, *Commit) error

	// SkipChanged leaves out a player whose record has changed since it was read,
	// instead of preparing the change again. It suits a change that writes only lists,
	// in a bucket that already refuses older editions: whoever changed the record has
	// then written a list that is at least as new.
	SkipChanged bool

	// AssumeNew spares reading the records of players who are thought to have none.
	// If one does, the commit is refused, and prepared again from the real records.
	AssumeNew bool

	// Floor holds the change back until the bucket has the decisions about its players.
	Floor Floor

	// Urgent has the change stored though Redis's memory is full.
	Urgent bool

	conflicts int
	commit    Commit
	committed bool
}

// Committed reports whether Redis has confirmed the change.
func (c *Change) Committed() bool { return c.committed }

// A Move takes the bucket's position in one source from one value to another.
type Move struct{ Source, From, To string }

// A Count is an amount to add to one of the bucket's counters.
type Count struct {
	Name string
	By   int64
}

// A Commit is one attempt at a Change. Its players are numbered as the Change's.
type Commit struct {
	Edition int64 // the number of the edition that the lists are made under
	Counts  []Count
	Rejects [][]byte // oldest first

	// Numbering is the table that the records were written by, if any. The stored one must begin
	// with it, as its last four bytes tell. Otherwise the Writer catches up, and prepares again.
	Numbering []byte

	caches  bool
	entries []entry
	lists   *[]byte // the worker's memory for the lists and chunks in flight

	chunks, deleted   []chunkWrite
	awaiting, resumed []int // the players who await chunks: in this call of Prepare, and in the last
}

// headBytes is the start of a record, which must differ each time that one is written.
const headBytes = 9

// The heads that commit.lua takes for records that have none.
const (
	headAbsent  = "---------"
	headDamaged = "?????????"
)

type entry struct {
	cached  // the record is as read and then as written, in the cache's memory
	head    [headBytes]byte
	list    []byte
	absent  bool
	damaged bool
	written bool

	chunks     []Chunk
	chunksRead int
}

// Record appends player i's stored record to dst, and reports whether there is one.
// A key of another type gives a record with no bytes.
func (c *Commit) Record(dst []byte, i int) (_ []byte, found bool) {
	return append(dst, c.entries[i].record...), !c.entries[i].absent
}

// MarkDamaged says that player i's record cannot be read. The commit then does not
// check that it is unchanged, and notes the player unless SetRecord replaces it.
func (c *Commit) MarkDamaged(i int) { c.entries[i].damaged = true }

// SetRecord has the commit write player i's record.
func (c *Commit) SetRecord(i int, record []byte) {
	e := &c.entries[i]
	if cap(e.record) < len(record) {
		e.record = nil // append would double it
	}
	e.record, e.written = append(e.record[:0], record...), true
}

// Caches reports whether the Writer keeps what it commits. If not, a list's source is of no use.
func (c *Commit) Caches() bool { return c.caches }

// ListSource returns what SetList was last given for player i, if the Writer has
// kept the record since it committed that. Otherwise it returns 0.
func (c *Commit) ListSource(i int) uint64 { return c.entries[i].listSource }

// SetList has the commit write player i's list. The source is any number that says what the
// list was made from, or 0.
func (c *Commit) SetList(i int, list []byte, source uint64) {
	start := len(*c.lists)
	*c.lists = append(*c.lists, list...)
	c.entries[i].list, c.entries[i].listSource = (*c.lists)[start:], source
}

// onConflict tells the script what to do if a record is not the one that was read.
func (c *Change) onConflict() string {
	switch {
	case c.SkipChanged:
		return "skip"
	case c.conflicts > 0:
		return "turn"
	}
	return "refuse"
}

// command returns the call of commit.lua for a prepared change.
func (w *Writer) command(ctx context.Context, c *Change, loadScript bool) *redis.Cmd {
	n, commit := len(c.Players), &c.commit
	heads := make([]byte, 0, n*headBytes)
	keys, values := make([]string, 2*n, 2*n+len(commit.chunks)), slices.Repeat([]any{""}, 2*n+len(commit.chunks))[:2*n]
	var newcomers []any
	for i, id := range c.Players {
		e := &commit.entries[i]
		switch {
		case e.damaged:
			heads = append(heads, headDamaged...)
		case e.absent:
			heads = append(heads, headAbsent...)
		default:
			heads = append(heads, e.head[:]...)
		}
		keys[i], keys[n+i] = w.RecordKey(id), w.listKey(id)
		if e.list != nil {
			values[n+i] = e.list
		}
		if e.written {
			if values[i] = e.record; e.absent || e.damaged {
				newcomers = append(newcomers, id)
			}
		}
	}
	for _, chunk := range commit.chunks {
		keys, values = append(keys, w.ChunkKey(c.Players[chunk.player], chunk.Number)), append(values, chunk.Value)
	}
	for _, chunk := range commit.deleted {
		keys = append(keys, w.ChunkKey(c.Players[chunk.player], chunk.Number))
	}
	checksumAt := max(0, len(commit.Numbering)-4)
	if checksumAt > 0 {
		keys = append(keys, w.NumberingKey())
	}
	keep := w.KeptRejectsIn(c.Bucket)
	rejects := commit.Rejects[max(0, len(commit.Rejects)-keep):]

	args := make([]any, 0, 22+len(keys)+len(values)+len(newcomers)+3*len(c.Moves)+2*len(commit.Counts)+len(rejects))
	if args = append(args, "evalsha", commitScript.Hash()); loadScript {
		args[0], args[1] = "eval", commitSource
	}
	args = append(args, 3+len(keys), w.bucketKey("bucket", c.Bucket), w.bucketKey("players", c.Bucket), w.bucketKey("rejects", c.Bucket))
	for i := range keys {
		args = append(args, &keys[i]) // a pointer spares an allocation
	}
	args = append(args, commit.Edition, w.token, c.onConflict(), heads, keep, len(c.Moves), len(commit.Counts), len(rejects), len(newcomers))
	args = append(args, c.Urgent, positionField+c.Floor.Source, c.Floor.Offset, checksumAt, commit.Numbering[checksumAt:])
	for _, m := range c.Moves {
		args = append(args, positionField+m.Source, m.From, m.To)
	}
	for _, count := range commit.Counts {
		args = append(args, count.Name, count.By)
	}
	for _, reject := range rejects {
		args = append(args, reject)
	}
	cmd := redis.NewCmd(ctx, append(append(args, newcomers...), values...)...)
	cmd.SetFirstKeyPos(3)
	return cmd
}

package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// A Chunk is a value that belongs to a record and lies beside it, so that a commit
// need not write it again. It changes only in a commit that writes the record, so the
// check of the record's head covers it. Only the record tells which chunks there are.
type Chunk struct {
	Number int
	Value  []byte // nil if there is none
}

// ChunkKey is the key of one of a player's chunks, which is in the slot of their record.
func (k keys) ChunkKey(player string, number int) string {
	return k.prefix + "ledger:" + strings.TrimPrefix(k.RecordKey(player), k.prefix+"player:") + ":" + strconv.Itoa(number)
}

// Chunks returns those of player i's chunks that have been read for this commit.
func (c *Commit) Chunks(i int) []Chunk { return c.entries[i].chunks }

// AwaitChunks says that player i cannot be prepared without some chunks. Once they are
// read, Prepare is called again with the same Commit, for the players who are Pending.
func (c *Commit) AwaitChunks(i int, numbers []int) {
	e := &c.entries[i]
	for _, number := range numbers {
		e.chunks = append(e.chunks, Chunk{Number: number})
	}
	c.awaiting = append(c.awaiting, i)
}

// Awaiting reports whether this call of Prepare has had a player await chunks.
func (c *Commit) Awaiting() bool { return c.awaiting != nil }

// Resumed reports whether Prepare has been called with this Commit before.
func (c *Commit) Resumed() bool { return c.resumed != nil }

// Pending reports whether Prepare has yet to say what to write for player i.
func (c *Commit) Pending(i int) bool {
	_, waited := slices.BinarySearch(c.resumed, i)
	return waited || !c.Resumed()
}

// SetChunk has the commit write one of player i's chunks, or delete it if value is nil.
// The record must be set too.
func (c *Commit) SetChunk(i, number int, value []byte) {
	if value == nil {
		c.deleted = append(c.deleted, chunkWrite{i, Chunk{Number: number}})
		return
	}
	start := len(*c.lists)
	*c.lists = append(*c.lists, value...)
	c.chunks = append(c.chunks, chunkWrite{i, Chunk{number, (*c.lists)[start:]}})
}

type chunkWrite struct {
	player int
	Chunk
}

// ReadChunks reads some of a player's chunks.
func (s *Store) ReadChunks(ctx context.Context, player string, numbers []int) ([]Chunk, error) {
	chunks, reads := make([]Chunk, len(numbers)), make([]chunkRead, len(numbers))
	for i, number := range numbers {
		chunks[i].Number, reads[i] = number, chunkRead{player, &chunks[i]}
	}
	return chunks, s.readChunks(ctx, reads)
}

type chunkRead struct {
	player string
	into   *Chunk
}

func (s *Store) readChunks(ctx context.Context, reads []chunkRead) error {
	keys := make([]string, len(reads))
	for i, r := range reads {
		keys[i] = s.ChunkKey(r.player, r.into.Number)
	}
	for i, cmd := range s.getEach(ctx, s.redis.Pipeline(), keys, func(key string) string { return key }) {
		if value, err := cmd.Bytes(); err == nil {
			reads[i].into.Value = value
		} else if !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "WRONGTYPE") {
			return s.fail("reading the round ledger", err)
		}
	}
	return nil
}

// prepare has each change say what to write. The chunks that any of them awaits are
// read together, in one round trip.
func (w *worker) prepare(ctx context.Context, changes []*Change) error {
	for len(changes) > 0 {
		var waiting []*Change
		var reads []chunkRead
		for _, c := range changes {
			commit := &c.commit
			if err := c.Prepare(ctx, commit); err != nil {
				return err
			}
			if commit.resumed, commit.awaiting = commit.awaiting, nil; commit.Resumed() {
				waiting = append(waiting, c)
			}
			for _, i := range commit.resumed {
				for e := &commit.entries[i]; e.chunksRead < len(e.chunks); e.chunksRead++ {
					reads = append(reads, chunkRead{c.Players[i], &e.chunks[e.chunksRead]})
				}
			}
		}
		if changes = waiting; len(reads) > 0 {
			if err := w.readChunks(ctx, reads); err != nil {
				return err
			}
		}
	}
	return nil
}

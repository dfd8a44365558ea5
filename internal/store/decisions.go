package store

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// ErrBehind means that Redis lacks a decision that is known to have been made.
var ErrBehind = errors.New("a decision of the control topic is not in Redis yet, and a consumer is applying it")

// A Floor is the least offset that a bucket must have reached in a source. The
// zero value asks for nothing.
type Floor struct {
	Source string
	Offset int64
}

// ControlSource and a control topic's id are the source of the decisions in it.
const ControlSource = "control/"

// RefreshSource is the source of the walk that makes every list again.
const RefreshSource = "refresh"

// Reached returns each of the buckets' offset in a source.
func (s *Store) Reached(ctx context.Context, source string, buckets []int) ([]int64, error) {
	positions, err := s.positions(ctx, buckets, source)
	offsets := make([]int64, len(positions))
	for i := 0; i < len(positions) && err == nil; i++ {
		if text := positions[i][0]; text != "" {
			offsets[i], err = strconv.ParseInt(text, 10, 64)
			err = s.fail("reading positions from "+s.bucketKey("bucket", buckets[i]), err)
		}
	}
	return offsets, err
}

// askPositions adds to pipe a read of the position of each wanted player's bucket.
// Read before the player's own key, it can only understate what that holds.
func (s *Store) askPositions(ctx context.Context, pipe redis.Pipeliner, players []string, source func(i int) string) []*redis.StringCmd {
	cmds, asked := make([]*redis.StringCmd, len(players)), map[int]*redis.StringCmd{}
	for i, id := range players {
		if source := source(i); source != "" {
			b := s.Bucket(id)
			if asked[b] == nil {
				asked[b] = pipe.HGet(ctx, s.bucketKey("bucket", b), positionField+source)
			}
			cmds[i] = asked[b]
		}
	}
	return cmds
}

// getAbove is getEach for players, unless a bucket is below its player's floor.
func (s *Store) getAbove(ctx context.Context, pipe redis.Pipeliner, players []string, floors []Floor, key func(string) string) ([]*redis.StringCmd, error) {
	positions := s.askPositions(ctx, pipe, players, func(i int) string { return floors[i].Source })
	values := s.getEach(ctx, pipe, players, key)
	for i, position := range positions {
		if position == nil {
			continue
		}
		if offset, err := position.Int64(); unlessMissing(err) != nil {
			return nil, s.fail("reading positions", err)
		} else if offset < floors[i].Offset {
			return nil, ErrBehind
		}
	}
	return values, nil
}

// RecordsAbove is Records, or ErrBehind if a bucket is below its player's floor.
func (s *Store) RecordsAbove(ctx context.Context, players []string, floors []Floor) ([]Record, error) {
	cmds, err := s.getAbove(ctx, s.redis.Pipeline(), players, floors, s.RecordKey)
	if err != nil {
		return nil, err
	}
	return s.recordsOf(cmds)
}

// ListsAbove is to Lists what RecordsAbove is to Records. It gives "" for a list
// that may be from before the given edition, unless that is 0.
func (s *Store) ListsAbove(ctx context.Context, players []string, floors []Floor, edition int64) ([]string, error) {
	pipe := s.redis.Pipeline()
	var refreshes []*redis.StringCmd
	if edition != 0 {
		refreshes = s.askPositions(ctx, pipe, players, func(int) string { return RefreshSource })
	}
	cmds, err := s.getAbove(ctx, pipe, players, floors, s.listKey)
	if err != nil {
		return nil, err
	}
	lists, err := s.listsOf(cmds)
	for i := 0; i < len(refreshes) && err == nil; i++ {
		if epoch, done := parsePosition(refreshes[i].Val()); !done || epoch < edition {
			lists[i] = ""
		}
	}
	return lists, err
}

// Unrefreshed reports whether any of the buckets has neither finished the refresh of
// the given edition, nor begun that of a later one.
func (s *Store) Unrefreshed(ctx context.Context, buckets []int, edition int64) (bool, error) {
	all, err := s.allWalks(ctx, buckets, RefreshSource, func(epoch int64, done bool) bool { return epoch > edition || epoch == edition && done })
	return err == nil && !all, err
}

// Full memory never refuses a removal, nor any write that follows one in a script.
// So this script first removes a field that no hash has, even from a key of another type.
var urgentScript = redis.NewScript(`
redis.pcall('HDEL', KEYS[1], '')
redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
return 1`)

// urgently runs a command on one key, though memory is full.
func (s *Store) urgently(ctx context.Context, command, key string, args ...any) error {
	return urgentScript.Run(ctx, s.redis, []string{key}, append([]any{command}, args...)...).Err()
}

// Followed is the control topic that a namespace's decisions are kept in.
type Followed struct {
	Name, ID string // empty until a consumer has written the namespace's decisions into one
	Applied  string // differs each time that a consumer has applied some of it
	Checked  string // the Incarnation of Redis in which a consumer last found every decision
}

// Followed returns the namespace's control topic.
func (s *Store) Followed(ctx context.Context) (Followed, error) {
	fields, err := s.redis.HGetAll(ctx, s.key("control")).Result()
	return Followed{fields["topic"], fields["id"], fields["applied"], fields["checked"]}, s.fail("reading "+s.key("control"), err)
}

// Follow stores the namespace's control topic.
func (s *Store) Follow(ctx context.Context, f Followed) error {
	return s.fail("noting the control topic", s.urgently(ctx, "HSET", s.key("control"), "topic", f.Name, "id", f.ID, "applied", f.Applied))
}

// NoteChecked says that an Incarnation of Redis has every decision.
func (s *Store) NoteChecked(ctx context.Context, incarnation string) error {
	return s.fail("noting the control topic", s.urgently(ctx, "HSET", s.key("control"), "checked", incarnation))
}

// StoredNotes returns the notes by key. Each is a time in Unix milliseconds, a space, and its text.
func (s *Store) StoredNotes(ctx context.Context) (map[string]string, error) {
	notes, err := s.redis.HGetAll(ctx, s.key("notes")).Result()
	return notes, s.fail("reading notes", err)
}

// ARGV is a key, a time and a text.
var noteScript = redis.NewScript(`
local held = redis.call('HGET', KEYS[1], ARGV[1])
if held and (tonumber(string.match(held, '^%d+') or '0') or 0) >= tonumber(ARGV[2]) then return 0 end
redis.call('HDEL', KEYS[1], '')
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2] .. ' ' .. ARGV[3])
return 1`)

// SetNote stores a note, unless its key has one that is as late.
func (s *Store) SetNote(ctx context.Context, key string, at int64, text []byte) error {
	return s.fail("storing a note", noteScript.Run(ctx, s.redis, []string{s.key("notes")}, key, at, text).Err())
}

// unsentPage bounds one command on the unsent records, some of which are large.
const unsentPage = 500

// KeepUnsent stores records that the control topic has not taken, though memory is full.
func (s *Store) KeepUnsent(ctx context.Context, records [][]byte) error {
	for some := range slices.Chunk(records, unsentPage) {
		if err := s.urgently(ctx, "SADD", s.key("unsent"), members(some)...); err != nil {
			return s.fail("keeping unsent decisions", err)
		}
	}
	return nil
}

// CountUnsent returns how many records KeepUnsent holds.
func (s *Store) CountUnsent(ctx context.Context) (int64, error) {
	n, err := s.redis.SCard(ctx, s.key("unsent")).Result()
	return n, s.fail("counting unsent decisions", err)
}

// ScanUnsent calls visit with pages of the unsent records, in no order. It may repeat some.
func (s *Store) ScanUnsent(ctx context.Context, visit func(records [][]byte) error) error {
	for cursor := uint64(0); ; {
		page, next, err := s.redis.SScan(ctx, s.key("unsent"), cursor, "", unsentPage).Result()
		if err != nil {
			return s.fail("reading unsent decisions", err)
		}
		records := make([][]byte, len(page))
		for i, text := range page {
			records[i] = []byte(text)
		}
		if len(records) > 0 {
			err = visit(records)
		}
		if cursor = next; cursor == 0 || err != nil {
			return err
		}
	}
}

// ForgetUnsent removes records that the control topic has taken.
func (s *Store) ForgetUnsent(ctx context.Context, records [][]byte) error {
	return s.fail("removing sent decisions", s.redis.SRem(ctx, s.key("unsent"), members(records)...).Err())
}

func members(records [][]byte) []any {
	args := make([]any, len(records))
	for i, record := range records {
		args[i] = record
	}
	return args
}

package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"foldin/internal/progress"
)

// arrivingField is in the edition of a namespace that a Copy is filling. Every
// program reads the edition first, and so leaves that namespace alone.
const arrivingField = "arriving"

// ErrArriving is the answer of a namespace that a Copy has not finished.
var ErrArriving = errors.New("the namespace is being moved here: wait for foldin migrate to finish, or run it again")

// A Copy takes a namespace to another server, whose buckets may differ. It can be
// begun again at any point, and the latest one to begin is the only one to finish.
type Copy struct {
	from, to *Store
	token    string
	records  RecordForms
}

// RecordForms is what a Copy needs to know of records.
type RecordForms struct {
	// Chunks returns the numbers of the chunks that a record of the new server names.
	Chunks func(ctx context.Context, record string) ([]int, error)
	// Convert returns a record of the old server as the new one is to hold it, and the chunks that it names.
	Convert func(ctx context.Context, record string) (converted string, chunks []int, err error)
}

// ARGV is the edition's expected number, the field and the token.
var claimScript = redis.NewScript(`
if not redis.call('HGET', KEYS[1], ARGV[2]) and (redis.call('HGET', KEYS[1], 'number') or '0') ~= ARGV[1] then return 0 end
redis.call('DEL', KEYS[1])
redis.call('HSET', KEYS[1], ARGV[2], ARGV[3])
return 1`)

// BeginCopy closes the namespace to, and empties it. It refuses unless an earlier
// Copy left it closed, or its edition has the given number, which is 0 for none.
func BeginCopy(ctx context.Context, from, to *Store, edition int64, records RecordForms) (*Copy, error) {
	c := &Copy{from, to, rand.Text(), records}
	claimed, err := claimScript.Run(ctx, to.redis, []string{to.key("edition")}, edition, arrivingField, c.token).Bool()
	if err == nil && !claimed {
		err = errors.New("another program has begun to use it")
	}
	if err != nil {
		return nil, to.fail("claiming the namespace", err)
	}
	return c, c.empty(ctx)
}

// empty deletes chunks, then records, then all else, as each is found or read through the next.
func (c *Copy) empty(ctx context.Context) error {
	players, err := c.to.Players(ctx)
	if err != nil {
		return err
	}
	var chunks, first, last []string
	err = c.to.ScanRecords(ctx, players, func(ids []string, records []Record) error {
		named, err := c.to.chunksNamed(ids, func(i int) ([]int, error) { return c.records.Chunks(ctx, records[i].Value) })
		for _, chunk := range named {
			chunks = append(chunks, c.to.ChunkKey(chunk.player, chunk.into.Number))
		}
		return err
	})
	if err != nil {
		return err
	}
	for name, k := range kinds {
		switch {
		case k.shared != nil:
			last = append(last, k.shared(c.to.keys, name)...)
		case k.ofPlayer != nil:
			for _, id := range players {
				first = append(first, k.ofPlayer(c.to.keys, id))
			}
		case k.ofBucket:
			for b := range c.to.buckets {
				last = append(last, c.to.bucketKey(name, b))
			}
		}
	}
	for _, names := range [][]string{chunks, first, last} {
		for some := range slices.Chunk(names, 4*pageSize) {
			err := c.write(ctx, func(pipe redis.Pipeliner) {
				for _, name := range some {
					pipe.Del(ctx, name)
				}
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

var errTakenOver = errors.New("another foldin migrate has taken over, or the server has lost its data")

// write sends commands to the new server, unless a later Copy has begun there.
func (c *Copy) write(ctx context.Context, add func(redis.Pipeliner)) error {
	token, err := c.to.redis.HGet(ctx, c.to.key("edition"), arrivingField).Result()
	if err = unlessMissing(err); err == nil && token != c.token {
		err = errTakenOver
	}
	if err == nil {
		pipe := c.to.redis.Pipeline()
		add(pipe)
		_, err = pipe.Exec(ctx)
	}
	return c.to.fail("writing the copy", err)
}

// A Merge returns the position in a source of a new bucket, from those of the old
// buckets that had its players. It returns "" for none.
type Merge func(source string, positions []string) (string, error)

// Buckets copies the positions and the counters. Call it before Players: a record
// may then be ahead of its bucket's position, but never behind.
func (c *Copy) Buckets(ctx context.Context, merge Merge) error {
	old := make([]map[string]string, c.from.buckets)
	err := eachBucket(ctx, c.from, c.from.AllBuckets(),
		func(pipe redis.Pipeliner, b int) *redis.MapStringStringCmd {
			return pipe.HGetAll(ctx, c.from.bucketKey("bucket", b))
		},
		func(b int, cmd *redis.MapStringStringCmd) { old[b] = cmd.Val() })
	if err != nil {
		return c.from.fail("reading positions", err)
	}
	fields := make([]map[string]string, c.to.buckets)
	for b := range fields {
		first, span := b*len(old)/len(fields), max(1, len(old)/len(fields))
		takesCounters := b*len(old)%len(fields) == 0 // of the parts of a split bucket, only the first
		if fields[b], err = mergeBuckets(old[first:first+span], takesCounters, merge); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(c.to.AllBuckets(), pageSize) {
		err := c.write(ctx, func(pipe redis.Pipeliner) {
			for _, b := range some {
				if len(fields[b]) > 0 {
					pipe.HSet(ctx, c.to.bucketKey("bucket", b), fields[b])
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func mergeBuckets(parts []map[string]string, takesCounters bool, merge Merge) (map[string]string, error) {
	values := map[string][]string{}
	for i, part := range parts {
		for name, value := range part {
			if values[name] == nil {
				values[name] = make([]string, len(parts))
			}
			values[name][i] = value
		}
	}
	merged := map[string]string{}
	for name, each := range values {
		var err error
		switch source, isPosition := strings.CutPrefix(name, positionField); {
		case isPosition:
			merged[name], err = merge(source, each)
		case takesCounters && name != "edition" && name != "turn": // those two are about commits in flight
			merged[name], err = sumOf(each)
		}
		if err != nil {
			return nil, fmt.Errorf("the buckets' field %q: %w", name, err)
		}
	}
	maps.DeleteFunc(merged, func(_, value string) bool { return value == "" })
	return merged, nil
}

func sumOf(counters []string) (string, error) {
	var sum int64
	for _, text := range counters {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil && text != "" {
			return "", err
		}
		sum += n
	}
	return strconv.FormatInt(sum, 10), nil
}

// Players copies every player's keys but their list, and returns how many players there are.
func (c *Copy) Players(ctx context.Context, report progress.Func) (int, error) {
	byBucket, err := c.from.PlayersByBucket(ctx, c.from.AllBuckets())
	if err != nil {
		return 0, err
	}
	players, done := slices.Concat(byBucket...), 0
	err = c.from.ScanRecords(ctx, players, func(ids []string, records []Record) error {
		done += len(ids)
		defer report.Report("copying players", done, len(players))
		return c.somePlayers(ctx, ids, records)
	})
	if err != nil {
		return 0, err
	}
	arrived, err := c.to.CountPlayers(ctx)
	if err == nil && arrived != len(players) {
		err = c.to.fail("checking the copy", fmt.Errorf("it has %d of %d players", arrived, len(players)))
	}
	return len(players), err
}

// chunksNamed returns a read for each chunk that numbersOf finds in the record of ids[i].
func (s *Store) chunksNamed(ids []string, numbersOf func(i int) ([]int, error)) (chunks []chunkRead, err error) {
	for i, id := range ids {
		numbers, err := numbersOf(i)
		if err != nil {
			return nil, fmt.Errorf("the record at %s: %w", s.RecordKey(id), err)
		}
		for _, number := range numbers {
			chunks = append(chunks, chunkRead{id, &Chunk{Number: number}})
		}
	}
	return chunks, nil
}

// convert returns records as the new server is to hold them, together with the chunks that they name.
// A held namespace still erases players, so it reads again until no record has changed meanwhile.
func (c *Copy) convert(ctx context.Context, ids []string, records []Record) ([]Record, []chunkRead, error) {
	for {
		converted := slices.Clone(records)
		chunks, err := c.from.chunksNamed(ids, func(i int) (numbers []int, err error) {
			converted[i].Value, numbers, err = c.records.Convert(ctx, records[i].Value)
			return numbers, err
		})
		if len(chunks) == 0 {
			return converted, nil, err
		}
		if err := c.from.readChunks(ctx, chunks); err != nil {
			return nil, nil, err
		}
		after, err := c.from.Records(ctx, ids)
		if err != nil || slices.Equal(records, after) {
			return converted, chunks, err
		}
		records = after
	}
}

func (c *Copy) somePlayers(ctx context.Context, ids []string, records []Record) error {
	records, chunks, err := c.convert(ctx, ids, records)
	if err != nil {
		return err
	}
	members := map[int][]any{}
	for _, id := range ids {
		members[c.to.Bucket(id)] = append(members[c.to.Bucket(id)], id)
	}
	return c.write(ctx, func(pipe redis.Pipeliner) {
		for b, some := range members {
			pipe.SAdd(ctx, c.to.bucketKey("players", b), some...)
		}
		for i, id := range ids {
			if records[i].Found { // a key of another type arrives empty, and so stays damaged
				pipe.Set(ctx, c.to.RecordKey(id), records[i].Value, 0)
			}
		}
		for _, chunk := range chunks {
			if chunk.into.Value != nil {
				pipe.Set(ctx, c.to.ChunkKey(chunk.player, chunk.into.Number), chunk.into.Value, 0)
			}
		}
	})
}

// Shared copies the keys that belong to no bucket, and stores rejects, latest first.
func (c *Copy) Shared(ctx context.Context, rejects []any) error {
	var names []string
	for name, k := range kinds {
		if k.copied && k.shared != nil {
			names = append(names, k.shared(c.from.keys, name)...)
		}
	}
	err := c.write(ctx, func(pipe redis.Pipeliner) {
		valueTypes["list"].put(ctx, pipe, c.to.bucketKey("rejects", RejectBucket), rejects)
	})
	if err != nil {
		return err
	}
	return copyValues(ctx, c.from, c.to, names)
}

// ARGV is the field and the token.
var openScript = redis.NewScript(`
if redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] then return 0 end
return redis.call('HDEL', KEYS[1], ARGV[1])`)

// Open copies the edition with its models, and lets programs use the new namespace.
func (c *Copy) Open(ctx context.Context) error {
	fields, err := c.from.redis.HGetAll(ctx, c.from.key("edition")).Result()
	if err != nil {
		return c.from.fail("reading the edition", err)
	}
	fields["buckets"] = c.to.layout()
	for name, value := range fields { // one at a time, as models are large
		if err := c.write(ctx, func(pipe redis.Pipeliner) { pipe.HSet(ctx, c.to.key("edition"), name, value) }); err != nil {
			return err
		}
	}
	opened, err := openScript.Run(ctx, c.to.redis, []string{c.to.key("edition")}, arrivingField, c.token).Bool()
	if err == nil && !opened {
		err = errTakenOver
	}
	return c.to.fail("opening the namespace", err)
}

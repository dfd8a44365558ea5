package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Partition is a Kafka partition, as a source of changes.
type Partition struct {
	Topic   string
	TopicID string // differs once the topic is recreated
	Number  int32
	Rebuild int64 // as in its Binding
	Bounds

	Impressions bool // as in its Binding
}

// Source names the partition in the buckets' positions.
func (p Partition) Source() string {
	source := fmt.Sprintf("%s/%d/%d", p.TopicID, p.Number, p.Restarts)
	if p.Impressions {
		source += "/impressions"
	} else if p.Rebuild > 0 {
		source += fmt.Sprint("/", p.Rebuild)
	}
	return source
}

var sourcePattern = regexp.MustCompile(`^([^/]+)/(\d+)/(\d+)(?:/(\d+)|/(impressions))?$`)

// ParseSource is the inverse of Partition.Source. It reports false for any other source.
func ParseSource(source string) (p Partition, ok bool) {
	match := sourcePattern.FindStringSubmatch(source)
	if match == nil {
		return p, false
	}
	p.TopicID, p.Impressions = match[1], match[5] != ""
	_, err := fmt.Sscan(match[2]+" "+match[3]+" "+cmp.Or(match[4], "0"), &p.Number, &p.Restarts, &p.Rebuild)
	return p, err == nil
}

// OffsetMove returns the move of a bucket from one offset of a source to another.
func OffsetMove(source string, from, to int64) Move {
	text := func(offset int64) string {
		if offset == 0 {
			return ""
		}
		return strconv.FormatInt(offset, 10)
	}
	return Move{source, text(from), text(to)}
}

// Binding ties a topic's name to the one topic that has been counted under it.
// The JSON names are a stored format.
type Binding struct {
	ID         string           `json:"id"` // Kafka's id of the topic; "" if it has never been read
	Partitions map[int32]Bounds `json:"partitions,omitempty"`
	Rebuild    int64            `json:"rebuild,omitempty"` // the number of the rebuild that began this reading, or 0

	// Impressions marks a topic of impressions. A rebuild keeps what they did, so their positions outlast it.
	Impressions bool `json:"impressions,omitempty"`
}

// Bounds says which part of a partition is wanted.
type Bounds struct {
	Floor    int64  `json:"floor,omitempty"`    // offsets below it are not wanted
	Skipped  bool   `json:"skipped,omitempty"`  // Floor was raised past a gap, so records below it may have been counted
	Restarts int    `json:"restarts,omitempty"` // how often its offsets were begun anew, after a cut
	Cut      *int64 `json:"cut,omitempty"`      // set if the log was found to end here, below what had been counted
}

// Partition returns one of the topic's partitions.
func (b Binding) Partition(topic string, number int32) Partition {
	return Partition{Topic: topic, TopicID: b.ID, Number: number, Rebuild: b.Rebuild, Bounds: b.Partitions[number], Impressions: b.Impressions}
}

// Binding returns a topic's binding.
func (s *Store) Binding(ctx context.Context, topic string) (Binding, error) {
	return s.Bind(ctx, topic, func(*Binding) {})
}

// Bindings returns the binding of every topic that has been read.
func (s *Store) Bindings(ctx context.Context) (map[string]Binding, error) {
	stored, err := s.redis.HGetAll(ctx, s.key("topics")).Result()
	bindings := map[string]Binding{}
	for topic, text := range stored {
		var b Binding
		err = cmp.Or(err, json.Unmarshal([]byte(text), &b))
		bindings[topic] = b
	}
	return bindings, s.fail("reading "+s.key("topics"), err)
}

var swapScript = redis.NewScript(`
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 1`)

// Bind changes a topic's binding, and returns the result. It may call edit
// more than once.
func (s *Store) Bind(ctx context.Context, topic string, edit func(*Binding)) (Binding, error) {
	for {
		b := Binding{Partitions: map[int32]Bounds{}}
		old, err := s.redis.HGet(ctx, s.key("topics"), topic).Result()
		if err == nil {
			err = json.Unmarshal([]byte(old), &b)
		}
		if err != nil && !errors.Is(err, redis.Nil) {
			return b, s.fail("reading "+s.key("topics"), err)
		}
		before, _ := json.Marshal(b) // it always marshals
		edit(&b)
		after, _ := json.Marshal(b)
		if bytes.Equal(before, after) {
			return b, nil
		}
		if ok, err := swapScript.Run(ctx, s.redis, []string{s.key("topics")}, topic, old, after).Bool(); ok || err != nil {
			return b, s.fail("noting the topic", err)
		}
	}
}

// Progress is how far a partition's consumer says that it has come. It feeds
// reports, and tells other members which round ids may be forgotten. Reading
// never resumes from it.
type Progress struct {
	Offset int64 // everything below is counted
	Time   int64 // and so is every record stamped up to these Unix milliseconds
}

// NoteProgress stores the progress of partitions.
func (s *Store) NoteProgress(ctx context.Context, partitions []Partition, progress []Progress) error {
	var fields []any
	for i, p := range partitions {
		fields = append(fields, p.Source(), fmt.Sprint(progress[i].Offset, progress[i].Time))
	}
	return s.fail("noting progress", s.redis.HSet(ctx, s.key("progress"), fields...).Err())
}

// Progress returns the progress last noted for partitions, or zeros.
func (s *Store) Progress(ctx context.Context, partitions []Partition) ([]Progress, error) {
	values, err := s.redis.HMGet(ctx, s.key("progress"), sourcesOf(partitions)...).Result()
	progress := make([]Progress, len(partitions))
	for i, value := range values {
		if text, ok := value.(string); ok {
			_, _ = fmt.Sscan(text, &progress[i].Offset, &progress[i].Time) // unreadable is no progress
		}
	}
	return progress, s.fail("reading progress", err)
}

// Counted returns each partition in which any bucket has a position, as ParseSource gives it.
func (s *Store) Counted(ctx context.Context) (partitions []Partition, err error) {
	fields, err := s.Counters(ctx, positionField)
	for field := range fields {
		if p, ok := ParseSource(strings.TrimPrefix(field, positionField)); ok {
			partitions = append(partitions, p)
		}
	}
	return partitions, err
}

func sourcesOf(partitions []Partition) []string {
	sources := make([]string, len(partitions))
	for i, p := range partitions {
		sources[i] = p.Source()
	}
	return sources
}

// Offsets returns where each bucket stands in each partition, and for each
// partition the offset below which every bucket has all that is wanted.
func (s *Store) Offsets(ctx context.Context, partitions []Partition) (at [][]int64, next []int64, err error) {
	positions, err := s.positions(ctx, s.AllBuckets(), sourcesOf(partitions)...)
	if err != nil {
		return nil, nil, err
	}
	for b, texts := range positions {
		at = append(at, make([]int64, len(partitions)))
		for p, text := range texts {
			if text == "" {
				continue
			}
			if at[b][p], err = strconv.ParseInt(text, 10, 64); err != nil {
				return nil, nil, s.fail("reading positions from "+s.bucketKey("bucket", b), err)
			}
		}
	}
	for p, partition := range partitions {
		least := slices.MinFunc(at, func(a, b []int64) int { return int(a[p] - b[p]) })[p]
		next = append(next, max(least, partition.Floor))
	}
	return at, next, nil
}

// Next returns the offset that a consumer would read each partition from.
func (s *Store) Next(ctx context.Context, partitions []Partition) ([]int64, error) {
	_, next, err := s.Offsets(ctx, partitions)
	return next, err
}

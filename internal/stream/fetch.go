package stream

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	minFetchBytes       = 64 << 10
	maxFetchBytes       = 8 << 20
	partitionFetchBytes = 4 << 20
	fetchWait           = 500 * time.Millisecond // a record ends the wait at once
	firstFetchByID      = 13                     // the version of Kafka 3.1
)

// A fetcher fills the inbox from one broker, with one request for all the
// partitions that it leads.
//
// It has kgo send each fetch, and does not use kgo's polling consumer. That one
// takes whichever topic has the name when it starts, and decompresses a whole
// response at once.
type fetcher struct {
	kafka   *Kafka
	leader  int32
	broker  *kgo.Broker
	decoder *batchDecoder
	inbox   *inbox
	deliver func(weight int) // has what it put in the inbox counted
	log     *slog.Logger

	requests  int // sent so far
	limit     int // on the bytes of a response
	lastBytes int // in the last response that was not throttled

	bytesPerWeight float64 // of the last large fetch; 0 before the first
}

func (f *fetcher) run(ctx context.Context) {
	for ctx.Err() == nil {
		wanted, emptied := f.inbox.wanted(f.leader)
		if len(wanted) > 0 && emptied == nil {
			f.fetch(ctx, wanted, fetchWait)
			continue
		}
		// Some partitions wait for room. A long wait at the broker for the others would hold them up.
		if len(wanted) > 0 && f.fetch(ctx, wanted, 0) {
			continue
		}
		select {
		case <-ctx.Done():
		case <-emptied:
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// fetch reports whether any partition moved on.
func (f *fetcher) fetch(ctx context.Context, wanted []partitionFetch, wait time.Duration) (moved bool) {
	asked := time.Now()
	answers, err := f.send(ctx, wanted, wait)
	weight := 0
	for _, w := range wanted {
		answer, problem := answers[w.index], err
		if answer != nil { // a broker that throttles us answers nothing
			problem = kafkaError(answer.ErrorCode)
		}
		if answer != nil && problem == nil {
			var got decoded
			got, problem = f.decoder.decode(ctx, answer, w)
			if problem == nil || got.End > w.from {
				f.inbox.put(w, got, answer.LastStableOffset, answer.HighWatermark, asked)
			}
			if _, waits := errors.AsType[schemaError](problem); waits {
				f.inbox.pause(w.index, answer.LastStableOffset, answer.HighWatermark)
			}
			if got.weight > lightWeight {
				f.bytesPerWeight = float64(got.bytes) / float64(got.weight)
			}
			moved, weight = moved || got.End > w.from, weight+got.weight
		}
		if problem != nil && ctx.Err() == nil {
			f.inbox.fail(w.index, problem)
		}
	}
	if doubts := f.decoder.records.Doubts(); doubts != nil {
		f.log.Warn("check --field, --where and --compute", "reasons", doubts)
	}
	if moved {
		f.deliver(weight)
	}
	return moved
}

func (f *fetcher) request(wanted []partitionFetch, wait time.Duration) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = readCommitted
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), 1, int32(f.limit)
	// Only the first partition with records may exceed its limit, so each gets its turn there.
	f.requests++
	for i := range wanted {
		w, p := wanted[(i+f.requests)%len(wanted)], kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = w.number, w.from, f.bytesToFill(w.room)
		at := slices.IndexFunc(request.Topics, func(t kmsg.FetchRequestTopic) bool { return t.Topic == w.topic })
		if at < 0 {
			at, request.Topics = len(request.Topics), append(request.Topics, kmsg.FetchRequestTopic{Topic: w.topic, TopicID: w.topicID})
		}
		request.Topics[at].Partitions = append(request.Topics[at].Partitions, p)
	}
	return request
}

// bytesToFill is how much to fetch for events of that weight. Records that find
// no room are fetched again, which wastes a slow link or a quota.
func (f *fetcher) bytesToFill(room int) int32 {
	const firstGuess = 0.25
	return int32(min(max(float64(room)*cmp.Or(f.bytesPerWeight, firstGuess), minFetchBytes), partitionFetchBytes))
}

// send returns the broker's answers by their partitions' index. None is ever from a
// recreated topic, whose records at the old offsets would pass for the next ones.
func (f *fetcher) send(ctx context.Context, wanted []partitionFetch, wait time.Duration) (map[int]*kmsg.FetchResponseTopicPartition, error) {
	response, err := f.request(wanted, wait).RequestWith(ctx, f.broker)
	if err != nil {
		return nil, f.kafka.unreachable(err)
	}
	byID := response.Version >= firstFetchByID
	answers, size, unconfirmed := map[int]*kmsg.FetchResponseTopicPartition{}, 0, map[string][16]byte{}
	for _, t := range response.Topics {
		indexes, named := map[int32]int{}, partitionFetch{}
		for _, w := range wanted {
			if byID && w.topicID == t.TopicID || !byID && w.topic == t.Topic {
				indexes[w.number], named = w.index, w
			}
		}
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if index, asked := indexes[p.Partition]; asked {
				if answers[index], size = p, size+len(p.RecordBatches); !byID && len(p.RecordBatches) > 0 {
					unconfirmed[named.topic] = named.topicID
				}
			}
		}
	}
	f.fitQuota(response.ThrottleMillis > 0, size)
	if err := kafkaError(response.ErrorCode); err != nil {
		return nil, err
	}
	for name, id := range unconfirmed {
		if err := f.confirmTopic(ctx, name, id); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

var errRecreated = errors.New("the topic was recreated")

// confirmTopic follows a fetch that could name the topic only by its name. An id
// is never used twice, so a broker that still has ours had it during the fetch.
func (f *fetcher) confirmTopic(ctx context.Context, name string, id [16]byte) error {
	t, err := f.kafka.on(name).describeAt(ctx, f.broker)
	if err == nil && t.id != id {
		return errRecreated
	}
	return err
}

// fitQuota makes fetches much smaller when a broker throttles them, and slowly
// larger when it does not. A broker refuses the whole of a fetch that would pass
// the quota, so large ones leave half of the allowance unused.
func (f *fetcher) fitQuota(throttled bool, size int) {
	if throttled {
		f.limit = max(min(f.limit, cmp.Or(f.lastBytes, f.limit))/4, minFetchBytes)
	} else {
		f.limit, f.lastBytes = min(f.limit+f.limit/16, maxFetchBytes), size
	}
}

package stream

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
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
	topicID [16]byte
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
	answers, err := f.send(ctx, f.request(wanted, wait))
	weight := 0
	for _, w := range wanted {
		answer, problem := answers[w.number], err
		if answer != nil { // a broker that throttles us answers nothing
			problem = kafkaError(answer.ErrorCode)
		}
		if answer != nil && problem == nil {
			var got decoded
			got, problem = f.decoder.decode(answer, w.from, w.room)
			if problem == nil || got.End > w.from {
				f.inbox.put(w, got, answer.LastStableOffset, answer.HighWatermark, asked)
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
	if doubts := f.decoder.events.Doubts(); doubts != nil {
		f.log.Warn("check --field and --where", "reasons", doubts)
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
	partitions := make([]kmsg.FetchRequestTopicPartition, len(wanted))
	// Only the first partition with records may exceed its limit, so each gets its turn there.
	f.requests++
	for i := range wanted {
		w, p := wanted[(i+f.requests)%len(wanted)], &partitions[i]
		p.Default()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = w.number, w.from, f.bytesToFill(w.room)
	}
	request.Topics = []kmsg.FetchRequestTopic{{Topic: f.kafka.topic, TopicID: f.topicID, Partitions: partitions}}
	return request
}

// bytesToFill is how much to fetch for events of that weight. Records that find
// no room are fetched again, which wastes a slow link or a quota.
func (f *fetcher) bytesToFill(room int) int32 {
	const firstGuess = 0.25
	return int32(min(max(float64(room)*cmp.Or(f.bytesPerWeight, firstGuess), minFetchBytes), partitionFetchBytes))
}

// send returns the broker's answers by partition. None is ever from a recreated
// topic, whose records at the old offsets would pass for the next ones.
func (f *fetcher) send(ctx context.Context, request *kmsg.FetchRequest) (map[int32]*kmsg.FetchResponseTopicPartition, error) {
	response, err := request.RequestWith(ctx, f.broker)
	if err != nil {
		return nil, f.kafka.unreachable(err)
	}
	answers, size := map[int32]*kmsg.FetchResponseTopicPartition{}, 0
	for _, t := range response.Topics {
		for i := range t.Partitions {
			answers[t.Partitions[i].Partition] = &t.Partitions[i]
			size += len(t.Partitions[i].RecordBatches)
		}
	}
	f.fitQuota(response.ThrottleMillis > 0, size)
	if err = kafkaError(response.ErrorCode); err == nil && response.Version < firstFetchByID && size > 0 {
		err = f.confirmTopic(ctx)
	}
	if err != nil {
		return nil, err
	}
	return answers, nil
}

var errRecreated = errors.New("the topic was recreated")

// confirmTopic follows a fetch that could name the topic only by its name. An id
// is never used twice, so a broker that still has ours had it during the fetch.
func (f *fetcher) confirmTopic(ctx context.Context) error {
	t, err := f.kafka.describeAt(ctx, f.broker)
	if err == nil && t.id != f.topicID {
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

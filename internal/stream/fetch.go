package stream

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	fetchBytes          = 8 << 20
	partitionFetchBytes = 4 << 20
	fetchWait           = 500 * time.Millisecond // a record ends the wait at once
)

// A fetcher fills the inbox from one broker, with one request for all the
// partitions that it leads.
type fetcher struct {
	line
	unpacker
	topic   [16]byte
	inbox   *inbox
	deliver func(weight int) // has what it put in the inbox counted
	log     *slog.Logger
	turn    int
}

func (f *fetcher) run(ctx context.Context) {
	defer f.release(nil)
	for ctx.Err() == nil {
		wants, emptied := f.inbox.wants(f.broker)
		if len(wants) > 0 && emptied == nil {
			f.fetch(ctx, wants, fetchWait)
			continue
		}
		// A long wait for the lanes with room would starve those without.
		if len(wants) > 0 && f.fetch(ctx, wants, 0) {
			continue
		}
		f.release(nil) // a broker closes a connection that stays idle
		select {
		case <-ctx.Done():
		case <-emptied:
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// fetch reports whether it got anything.
func (f *fetcher) fetch(ctx context.Context, wants []want, wait time.Duration) (got bool) {
	asked := time.Now()
	response, err := f.ask(ctx, f.request(wants, wait))
	var answers []kmsg.FetchResponseTopicPartition
	if r, ok := response.(*kmsg.FetchResponse); ok {
		if err = kafkaError(r.ErrorCode); len(r.Topics) > 0 {
			answers = r.Topics[0].Partitions
		}
	}
	weight := 0
	byPartition := make(map[int32]*kmsg.FetchResponseTopicPartition, len(answers))
	for i := range answers {
		byPartition[answers[i].Partition] = &answers[i]
	}
	for _, w := range wants {
		answer, problem := byPartition[w.partition], err
		if answer != nil {
			problem = cmp.Or(problem, kafkaError(answer.ErrorCode))
		}
		if answer != nil && problem == nil { // a broker that throttles us answers nothing
			var r reading
			r, problem = f.unpack(answer, w.from, w.room)
			if problem == nil || r.End > r.from {
				f.inbox.put(w, r, answer.LastStableOffset, asked)
			}
			got, weight = got || r.End > r.from, weight+r.weight
		}
		if problem != nil && ctx.Err() == nil {
			f.inbox.fail(w.lane, problem)
		}
	}
	if doubts := f.decoder.Doubts(); doubts != nil {
		f.log.Warn("check --field and --where", "reasons", doubts)
	}
	if got {
		f.deliver(weight)
	}
	return got
}

// request names the topic by its id, so that nothing is ever read from a
// recreated topic at the old one's offsets.
func (f *fetcher) request(wants []want, wait time.Duration) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.IsolationLevel = 13, readCommitted
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), 1, fetchBytes
	request.Topics = []kmsg.FetchRequestTopic{{TopicID: f.topic}}
	// Only the first partition with records may exceed its limit, so each gets its turn there.
	f.turn++
	for i := range wants {
		w, p := wants[(i+f.turn)%len(wants)], kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = w.partition, w.from, int32(min(partitionFetchBytes, max(w.room, 64<<10)))
		request.Topics[0].Partitions = append(request.Topics[0].Partitions, p)
	}
	return request
}

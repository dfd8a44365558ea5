package stream

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A partitionReader reads the committed records of one partition as they are, with no inbox and no mapping.
type partitionReader struct {
	fetcher fetcher
	topicID [16]byte
	number  int32
}

// readerOf returns a reader of one partition of k's topic.
func (k *Kafka) readerOf(topicID [16]byte, number, leader int32) *partitionReader {
	return &partitionReader{fetcher{kafka: k, broker: k.reader.Broker(int(leader)), limit: 1 << 20}, topicID, number}
}

// read sends one fetch, and returns its records and the offset to read on from. fetched is
// nil after an error, and when a broker that throttles us answers nothing.
func (r *partitionReader) read(ctx context.Context, from int64, wait time.Duration) (fetched *kgo.FetchPartition, next int64, err error) {
	k := r.fetcher.kafka
	wanted := partitionFetch{topic: k.topic, topicID: r.topicID, number: r.number, from: from, room: 4 * r.fetcher.limit}
	answers, err := r.fetcher.send(ctx, []partitionFetch{wanted}, wait)
	answer := answers[wanted.index]
	if err != nil || answer == nil {
		return nil, from, err
	}
	decompressor := k.reader.OptValue(kgo.WithDecompressor).(kgo.Decompressor) //nolint:forcetypeassert // it is the option's type
	options := kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: kgo.ReadCommitted(), Topic: k.topic, Partition: r.number}
	partition, next := kgo.ProcessFetchPartition(options, answer, decompressor, nil)
	return &partition, next, nil
}

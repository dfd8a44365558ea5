package stream

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"sync"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A topic is what the brokers say of one.
type topic struct {
	id   [16]byte
	logs []partitionLog // by partition
}

// A partitionLog is one partition. Its offsets are known once measure has left err nil.
type partitionLog struct {
	leader     int32
	start, end int64 // end is where open transactions begin, if there are any
	high       int64 // the end of all that is replicated
	err        error
}

// textID is the id as Kafka prints it, and as Redis holds it.
func (t *topic) textID() string { return base64.RawURLEncoding.EncodeToString(t.id[:]) }

// errNoTopicIDs refuses brokers on which a recreated topic would pass for the old one.
var errNoTopicIDs = errors.New("it has no id, so its being recreated would go unnoticed: " +
	"Foldin needs Kafka 2.8 or later, with an inter.broker.protocol.version of at least 2.8")

// ErrNoTopic means that the brokers have no topic of the name.
var ErrNoTopic = errors.New("does not exist")

// describe never creates the topic, whatever the brokers' settings.
func (k *Kafka) describe(ctx context.Context) (*topic, error) { return k.describeAt(ctx, k.reader) }

func (k *Kafka) describeAt(ctx context.Context, broker kmsg.Requestor) (*topic, error) {
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &k.topic}}}
	response, err := ask(ctx, k, broker, request.RequestWith)
	if err != nil {
		return nil, err
	}
	topics := response.Topics
	if len(topics) != 1 || errors.Is(kafkaError(topics[0].ErrorCode), kafka.UnknownTopicOrPartition) {
		return nil, fmt.Errorf("topic %q %w in Kafka at %s", k.topic, ErrNoTopic, k.Address())
	}
	if err := kafkaError(topics[0].ErrorCode); err != nil || len(topics[0].Partitions) == 0 {
		return nil, fmt.Errorf("topic %q in Kafka at %s: %w", k.topic, k.Address(), cmp.Or(err, errNoLeader))
	}
	if topics[0].TopicID == [16]byte{} {
		return nil, fmt.Errorf("topic %q in Kafka at %s: %w", k.topic, k.Address(), errNoTopicIDs)
	}
	t := &topic{id: topics[0].TopicID, logs: make([]partitionLog, len(topics[0].Partitions))}
	for _, p := range topics[0].Partitions {
		if int(p.Partition) < len(t.logs) {
			if t.logs[p.Partition].leader = p.Leader; p.Leader < 0 {
				t.logs[p.Partition].err = errNoLeader
			}
		}
	}
	return t, nil
}

var errNoLeader = errors.New("no broker leads it")

const readCommitted = 1

// measure asks the leaders where each log starts and ends.
func (k *Kafka) measure(ctx context.Context, t *topic) {
	led := map[int32][]int32{}
	for p, l := range t.logs {
		if l.err == nil {
			led[l.leader] = append(led[l.leader], int32(p))
		}
	}
	var asking sync.WaitGroup
	for leader, partitions := range led {
		asking.Go(func() {
			k.listOffsets(ctx, t, leader, partitions, kafka.FirstOffset, 0, func(l *partitionLog) *int64 { return &l.start })
			k.listOffsets(ctx, t, leader, partitions, kafka.LastOffset, readCommitted, func(l *partitionLog) *int64 { return &l.end })
			k.listOffsets(ctx, t, leader, partitions, kafka.LastOffset, 0, func(l *partitionLog) *int64 { return &l.high })
		})
	}
	asking.Wait()
}

func (k *Kafka) listOffsets(ctx context.Context, t *topic, leader int32, partitions []int32, which int64, isolation int8, field func(*partitionLog) *int64) {
	wanted := kmsg.ListOffsetsRequestTopic{Topic: k.topic}
	for _, p := range partitions {
		if t.logs[p].err == nil {
			wanted.Partitions = append(wanted.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p, CurrentLeaderEpoch: -1, Timestamp: which})
		}
	}
	if len(wanted.Partitions) == 0 {
		return
	}
	request := &kmsg.ListOffsetsRequest{
		ReplicaID: -1, IsolationLevel: isolation, TimeoutMillis: int32(requestTimeout.Milliseconds()), Topics: []kmsg.ListOffsetsRequestTopic{wanted},
	}
	response, err := ask(ctx, k, k.reader.Broker(int(leader)), request.RequestWith)
	for _, p := range wanted.Partitions {
		t.logs[p.Partition].err = cmp.Or(err, errNoLeader)
	}
	if err != nil {
		return
	}
	for _, answered := range response.Topics {
		for _, p := range answered.Partitions {
			l := &t.logs[p.Partition]
			*field(l), l.err = p.Offset, kafkaError(p.ErrorCode)
		}
	}
}

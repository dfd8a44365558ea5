package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/describegroups"
)

func (k *Kafka) client() *kafka.Client {
	return &kafka.Client{Addr: kafka.TCP(k.brokers...), Transport: k.transport, Timeout: requestTimeout}
}

// Members returns how many consumers a group has.
func (k *Kafka) Members(ctx context.Context, group string) (int, error) {
	g, err := k.describeGroup(ctx, group)
	return len(g.Members), err
}

// Holder returns the identity of the namespace whose consumers are in a group, or ""
// if it has none, or is rebalancing.
func (k *Kafka) Holder(ctx context.Context, group string) (identity string, err error) {
	g, err := k.describeGroup(ctx, group)
	if identity, ours := strings.CutPrefix(g.ProtocolData, protocolPrefix); ours && len(g.Members) > 0 {
		return identity, nil
	}
	return "", err
}

func (k *Kafka) describeGroup(ctx context.Context, group string) (describegroups.ResponseGroup, error) {
	// Client.DescribeGroups would also parse each member's metadata, and fail during a rebalance.
	reply, err := k.transport.RoundTrip(ctx, kafka.TCP(k.brokers...), &describegroups.Request{Groups: []string{group}})
	if response, ok := reply.(*describegroups.Response); ok && len(response.Groups) == 1 {
		if err = kafkaError(response.Groups[0].ErrorCode); err == nil || errors.Is(err, kafka.GroupIdNotFound) {
			return response.Groups[0], nil
		}
	}
	return describegroups.ResponseGroup{}, fmt.Errorf("describing group %q in Kafka at %s: %w", group, k.Address(), err)
}

// leave tells the group, so that the others need not wait out our session. It
// gives up if a rebalance or a dead broker holds the connection.
func leave(group *kafka.ConsumerGroup) {
	closed := make(chan struct{})
	go func() {
		_ = group.Close() // the broker drops a member that could not leave
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(3 * time.Second):
	}
}

// commitOffsets does not use the generation's own connection, where it would
// overlap with heartbeats: a reloginConn carries one request at a time.
func (k *Kafka) commitOffsets(ctx context.Context, generation *kafka.Generation, offsets map[string]map[int]int64, note string) error {
	commits := map[string][]kafka.OffsetCommit{}
	for name, partitions := range offsets {
		for partition, offset := range partitions {
			commits[name] = append(commits[name], kafka.OffsetCommit{Partition: partition, Offset: offset, Metadata: note})
		}
	}
	response, err := k.client().OffsetCommit(ctx, &kafka.OffsetCommitRequest{
		GroupID: generation.GroupID, GenerationID: int(generation.ID), MemberID: generation.MemberID,
		Topics: commits,
	})
	if err != nil {
		return err
	}
	for _, partitions := range response.Topics {
		for _, p := range partitions {
			err = errors.Join(err, p.Error)
		}
	}
	return err
}

// hasCommitted reports whether group has ever counted any of the topic.
func (k *Kafka) hasCommitted(ctx context.Context, group string, partitions int) (bool, error) {
	committed, err := k.committed(ctx, group, partitions)
	return slices.ContainsFunc(committed, func(p kafka.OffsetFetchPartition) bool { return p.CommittedOffset > 0 }), err
}

func (k *Kafka) committed(ctx context.Context, group string, partitions int) ([]kafka.OffsetFetchPartition, error) {
	numbers := make([]int, partitions)
	for p := range numbers {
		numbers[p] = p
	}
	response, err := k.client().OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{k.topic: numbers}})
	if err == nil {
		err = response.Error
	}
	if errors.Is(err, kafka.GroupIdNotFound) { // some brokers say so of a group that has committed nothing
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the offsets of group %q in Kafka at %s: %w", group, k.Address(), err)
	}
	return response.Topics[k.topic], nil
}

// A balancer notes how many partitions it shared out, so that the group's
// leader can tell when there are more. kafka-go's own watcher would create a
// topic that has been deleted.
type balancer struct {
	kafka.RoundRobinGroupBalancer
	topics     []string
	identity   string
	partitions atomic.Pointer[map[string]int] // by topic
}

// shared returns the numbers of the last sharing out, once. They are nil unless this member led it.
func (b *balancer) shared() map[string]int {
	if numbers := b.partitions.Swap(nil); numbers != nil {
		return *numbers
	}
	return nil
}

// ProtocolName holds the namespace's identity. A broker admits to a group only those
// who share a protocol with its members, so a consumer of another Redis gets no
// partition, and sets off no rebalance.
func (b *balancer) ProtocolName() string { return protocolPrefix + b.identity }

const protocolPrefix = "foldin-"

func (b *balancer) AssignGroups(members []kafka.GroupMember, partitions []kafka.Partition) kafka.GroupMemberAssignments {
	ours := slices.DeleteFunc(slices.Clone(partitions), func(p kafka.Partition) bool { return !slices.Contains(b.topics, p.Topic) })
	numbers := map[string]int{}
	for _, p := range ours {
		numbers[p.Topic]++
	}
	b.partitions.Store(&numbers)
	return b.RoundRobinGroupBalancer.AssignGroups(members, partitions)
}

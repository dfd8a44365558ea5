package stream

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// The calls of this file only ask. They join no group, commit no offset and create no topic.

const maxSampleBytes = 64 << 20

// Sample returns about that many of the latest committed records of one topic, from all its partitions.
func (k *Kafka) Sample(ctx context.Context, records int) (sample []*kgo.Record, err error) {
	t, err := k.describe(ctx)
	if err != nil {
		return nil, err
	}
	k.measure(ctx, t)
	var filled []int32
	for p, l := range t.logs {
		if l.err != nil {
			return nil, fmt.Errorf("partition %d of topic %q in Kafka at %s: %w", p, k.topic, k.Address(), l.err)
		} else if l.end > l.start {
			filled = append(filled, int32(p))
		}
	}
	// The shortest go first, so that the others make up for what they lack.
	slices.SortStableFunc(filled, func(a, b int32) int { return int(t.logs[a].end - t.logs[a].start - t.logs[b].end + t.logs[b].start) })
	for i, p := range filled {
		left := len(filled) - i
		latest, err := k.latest(ctx, t, p, max((records-len(sample)+left-1)/left, 1), maxSampleBytes/len(filled))
		if err != nil {
			return nil, fmt.Errorf("reading partition %d of topic %q in Kafka at %s: %w", p, k.topic, k.Address(), err)
		}
		sample = append(sample, latest...)
	}
	return sample, nil
}

// latest returns a partition's last records, or fewer if they would take over maxBytes.
func (k *Kafka) latest(ctx context.Context, t *topic, p int32, count, maxBytes int) (records []*kgo.Record, err error) {
	ctx, cancel := context.WithTimeout(ctx, 6*requestTimeout)
	defer cancel()
	l := t.logs[p]
	reader := k.readerOf(t.id, p, l.leader)
	// A transaction's marker takes an offset too.
	for from := max(l.start, l.end-2*int64(count)); from < l.end && maxBytes > 0; {
		fetched, next, err := reader.read(ctx, from, 10*time.Millisecond)
		if err != nil {
			return nil, err
		} else if fetched == nil {
			continue
		}
		if next == from {
			return records, fetched.Err
		}
		for _, r := range fetched.Records {
			records, maxBytes = append(records, r), maxBytes-len(r.Value)
		}
		from = next
	}
	return records[max(len(records)-count, 0):], nil
}

// Version returns the release whose protocol a broker speaks, as far as that shows.
func (k *Kafka) Version(ctx context.Context) (string, error) {
	request := &kmsg.ApiVersionsRequest{ClientSoftwareName: clientID, ClientSoftwareVersion: "1"}
	response, err := ask(ctx, k, k.reader, request.RequestWith)
	if err != nil {
		return "", err
	}
	return kversion.FromApiVersionsResponse(response).VersionGuess(), nil
}

// Settings returns the settings of one topic, or nil if the right DescribeConfigs is missing.
func (k *Kafka) Settings(ctx context.Context) (settings map[string]string, err error) {
	if settings, err = k.readSettings(ctx); errors.Is(err, errSettingsHidden) {
		err = nil
	}
	return settings, err
}

func isRefusal(err error) bool {
	return errors.Is(err, kafka.TopicAuthorizationFailed) || errors.Is(err, kafka.GroupAuthorizationFailed) || errors.Is(err, kafka.ClusterAuthorizationFailed)
}

// MayJoin reports whether the user has the right Read on a consumer group. It sends the
// heartbeat of a member that does not exist, which a broker refuses for one reason or the other.
func (k *Kafka) MayJoin(ctx context.Context, group string) (bool, error) {
	request := &kmsg.HeartbeatRequest{Group: group, Generation: -1, MemberID: "foldin-inspect"}
	response, err := ask(ctx, k, k.reader, request.RequestWith)
	if errors.Is(err, kerr.GroupAuthorizationFailed) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return !isRefusal(kafkaError(response.ErrorCode)), nil
}

// MissingRights names what the user needs on the control topic, and lacks. Of a topic
// that does not exist yet, a broker shows only whether it may be created.
func (c *ControlTopic) MissingRights(ctx context.Context) (missing []string, exists bool, err error) {
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &c.topic}}, IncludeTopicAuthorizedOperations: true}
	response, err := ask(ctx, c.Kafka, c.reader, request.RequestWith)
	if err != nil || len(response.Topics) != 1 {
		return nil, false, err
	}
	switch t, err := response.Topics[0], kafkaError(response.Topics[0].ErrorCode); {
	case isRefusal(err):
		return []string{"Read", "Write"}, false, nil
	case errors.Is(err, kafka.UnknownTopicOrPartition):
		missing, err = c.missingCreate(ctx)
		return missing, false, err
	case err != nil || t.AuthorizedOperations == math.MinInt32: // the broker does not say
		return nil, true, err
	default:
		for name, operation := range map[string]kmsg.ACLOperation{"Read": kmsg.ACLOperationRead, "Write": kmsg.ACLOperationWrite} {
			if t.AuthorizedOperations&(1<<operation) == 0 {
				missing = append(missing, name)
			}
		}
		slices.Sort(missing)
		return missing, true, nil
	}
}

func (c *ControlTopic) missingCreate(ctx context.Context) ([]string, error) {
	trial := &kmsg.CreateTopicsRequest{
		Topics:       []kmsg.CreateTopicsRequestTopic{{Topic: c.topic, NumPartitions: 1, ReplicationFactor: c.replicas(ctx)}},
		ValidateOnly: true, TimeoutMillis: int32(requestTimeout.Milliseconds()),
	}
	response, err := ask(ctx, c.Kafka, c.reader, trial.RequestWith)
	if err != nil || len(response.Topics) != 1 {
		return nil, err
	}
	if err = kafkaError(response.Topics[0].ErrorCode); isRefusal(err) {
		return []string{"Create"}, nil
	}
	return nil, c.fail("creating", err)
}

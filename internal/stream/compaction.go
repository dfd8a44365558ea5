package stream

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"foldin/internal/store"
)

var errSettingsHidden = errors.New("the topic's settings cannot be read, which needs the right DescribeConfigs")

// compacted reports whether Kafka keeps only the last record of each key in the topic.
func (k *Kafka) compacted(ctx context.Context) (bool, error) {
	const setting = "cleanup.policy"
	request := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: k.topic, ConfigNames: []string{setting}},
	}}
	response, err := ask(ctx, k, k.reader, request.RequestWith)
	if err != nil {
		return false, err
	}
	for _, resource := range response.Resources {
		if err := kafkaError(resource.ErrorCode); errors.Is(err, kafka.TopicAuthorizationFailed) {
			return false, errSettingsHidden
		} else if err != nil {
			return false, fmt.Errorf("the settings of topic %q in Kafka at %s: %w", k.topic, k.Address(), err)
		}
		for _, c := range resource.Configs {
			if c.Name == setting && c.Value != nil && strings.Contains(*c.Value, "compact") {
				return true, nil
			}
		}
	}
	return false, nil
}

// checkCompaction refuses a topic from which Kafka removes rounds without leaving a gap to notice.
func (m *member) checkCompaction(ctx context.Context, k *Kafka) error {
	if m.options.AllowCompaction {
		return nil
	}
	switch compacted, err := k.compacted(ctx); {
	case errors.Is(err, errSettingsHidden):
		m.log.Warn("make sure that the topic's cleanup.policy is delete", "topic", k.topic, "reason", err)
		return nil
	case compacted:
		return store.SetupError{Err: fmt.Errorf("topic %q has cleanup.policy=compact, so Kafka keeps only the last record of each key, and rounds would go uncounted: "+
			"set cleanup.policy=delete, or pass --allow-compaction if every record has a key of its own", k.topic)}
	default:
		return err
	}
}

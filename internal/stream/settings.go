package stream

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"foldin/internal/store"
)

var errSettingsHidden = errors.New("the topic's settings cannot be read, which needs the right DescribeConfigs")

// readSettings returns the settings of one topic, or errSettingsHidden.
func (k *Kafka) readSettings(ctx context.Context) (map[string]string, error) {
	request := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: k.topic}}}
	response, err := ask(ctx, k, k.reader, request.RequestWith)
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, resource := range response.Resources {
		if err := kafkaError(resource.ErrorCode); isRefusal(err) {
			return nil, errSettingsHidden
		} else if err != nil {
			return nil, fmt.Errorf("the settings of topic %q in Kafka at %s: %w", k.topic, k.Address(), err)
		}
		for _, c := range resource.Configs {
			if c.Value != nil {
				settings[c.Name] = *c.Value
			}
		}
	}
	return settings, nil
}

// compacted reports whether Kafka keeps only the last record of each key in the topic.
func (k *Kafka) compacted(ctx context.Context) (bool, error) {
	settings, err := k.readSettings(ctx)
	return strings.Contains(settings["cleanup.policy"], "compact"), err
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

package control

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"foldin/internal/namespace"
	"foldin/internal/stream"
)

// State is how a namespace's decisions stand. Its JSON is public.
type State struct {
	ControlTopic string                 `json:"control_topic,omitempty"` // empty until a consumer has run
	Unsent       int64                  `json:"unsent_decisions"`
	LostImports  []namespace.ImportNote `json:"lost_imports"` // oldest first
}

// refusalsMatterFor is how long a refused record is one of the problems.
const refusalsMatterFor = 24 * time.Hour

// ReadState fails only if Redis does. A fault in Kafka, which may be nil, is one of the problems.
func ReadState(ctx context.Context, n *namespace.Namespace, k *stream.Kafka) (s State, problems []string, err error) {
	followed, err := n.Followed(ctx)
	if err != nil {
		return s, nil, err
	}
	s.ControlTopic = followed.Name
	if s.Unsent, err = n.CountUnsent(ctx); err != nil {
		return s, nil, err
	}
	notes, err := n.Notes(ctx)
	if err != nil {
		return s, nil, err
	}
	if s.LostImports, err = n.LostImports(ctx, notes); err != nil {
		return s, nil, err
	}
	if len(s.LostImports) > 0 {
		var commands []string
		for _, lost := range s.LostImports {
			commands = append(commands, lost.Command())
		}
		problems = append(problems, "Redis has lost imported history: run "+strings.Join(commands, ", then ")+" again, or give it up with foldin import forget")
	}
	for _, kind := range []struct{ key, command string }{{refusedKey, "foldin audit --refused"}, {ambiguousKey, "foldin audit --json"}} {
		var r Refusal
		if note := notes[kind.key]; time.Since(time.UnixMilli(note.At)) < refusalsMatterFor && json.Unmarshal(note.Value, &r) == nil {
			problems = append(problems, fmt.Sprintf("the control topic's record at offset %d was refused: %s (see %s)", r.Offset, r.Detail, kind.command))
		}
	}
	if k != nil && followed.ID != "" {
		if problem := topicProblem(ctx, n, k, followed.Name, s.Unsent); problem != "" {
			problems = append(problems, problem)
		}
	}
	return s, problems, nil
}

func topicProblem(ctx context.Context, n *namespace.Namespace, k *stream.Kafka, name string, unsent int64) string {
	topic, err := k.Control(name)
	if err != nil {
		return err.Error()
	}
	defer topic.Close()
	ctx, cancel := context.WithTimeout(ctx, kafkaPatience)
	defer cancel()
	log, err := topic.Look(ctx)
	if err != nil {
		return fmt.Sprintf("the control topic cannot be read, and %d decisions are only in Redis: %v", unsent, err)
	}
	if log.Start > 0 {
		return fmt.Sprintf("Kafka has deleted the first %d records of the control topic %q: delete the topic, and the consumers write it again from Redis", log.Start, name)
	}
	if err := checkUncut(ctx, topic, log.ID, n); err != nil {
		return err.Error()
	}
	if settings := topic.Deletions(ctx); settings != "" {
		return fmt.Sprintf("Kafka will delete decisions from the control topic %q: %s", name, settings)
	}
	return ""
}

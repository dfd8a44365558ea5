package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"foldin/internal/decision"
	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/stream"
)

// kafkaPatience is how long an action waits to learn whether Kafka is there.
const kafkaPatience = 3 * time.Second

var errNoTopic = errors.New("this process does not contact Kafka")

// Dial returns the control topic of that name. With none, it is the one that the namespace
// has followed so far, or else its default. It connects to Kafka only when it is first used.
func Dial(ctx context.Context, kafka stream.Config, name string, n *namespace.Namespace) (*stream.ControlTopic, error) {
	followed, err := n.Followed(ctx)
	if err != nil {
		return nil, err
	}
	rounds, _ := stream.SplitTopics("--topic", cmp.Or(kafka.Topic, stream.DefaultTopic)) // the flag has been checked
	if name = cmp.Or(name, followed.Name, stream.DefaultControlTopic(n.Name())); slices.Contains(rounds, name) {
		return nil, fmt.Errorf("the control topic %q must not be the topic of the rounds", name)
	}
	return stream.DialControl(kafka, name)
}

// open returns the log of the operator's topic, unless the namespace follows
// another, as it does if a command was given the Redis settings alone.
func (o Operator) open(ctx context.Context) (stream.ControlLog, error) {
	if o.Topic == nil {
		return stream.ControlLog{}, errNoTopic
	}
	ctx, cancel := context.WithTimeout(ctx, kafkaPatience)
	defer cancel()
	followed, err := o.Namespace.Followed(ctx)
	if err != nil {
		return stream.ControlLog{}, err
	}
	if followed.ID == "" {
		return o.Topic.Open(ctx)
	}
	log, err := o.Topic.Look(ctx)
	if err == nil && log.ID != followed.ID {
		err = fmt.Errorf("the topic %q in Kafka at %s is not the one that the namespace's consumers follow, %q with the id %s", o.Topic.Topic(), o.Topic.Address(), followed.Name, followed.ID)
	}
	return log, err
}

// history reads the whole of the topic that open gives.
func (o Operator) history(ctx context.Context) (*history, error) {
	log, err := o.open(ctx)
	if err != nil {
		return nil, err
	}
	return readHistory(ctx, o.Topic, log, o.Namespace)
}

// record writes decisions that Redis already has into the topic.
func (o Operator) record(ctx context.Context, decisions []decision.Decision) error {
	_, unreachable := o.open(ctx)
	return o.recordUnless(ctx, unreachable, decisions)
}

// recordUnless leaves the decisions in Redis for a consumer, if the topic cannot be reached.
func (o Operator) recordUnless(ctx context.Context, unreachable error, decisions []decision.Decision) error {
	if len(decisions) == 0 {
		return nil
	}
	records := encode(decisions, o.Actor)
	if unreachable == nil {
		if unreachable = write(ctx, o.Topic, o.Namespace, records); unreachable == nil {
			return nil
		}
	}
	// An interrupt while Kafka was being waited for must not leave the decisions unrecorded.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := o.Namespace.KeepUnsent(ctx, records); err != nil {
		return fmt.Errorf("the change is in Redis, but is not recorded, so run the command again: %w", errors.Join(unreachable, err))
	}
	if in, err := o.Namespace.Intake(ctx); err == nil && in.Move != nil { // no consumer may be left here to send them
		return fmt.Errorf("the change is only in the old Redis, so run the command against the new one too: %w", errors.Join(unreachable, in.Move.Refusal()))
	}
	if o.Unsent != nil {
		o.Unsent(unreachable)
	}
	return nil
}

var errOtherRedis = errors.New("the namespace's consumers in this Kafka use another Redis, and the control topic is theirs: give this installation its own --namespace")

// write appends records to the topic, unless that belongs to another installation of the
// same name. A restoring or a catalogue from staging would otherwise reach production.
// A Redis that has moved away still records its decisions, for the new one.
func write(ctx context.Context, topic *stream.ControlTopic, n *namespace.Namespace, records [][]byte) error {
	if len(records) == 0 {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, time.Second)
	holder, _ := topic.Holder(asking, n.Name()) // a group that cannot be described must not keep a decision from being recorded
	if cancel(); holder != "" {
		same, err := n.HasIdentity(ctx, holder)
		if err != nil {
			return err
		}
		if !same {
			if in, err := n.Intake(ctx); err != nil || in.Move == nil {
				return cmp.Or(err, errOtherRedis)
			}
		}
	}
	return topic.Append(ctx, records)
}

func encode(decisions []decision.Decision, actor string) [][]byte {
	records := make([][]byte, len(decisions))
	for i, d := range decisions {
		d.Actor = cmp.Or(d.Actor, actor)
		records[i] = d.AppendJSON(make([]byte, 0, 160))
	}
	return records
}

// Note records a value under a key of the caller's own, in Redis and in the topic.
// The latest wins. Namespace.Notes reads it.
func (o Operator) Note(ctx context.Context, key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	notes, err := o.Namespace.Notes(ctx)
	if err != nil {
		return err
	}
	note := edition.Entries{key: {At: max(time.Now().UnixMilli(), notes[key].At+1), Value: text}}
	if err := o.Namespace.TakeNotes(ctx, note); err != nil {
		return err
	}
	return o.record(ctx, decision.Sets(note))
}

// Flush writes into the topic every decision that only Redis holds.
func (o Operator) Flush(ctx context.Context) error {
	log, err := o.open(ctx)
	if err != nil {
		return err
	}
	followed, err := o.Namespace.Followed(ctx)
	if err != nil {
		return err
	}
	if followed.ID == "" {
		h, err := readHistory(ctx, o.Topic, log, o.Namespace)
		if err == nil {
			_, _, err = adopt(ctx, o.Topic, h, o.Namespace)
		}
		return err
	}
	_, err = sendUnsent(ctx, o.Topic, o.Namespace)
	return err
}

// sendUnsent moves the records that commands have left in Redis to the topic.
func sendUnsent(ctx context.Context, topic *stream.ControlTopic, n *namespace.Namespace) (sent int, err error) {
	err = n.ScanUnsent(ctx, func(records [][]byte) error {
		if err := write(ctx, topic, n, records); err != nil {
			return err
		}
		sent += len(records)
		return n.ForgetUnsent(ctx, records)
	})
	return sent, err
}

package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"foldin/internal/decision"
	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/invalid"
	"foldin/internal/namespace"
	"foldin/internal/store"
	"foldin/internal/stream"
)

// SourceChange is what to change of a namespace's source. A zero field changes nothing.
type SourceChange struct {
	Topics      []string
	Impressions *string // their topic, or "" for none
	Mapping     *events.Mapping
	Start       stream.Start
}

// SetSource changes how the records that are still unread are counted. Running
// consumers follow within a second. It returns the source before and after.
func (o Operator) SetSource(ctx context.Context, k *stream.Kafka, change SourceChange) (old, next *namespace.Source, err error) {
	if old, next, err = o.draftSource(ctx, k, change); err != nil {
		return nil, nil, err
	}
	fresh, err := o.unread(ctx, old, next)
	if err != nil {
		return nil, nil, err
	}
	counted, err := o.Namespace.Counted(ctx)
	counted = slices.DeleteFunc(counted, func(p store.Partition) bool { return p.Impressions })
	added := slices.DeleteFunc(slices.Clone(fresh), func(name string) bool { return slices.Contains(old.Rounds(), name) })
	switch {
	case err != nil:
	case change.Start.Given() && len(fresh) == 0:
		err = invalid.Errorf("topic %q is read on from its positions: leave --start-at out, or count it again with foldin rebuild", strings.Join(next.Rounds(), ","))
	case change.Start.Given():
		err = change.Start.Check(fresh)
	case len(added) > 0 && len(counted) > 0:
		err = invalid.Errorf("topic %q may hold rounds that were counted from %q: say where its new ones begin, "+
			"with --start-at and a time, offsets such as 0=120,1=98, or oldest", added[0], strings.Join(old.Rounds(), ","))
	}
	for i := 0; err == nil && i < len(next.Topics); i++ {
		if name := next.Topics[i].Name; change.Start.Given() && slices.Contains(fresh, name) {
			next.Topics[i], err = k.Locate(ctx, name, change.Start)
		} else {
			_, err = k.Locate(ctx, name, stream.Start{}) // a mistyped topic must not be remembered
		}
	}
	if err != nil {
		return nil, nil, err
	}
	return old, next, o.storeSource(ctx, old, next)
}

// unread returns next's topics of rounds in which the namespace has no position to read on from.
func (o Operator) unread(ctx context.Context, old, next *namespace.Source) ([]string, error) {
	bindings, err := o.Namespace.Bindings(ctx)
	return slices.DeleteFunc(next.Rounds(), func(name string) bool {
		b := bindings[name]
		return b.ID != "" && b.Rebuild == old.Rebuild && !b.Impressions
	}), err
}

// draftSource returns the namespace's source, and what change makes of it. Where the
// namespace remembers none, the old one has revision 0.
func (o Operator) draftSource(ctx context.Context, k *stream.Kafka, change SourceChange) (old, next *namespace.Source, err error) {
	if change.Mapping != nil {
		if err := change.Mapping.Validate(); err != nil {
			return nil, nil, err
		}
	}
	if err := o.Namespace.PrepareJob(ctx); err != nil {
		return nil, nil, err
	}
	if err := o.catchUp(ctx); err != nil {
		return nil, nil, err
	}
	in, err := o.Namespace.TakeSource(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	if k, err = k.Of(ctx, o.Namespace); err != nil {
		return nil, nil, err
	}
	if old = in.Source; old == nil {
		old = new(namespace.Source)
		for _, one := range k.Each() {
			old.Topics = append(old.Topics, namespace.Topic{Name: one.Topic()})
		}
	}
	rounds := change.Topics
	if len(rounds) == 0 {
		rounds = old.Rounds()
	}
	if next, err = old.With(rounds, *cmp.Or(change.Impressions, new(old.Impressions()))); err != nil {
		return nil, nil, err
	}
	if o.Topic != nil && slices.Contains(next.Names(), o.Topic.Topic()) {
		return nil, nil, invalid.Errorf("%q is the control topic", o.Topic.Topic())
	}
	next.Revision, next.Mapping = max(old.Revision+1, time.Now().UnixMilli()), *cmp.Or(change.Mapping, &old.Mapping)
	return old, next, nil
}

// storeSource replaces old, unless the source has changed or a move has begun since it was read.
func (o Operator) storeSource(ctx context.Context, old, next *namespace.Source) error {
	_, err := o.Namespace.EditIntake(ctx, func(in *namespace.Intake) error {
		// It is next already if the reply to the first try was lost.
		if s := in.Source; s != nil && s.Revision != old.Revision && (s.Revision != next.Revision || s.String() != next.String()) {
			return errors.New("another command has just changed the topic or the mapping: look at foldin source show, and try again")
		}
		in.Source = next
		return in.Move.Refusal()
	})
	if err != nil {
		return err
	}
	return o.RecordSource(ctx)
}

// RecordSource writes the source into the control topic, unless that has it. Consumers
// call it too, for the flags that the namespace has adopted, and after a killed command.
func (o Operator) RecordSource(ctx context.Context) error {
	in, err := o.Namespace.Intake(ctx)
	if err != nil || in.Source == nil {
		return err
	}
	notes, err := o.Namespace.Notes(ctx)
	if err != nil || notes[namespace.SourceKey].At >= in.Source.Revision {
		return err
	}
	text, _ := json.Marshal(in.Source) // it always marshals
	note := edition.Entries{namespace.SourceKey: {At: in.Source.Revision, Value: text}}
	if err := o.record(ctx, decision.Sets(note)); err != nil {
		return err
	}
	return o.Namespace.TakeNotes(ctx, note)
}

// catchUp gives the control topic and Redis every decision that the other has. A
// command that counts or copies must not rely on a consumer having done so.
func (o Operator) catchUp(ctx context.Context) error {
	if err := o.Namespace.Prepare(ctx); err != nil {
		return err
	}
	if err := o.Flush(ctx); err != nil {
		return err
	}
	return Replay(ctx, o.Topic, o.Namespace)
}

package namespace

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/format"
)

// Intake is what the namespace reads, and whether it does so here. The JSON names
// of it and of its parts are a stored format.
type Intake struct {
	Source  *Source  `json:"source,omitempty"`  // nil until the first consumer has run
	Move    *Move    `json:"move,omitempty"`    // set from the moment that it begins to move away
	Arrived []string `json:"arrived,omitempty"` // the ids of the moves that brought it here
}

// Source is the topics that a namespace reads, and how.
type Source struct {
	Revision int64          `json:"revision"` // a higher one replaces a lower one
	Topics   []Topic        `json:"topics"`   // exactly one
	Mapping  events.Mapping `json:"mapping"`
	Rebuild  int64          `json:"rebuild,omitempty"` // how many rebuilds have begun
}

// Topic is one topic of a Source.
type Topic struct {
	Name string `json:"name"`

	// Where the operator had reading begin, if they did. Offsets are by partition,
	// and hold only while the topic has this id.
	ID    string  `json:"id,omitempty"`
	From  []int64 `json:"from,omitempty"`
	Until []int64 `json:"until,omitempty"` // where it ended when the last rebuild began
}

// Topic returns the one topic.
func (s *Source) Topic() Topic { return s.Topics[0] }

// String returns the source as flags.
func (s *Source) String() string {
	return strings.TrimSpace("--topic " + s.Topic().Name + " " + s.Mapping.String())
}

// Intake reads the stored intake.
func (n *Namespace) Intake(ctx context.Context) (Intake, error) {
	return n.EditIntake(ctx, func(*Intake) error { return nil })
}

// EditIntake changes the intake, and returns the result. It may call edit more than once.
func (n *Namespace) EditIntake(ctx context.Context, edit func(*Intake) error) (Intake, error) {
	for {
		old, err := n.Store.Intake(ctx)
		if err != nil {
			return Intake{}, err
		}
		in, err := decodeIntake(old)
		if err != nil {
			return in, err
		}
		before, _ := json.Marshal(in) // it always marshals
		if err := edit(&in); err != nil {
			return in, err
		}
		after, _ := json.Marshal(in)
		if bytes.Equal(before, after) {
			return in, nil
		}
		if swapped, err := n.SwapIntake(ctx, old, after); swapped || err != nil {
			return in, err
		}
	}
}

// decodeIntake refuses a field that it does not know: reading without that part of
// a mapping would miscount.
func decodeIntake(text string) (in Intake, err error) {
	if text == "" {
		return in, nil
	}
	dec := json.NewDecoder(strings.NewReader(text))
	dec.DisallowUnknownFields()
	later := &format.LaterError{What: "the namespace", Found: edition.Format, Known: edition.Format}
	if err := dec.Decode(&in); err != nil {
		if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
			later.Detail = "its topic or mapping has a field " + field
			return in, stopIfLater(later)
		}
		return in, fmt.Errorf("the stored topic and mapping are %w: %w", format.ErrDamaged, err)
	}
	if in.Source != nil && len(in.Source.Topics) != 1 {
		later.Detail = fmt.Sprintf("it reads %d topics", len(in.Source.Topics))
		return in, stopIfLater(later)
	}
	return in, nil
}

// SourceKey is the key of the note in which the control topic keeps the source. The
// note's time is the source's revision.
const SourceKey = "mapping:source"

// TakeSource stores the latest of the stored source, the noted one and s, which may
// be nil. It returns the intake.
func (n *Namespace) TakeSource(ctx context.Context, s *Source) (Intake, error) {
	notes, err := n.Notes(ctx)
	if err != nil {
		return Intake{}, err
	}
	var noted Intake
	if note, found := notes[SourceKey]; found {
		if noted, err = decodeIntake(`{"source":` + string(note.Value) + `}`); err != nil {
			return Intake{}, err
		}
	}
	return n.EditIntake(ctx, func(in *Intake) error {
		for _, other := range []*Source{noted.Source, s} {
			if other != nil && (in.Source == nil || in.Source.Revision < other.Revision) {
				in.Source = other
			}
		}
		return nil
	})
}

package namespace

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/format"
	"foldin/internal/invalid"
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
	Topics   []Topic        `json:"topics"`   // at least one of rounds, and at most one of impressions
	Mapping  events.Mapping `json:"mapping"`
	Rebuild  int64          `json:"rebuild,omitempty"` // how many rebuilds have begun

	// Registry says that a consumer has been given --schema-registry. One that has not
	// then waits at a record that needs it, and does not reject the record.
	Registry bool `json:"registry,omitempty"`
}

// Topic is one topic of a Source.
type Topic struct {
	Name        string `json:"name"`
	Impressions bool   `json:"impressions,omitempty"` // it holds impressions, and not rounds

	// Where the operator had reading begin, if they did. Offsets are by partition,
	// and hold only while the topic has this id.
	ID    string  `json:"id,omitempty"`
	From  []int64 `json:"from,omitempty"`
	Until []int64 `json:"until,omitempty"` // where it ended when the last rebuild began
}

// Topic returns the topic of that name, and whether the source has it.
func (s *Source) Topic(name string) (t Topic, found bool) {
	if i := slices.IndexFunc(s.Topics, func(t Topic) bool { return t.Name == name }); i >= 0 {
		return s.Topics[i], true
	}
	return Topic{Name: name}, false
}

// Names returns the names of all the topics.
func (s *Source) Names() (names []string) {
	for _, t := range s.Topics {
		names = append(names, t.Name)
	}
	return names
}

// Rounds returns the names of the topics of rounds, sorted.
func (s *Source) Rounds() []string {
	impressions := s.Impressions()
	return slices.Sorted(slices.Values(slices.DeleteFunc(s.Names(), func(name string) bool { return name == impressions })))
}

// Impressions returns the name of the topic of impressions, or "".
func (s *Source) Impressions() string {
	if i := slices.IndexFunc(s.Topics, func(t Topic) bool { return t.Impressions }); i >= 0 {
		return s.Topics[i].Name
	}
	return ""
}

// With returns a copy of s that reads those topics, of which impressions may be "".
// A topic that it reads already keeps its offsets.
func (s *Source) With(rounds []string, impressions string) (*Source, error) {
	if slices.Contains(rounds, impressions) {
		return nil, invalid.Errorf("topic %q cannot hold both the rounds and the impressions", impressions)
	}
	next := *s
	next.Topics = nil
	for _, name := range append(slices.Clone(rounds), impressions) {
		if t, _ := s.Topic(name); t.Impressions != (name == impressions) && name != "" {
			next.Topics = append(next.Topics, Topic{Name: name, Impressions: name == impressions})
		} else if name != "" {
			next.Topics = append(next.Topics, t)
		}
	}
	return &next, nil
}

// String returns the source as flags.
func (s *Source) String() string {
	flags := "--topic " + strings.Join(s.Rounds(), ",")
	if name := s.Impressions(); name != "" {
		flags += " --impressions-topic " + name
	}
	return strings.TrimSpace(flags + " " + s.Mapping.String())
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
	if in.Source != nil && len(in.Source.Rounds()) == 0 {
		return in, fmt.Errorf("the stored topic and mapping are %w: they name no topic", format.ErrDamaged)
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

// Package inspect looks at a sample of a topic or of some files, and at the servers, before
// anything is counted. It lists the fields that it finds (fields.go), proposes a mapping
// (propose.go), and shows what the consumer's or the import's own reader makes of the
// sample with that mapping (rounds.go). It stores nothing.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/serde"
	"foldin/internal/shell"
	"foldin/internal/stream"
)

// Report is all that was found. Its JSON is public.
type Report struct {
	Source  string         `json:"source"`
	Records int            `json:"records"`
	Formats map[string]int `json:"formats"`
	Fields  []*Field       `json:"fields"`

	Mapping  events.Mapping `json:"mapping"`
	Proposed bool           `json:"proposed"` // the mapping is a proposal, and not the user's flags
	Command  string         `json:"command"`  // that reads the source with the mapping
	Notes    []string       `json:"notes"`    // what the proposal rests on, or leaves to the user

	Rounds Rounds  `json:"rounds"`
	Checks []Check `json:"checks"`
}

// A Level is how much a Check matters.
type Level string

// A Problem stops Foldin, or makes it miscount. A Warning may be meant.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// A Check is one finding about the sample or a server.
type Check struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

func (r *Report) check(level Level, subject, format string, args ...any) {
	r.Checks = append(r.Checks, Check{level, subject, fmt.Sprintf(format, args...)})
}

// Problems counts the checks that failed.
func (r *Report) Problems() (n int) {
	for _, c := range r.Checks {
		if c.Level == Problem {
			n++
		}
	}
	return n
}

func newReport(source string) *Report {
	return &Report{Source: source, Formats: map[string]int{}, Fields: []*Field{}, Notes: []string{}, Rounds: Rounds{Examples: []Round{}, Rejects: []*Reject{}}}
}

// choose takes the user's mapping or, if they gave none, proposes one.
func (r *Report) choose(records []map[string]any, given events.Mapping, isFile bool) {
	r.Fields, r.Mapping = survey(records), given
	if r.Proposed = given.IsZero(); r.Proposed {
		r.Mapping, r.Notes = propose(r.Fields, isFile)
	}
}

// Topics inspects about that many of the latest records of k's topics. What fails is one of the checks.
func Topics(ctx context.Context, k *stream.Kafka, registry *serde.Registry, given events.Mapping, size int) (*Report, error) {
	if err := given.Validate(); err != nil {
		return nil, err
	}
	decoder, err := serde.NewDecoder(given, registry)
	if err != nil {
		return nil, err
	}
	r := newReport("topic " + k.Topic())
	var sample []*kgo.Record
	for _, one := range k.Each() {
		records, err := one.Sample(ctx, max(size/len(k.Each()), 1))
		if sample = append(sample, records...); err != nil {
			r.check(Problem, "sample", "%v", err)
		} else if len(records) == 0 {
			r.check(Warning, "sample", "topic %q has no records to look at", one.Topic())
		}
	}
	var views []map[string]any
	for _, record := range sample {
		view, err := decoder.View(ctx, record)
		if _, isReject := errors.AsType[*events.Error](err); err != nil && !isReject {
			r.check(Problem, "sample", "%v", err)
			return r, nil
		}
		if r.Formats[formatOf(view, err)]++; view.Fields != nil {
			if views = append(views, view.Fields); len(k.Each()) > 1 {
				view.Fields[events.TopicPath] = record.Topic
			}
		}
	}
	if r.Records = len(sample); r.Records == 0 {
		return r, nil
	}
	r.choose(views, given, false)
	r.Command = strings.TrimSpace("consumer --topic " + k.Topic() + " " + r.Mapping.String())
	if registry != nil {
		r.Command += " --schema-registry " + registry.Address()
	}
	if decoder, err = serde.NewDecoder(r.Mapping, registry); err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(sample))
	for i, record := range sample {
		o := &outcomes[i]
		o.Round, o.err = decoder.Decode(ctx, record)
		o.place, o.stamp = fmt.Sprintf("%s/%d offset %d", record.Topic, record.Partition, record.Offset), record.Timestamp.UnixMilli()
	}
	r.judge(outcomes, false, time.Now())
	return r, nil
}

func formatOf(view serde.View, err error) string {
	switch {
	case err != nil:
		return "unreadable"
	case view.Fields == nil:
		return "tombstone"
	case view.SchemaID != 0:
		return fmt.Sprintf("%s (schema %d)", view.Format, view.SchemaID)
	}
	return view.Format
}

// Files inspects about that many of the first rows of some history files and folders.
func Files(paths []string, o files.Options, size int) (*Report, error) {
	sample, err := files.Look(paths, o, size)
	if err != nil {
		return nil, err
	}
	r := newReport(strings.Join(paths[:min(len(paths), 3)], ", "))
	if sample.Files > 1 {
		r.Source = fmt.Sprintf("%d files (%s)", sample.Files, r.Source)
	}
	r.Records, r.Formats = len(sample.Records), sample.Formats
	r.choose(sample.Records, events.Mapping{Field: o.Column, Where: o.Where, Compute: o.Compute}, true)
	o.Column, o.Where, o.Compute = r.Mapping.Field, r.Mapping.Where, r.Mapping.Compute
	r.Command = importCommand(paths, o)
	rows, err := files.Preview(paths, o, size)
	if err != nil {
		r.check(Problem, "sample", "%v", err)
		return r, nil
	}
	outcomes := make([]outcome, len(rows))
	for i, row := range rows {
		outcomes[i] = outcome{Round: row.Round, err: row.Err}
	}
	r.Records = len(rows)
	r.judge(outcomes, true, time.Now())
	return r, nil
}

func importCommand(paths []string, o files.Options) string {
	words := []string{"foldin import history"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, shell.Word(value))
			}
		}
	}
	if o.NoHeader {
		words = append(words, "--no-header")
	}
	add("--separator", o.Separator)
	add("--decimal", o.Decimal)
	add("--date-order", o.DateOrder)
	for _, column := range o.Column {
		add("--column", strings.ReplaceAll(column, ",", `\,`))
	}
	add("--where", o.Where...)
	add("--compute", o.Compute...)
	for _, path := range paths {
		words = append(words, shell.Word(path))
	}
	return strings.Join(words, " ")
}

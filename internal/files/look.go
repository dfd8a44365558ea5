package files

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"foldin/internal/events"
	"foldin/internal/plays"
)

// A Sample is the first rows of some files, before any flag has given them a meaning.
type Sample struct {
	Files   int              // all that the paths name
	Formats map[string]int   // how many of the rows have each
	Records []map[string]any // by heading, in the types of events.Extractor.Put
}

// sampledFiles is how many files a sample is spread over.
const sampledFiles = 20

var errEnough = errors.New("the sample is complete")

// sampleInputs returns the files to take a sample from, and how many there are in all.
func sampleInputs(paths []string) (some []input, all int, err error) {
	inputs, err := listInputs(paths)
	if err != nil {
		return nil, 0, err
	}
	count := min(len(inputs), sampledFiles)
	for i := range count {
		in := inputs[i*len(inputs)/count]
		if info, err := os.Stat(in.path); err != nil || !info.Mode().IsRegular() {
			return nil, 0, fmt.Errorf("%s can be read only once; save some of it as a file", displayName(in.path))
		}
		some = append(some, in)
	}
	return some, len(inputs), nil
}

// Look returns about that many rows, from the start of files that are spread over the
// paths. Of the options it takes only how rows are split into cells.
func Look(paths []string, o Options, rows int) (*Sample, error) {
	inputs, all, err := sampleInputs(paths)
	if err != nil {
		return nil, err
	}
	s := &Sample{Files: all, Formats: map[string]int{}}
	o = Options{NoHeader: o.NoHeader, Separator: o.Separator, everything: true}
	for _, in := range inputs {
		t, err := openInput(in, schema{required: pairsSchema.required}, o) // the usual headings show where a title ends
		if err == nil && t.kind != delimited {
			t.close()
		}
		if err != nil || t.kind != delimited {
			t, err = openInput(in, schema{}, o)
		}
		if errors.Is(err, errEmpty) && all > 1 {
			continue
		} else if err != nil {
			return nil, err
		}
		r := t.newSampleRow(rows, len(inputs), func(error) {}) // Preview reports them
		err = r.each(func(r *row) error {
			s.Formats[t.formatName()]++
			s.Records = append(s.Records, r.record())
			return nil
		})
		if t.close(); err != nil && !errors.Is(err, errEnough) {
			return nil, err
		}
	}
	return s, nil
}

// newSampleRow returns a row that stops after its file's share of a sample, and goes on after a bad one.
func (t *table) newSampleRow(rows, files int, rejected func(error)) *row {
	r := t.newRow()
	r.limit, r.rejected = (rows+files-1)/files, rejected
	return r
}

func (t *table) formatName() string {
	switch {
	case t.kind == parquetFile:
		return "Parquet"
	case t.kind == jsonLines:
		return "JSON Lines"
	case t.sep == ",":
		return "CSV"
	}
	return fmt.Sprintf("text separated by %q", t.sep)
}

// record returns all of the row. It shares no memory with the file.
func (r *row) record() map[string]any {
	record := map[string]any{}
	if r.kind == jsonLines {
		if whole, err := events.ParseJSON([]byte(r.json.line)); err == nil {
			record, _ = whole.(map[string]any) // the line is known to be an object
		}
	}
	for i, name := range r.columnNames {
		switch {
		case r.kind == parquetFile && i < r.width:
			if c := r.parquet.columns[i]; c.unreadable() == nil {
				record[name] = r.chunk.batch.value(c, r.offset)
			}
		case i >= r.width || r.kind == delimited:
			if record[name] = nil; i < len(r.cells) && filled(r.cells[i]) {
				record[name] = events.Cell(strings.Clone(r.cells[i]))
			}
		}
	}
	return record
}

// An Outcome is what an import would make of one row.
type Outcome struct {
	events.Round
	Err error // events.ErrIgnored, or why the import would refuse the file
}

// Preview reads the rows of Look as a history, and stores nothing.
func Preview(paths []string, o Options, rows int) ([]Outcome, error) {
	inputs, _, err := sampleInputs(paths)
	if err != nil {
		return nil, err
	}
	var (
		outcomes []Outcome
		player   string
	)
	h := newHistoryReader(o, asTotals, new(gameList))
	h.now = math.MaxInt64 / 2 // a time in the future is to be seen
	err = eachTable(inputs, historySchema, o, func(t *table) (_, _ int, err error) {
		before := len(outcomes)
		h.begin(t)
		h.row = t.newSampleRow(rows, len(inputs), func(err error) {
			outcomes, h.player = append(outcomes, Outcome{Err: err}), h.player[:0]
		})
		err = h.each(func(id string, g *listedGame, e *entry) error {
			if id != "" {
				player = strings.Clone(id)
			}
			outcomes = append(outcomes, Outcome{Round: h.asEvent(player, g, e)})
			return nil
		})
		for len(outcomes)-before < h.count {
			outcomes = append(outcomes, Outcome{Err: events.ErrIgnored})
		}
		if errors.Is(err, errEnough) {
			err = nil
		}
		return 0, 0, err
	})
	return outcomes, err
}

func (h *historyReader) asEvent(player string, g *listedGame, e *entry) events.Round {
	r := events.Round{Player: player, Game: g.id, Total: h.round.Total, Voided: h.round.IsVoid(), Time: h.round.At, Category: g.category}
	if r.Market = plays.Market(strings.Clone(h.cell(market))); h.hasID() {
		r.ID = strings.Clone(h.cell(roundID))
	} else if e.bareRows != 0 && !filled(h.cell(seconds)) {
		r.Rounds = 0 // minutes and hours sum up any number of them
	}
	return r
}

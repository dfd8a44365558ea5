// Package files reads and writes history and catalogue files: CSV, TSV or JSON
// Lines, plain or gzipped, and Parquet. A file that could mean two things is refused, with
// the line, the value and the flag that settles it.
//
// There is one reader. A table (table.go) finds the header and cuts the file
// into chunks of whole rows, which any number of goroutines split into cells
// (csv.go, jsonl.go, parquet.go) and turn into plays (history.go) or games (catalogue.go).
// Plays are packed (entry.go) and added up (shards.go) into Totals.
package files

import (
	"errors"
	"fmt"

	"foldin/internal/plays"
)

// Options say how to read a file that does not speak for itself. The zero
// value reads any file with the usual column names.
type Options struct {
	Column    []string // FIELD=COLUMN, by name, by path or by number from 1
	Where     []string // COLUMN=VALUE or COLUMN!=VALUE
	Compute   []string // FIELD=EXPRESSION, as for events
	NoHeader  bool     // the first row is data
	Separator string   // any text, "tab" or "space"; by default the header's
	Decimal   string   // "point" or "comma"
	DateOrder string   // "dmy" or "mdy"

	// SkipOutliers skips and counts a row with more than plays.MaxSeconds or
	// plays.MaxRounds, which is otherwise an error.
	SkipOutliers bool

	// Disjoint says that the rows of several files are all different play, however alike.
	Disjoint bool

	keepRows   bool // for Totals.Rows
	everything bool // for Look
}

// Source names a history file and its catalogue.
// The options that name columns and select rows apply to the history alone.
type Source struct {
	History string // path, or - for standard input
	Games   string // path of the catalogue, if any
	Options

	// IgnoreOtherColumns lets ServedCatalogue go ahead without CatalogueFile.CheckMarkets.
	IgnoreOtherColumns bool
}

// ServedCatalogue reads the file that Games names, for making players' lists.
func (s Source) ServedCatalogue() (*CatalogueFile, error) {
	f, err := s.catalogueFile()
	if err != nil || s.IgnoreOtherColumns {
		return f, err
	}
	return f, f.CheckMarkets()
}

func (s Source) catalogueFile() (*CatalogueFile, error) {
	return ReadCatalogue(s.Games, Options{Decimal: s.Decimal, DateOrder: s.DateOrder})
}

// Catalogue reads the catalogue. It is empty if no file is named.
func (s Source) Catalogue() (plays.Catalogue, error) {
	if s.Games == "" {
		return plays.Catalogue{}, nil
	}
	f, err := s.catalogueFile()
	if err != nil {
		return nil, err
	}
	return f.Apply(nil), nil
}

// Dataset reads both files. A history with no play in it is an error.
func (s Source) Dataset() (*plays.Dataset, error) {
	t, c, err := s.read(asTotals)
	if err != nil {
		return nil, err
	}
	d := t.Dataset(c)
	return d, s.needPlay(d)
}

// Values is like Dataset, but Seconds holds the numbers of one column as they
// are written, to six decimals, with zero and negative ones kept. The column,
// which unit names, is the first there is of seconds, minutes, hours and rounds.
func (s Source) Values() (d *plays.Dataset, unit string, err error) {
	t, c, err := s.read(asValues)
	if err != nil {
		return nil, "", err
	}
	d = t.matrix(c, func(total plays.Total, _ float64) float64 { return float64(total.Millis) / valueScale })
	return d, t.unit, s.needPlay(d)
}

func (s Source) read(m meaning) (*Totals, plays.Catalogue, error) {
	if s.History == "" {
		return nil, nil, errors.New("name a history file with --history FILE")
	}
	c, err := s.Catalogue()
	if err != nil {
		return nil, nil, err
	}
	t, err := readTotals([]string{s.History}, s.Options, m, rawRowBytes)
	return t, c, err
}

func (s Source) needPlay(d *plays.Dataset) error {
	if len(d.Players) == 0 {
		return fmt.Errorf("%s has no row with any play", displayName(s.History))
	}
	return nil
}

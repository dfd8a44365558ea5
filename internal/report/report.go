// Package report writes one self-contained HTML page of tables and charts. It
// has no scripts and fetches nothing, and all text that it is given stays text.
package report

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strconv"
)

// Page is a whole report.
type Page struct {
	Title      string
	Conclusion string // what a reader who goes no further should know
	Bars       []Bars // the comparison that the conclusion rests on
	Method     []Fact // the data, the split and whatever else it takes to repeat the run
	Sections   []Section
}

// Bars is a bar chart of one figure, with a bar for each of some names.
type Bars struct {
	Title, Note string
	Bars        []Bar
}

// Bar is one value, which is not below zero, with its interval. Low and High may both be zero.
type Bar struct {
	Name, Text       string
	Value, Low, High float64
	Baseline         bool // drawn in grey
}

// Percent returns where a value lies on the chart's axis, which starts at zero.
func (b Bars) Percent(value float64) string {
	var top float64
	for _, bar := range b.Bars {
		top = max(top, bar.Value, bar.High)
	}
	if !finite(value / top) {
		return "0"
	}
	return strconv.FormatFloat(100*max(value/top, 0), 'f', 2, 64)
}

// Fact is one line of a report's method.
type Fact struct{ Name, Value string }

// Section is a heading, then its tables, then its charts side by side.
type Section struct {
	Title, Note string
	Tables      []Table
	Charts      []Chart
}

// Table has a name in the first cell of each row, and figures in the rest.
type Table struct {
	Title  string
	Header []string
	Rows   [][]Cell
	Shaded string // what a Best cell means; it is shown only if there is one
}

// HasBest reports whether any cell is highlighted.
func (t Table) HasBest() bool {
	return slices.ContainsFunc(t.Rows, func(row []Cell) bool { return slices.ContainsFunc(row, func(c Cell) bool { return c.Best }) })
}

// Cell is a table's entry, with an optional line of small print under it.
type Cell struct {
	Text, Detail string
	Value        float64 // the figure that Text shows, if it is compared with others
	Best         bool    // highlighted
}

//go:embed page.html
var layout string

var page = template.Must(template.New("page").Funcs(template.FuncMap{"draw": draw}).Parse(layout))

// Write writes p as HTML.
func (p Page) Write(w io.Writer) error { return page.Execute(w, p) }

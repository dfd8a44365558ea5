// Package report writes one self-contained HTML page of tables and charts. It
// has no scripts and fetches nothing, and all text that it is given stays text.
package report

import (
	_ "embed"
	"html/template"
	"io"
)

// Page is a whole report.
type Page struct {
	Title, Note string
	Facts       []Fact // shown as a row of cards under the title
	Sections    []Section
}

// Fact is one headline figure.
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
}

// Cell is a table's entry, with an optional line of small print under it.
type Cell struct {
	Text, Detail string
	Best         bool // highlighted
}

//go:embed page.html
var layout string

var page = template.Must(template.New("page").Funcs(template.FuncMap{"draw": draw}).Parse(layout))

// Write writes p as HTML.
func (p Page) Write(w io.Writer) error { return page.Execute(w, p) }

package report

import (
	"encoding/base64"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func render(t rapid.TB, p Page) string {
	var html strings.Builder
	if err := p.Write(&html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestTextStaysText(t *testing.T) {
	const name = `<b>"Rock & Roll"</b>`
	html := render(t, Page{Title: name, Conclusion: name, Method: []Fact{{name, name}}, Bars: []Bars{{name, name, []Bar{{Name: name, Text: name, Value: 1, High: 2}}}}, Sections: []Section{{
		Title: name, Note: name,
		Tables: []Table{{Title: name, Header: []string{name}, Rows: [][]Cell{{{Text: name, Detail: name, Best: true}}}, Shaded: name}},
		Charts: []Chart{{Title: name, X: name, Y: name, Lines: []Line{{Name: name, X: []float64{1}, Y: []float64{1}}}}},
	}}})
	if got := strings.Count(html, "&lt;b&gt;&#34;Rock &amp; Roll"); strings.Contains(html, "<b>") || got != 22 {
		t.Errorf("the name is escaped in %d of 22 places:\n%s", got, html)
	}
	if strings.Contains(html, "ZgotmplZ") {
		t.Error("the template refused a colour or a picture")
	}
}

func TestHistogramCountsEveryDrawableValue(t *testing.T) {
	c := Chart{LogX: true, Values: []float64{1, 1, 1.1, 1000, 0, math.NaN()}}
	p := newPlot()
	edges := c.addHistogram(p)
	if p.Y.Max != 3 || edges[0] != 1 || math.Abs(edges[usualBins/3]-10) > 1e-9 {
		t.Errorf("tallest bin %v, edges %v", p.Y.Max, edges)
	}
	if edges := (Chart{LogX: true, Values: []float64{1, 2, 3, 4}}).addHistogram(p); !slices.Equal(edges, []float64{1, 2, 4, 8}) {
		t.Errorf("whole numbers have the edges %v", edges)
	}
}

func TestAnyNumbersAreDrawnOrLeftOut(t *testing.T) {
	number := rapid.SampledFrom([]float64{0, 1, 1, -2, 1e-9, 0.3, 0.1 + 0.2, 7e12, math.NaN(), math.Inf(1)})
	rapid.Check(t, func(t *rapid.T) {
		xs := rapid.SliceOfN(number, 0, 4).Draw(t, "x")
		c := Chart{LogX: rapid.Bool().Draw(t, "log"), Values: xs}
		if rapid.Bool().Draw(t, "line") {
			c.Lines = []Line{{X: xs, Y: rapid.SliceOfN(number, len(xs), len(xs)).Draw(t, "y")}}
		}
		f, err := draw(c)
		if err != nil {
			t.Fatal(err)
		}
		_, data, _ := strings.Cut(string(f.Image), ",")
		if svg, err := base64.StdEncoding.DecodeString(data); err != nil || strings.Contains(string(svg), "NaN") {
			t.Fatalf("%v in %s", err, svg)
		}
	})
}

func TestWholeNumbersGetWholeTicks(t *testing.T) {
	p := newPlot()
	Chart{Lines: []Line{{}}}.scale(p, []float64{2, 3, 5})
	var labels []string
	for _, tick := range p.X.Tick.Marker.Ticks(2, 5) {
		labels = append(labels, tick.Label)
	}
	if !slices.Equal(labels, []string{"2", "3", "4", "5"}) {
		t.Errorf("got %q", labels)
	}
}

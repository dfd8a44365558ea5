package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"foldin/internal/playtime"
	"foldin/internal/report"
)

// Page is the paper's table and plots.
func (r *PlaytimeResults) Page(o Origin, plan PlaytimePlan) report.Page {
	best := slices.MinFunc(r.kinds, func(a, b string) int { return cmp.Compare(r.Models[a].RMSE, r.Models[b].RMSE) })
	table := report.Table{Header: playtimeHeader, Shaded: "Shaded: the least RMSE."}
	bars := report.Bars{Title: "RMSE by model", Note: "How far each model is from the time that players really spent. Lower is better."}
	for _, kind := range r.kinds {
		var row []report.Cell
		for i, text := range r.Models[kind].cells(kind) {
			row = append(row, report.Cell{Text: text, Best: kind == best && playtimeHeader[i] == "RMSE"})
		}
		table.Rows = append(table.Rows, row)
		bars.Bars = append(bars.Bars, report.Bar{Name: kind, Text: fmt.Sprintf("%.4f", r.Models[kind].RMSE), Value: r.Models[kind].RMSE})
	}
	bars.Bars = append(bars.Bars, report.Bar{Name: "the mean", Text: fmt.Sprintf("%.4f", r.MeanRMSE), Value: r.MeanRMSE, Baseline: true})
	split := fmt.Sprintf("%.4g%% of the pairs are held out.", 100*plan.Holdout)
	if plan.Test != "" {
		split = "The pairs of " + plan.Test + " are tested."
	}
	page := report.Page{
		Title: "Play-time prediction",
		Conclusion: fmt.Sprintf("%s predicts play time best: its RMSE is %.4f on the scale %s, against %.4f for always predicting the mean.",
			best, r.Models[best].RMSE, r.Scale, r.MeanRMSE),
		Bars: []report.Bars{bars},
		Method: o.method(
			report.Fact{Name: "Split", Value: split},
			report.Fact{Name: "Trained on", Value: count(r.TrainPairs) + " pairs"},
			report.Fact{Name: "Tested on", Value: count(r.TestPairs) + " pairs"},
			report.Fact{Name: "Dropped", Value: count(r.Repeated) + " test pairs, which the history has too"},
		),
		Sections: []report.Section{{Title: "Error on the test pairs", Note: strings.Join(r.notes(), " "), Tables: []report.Table{table}}},
	}
	if charts := r.charts(); len(charts) > 0 {
		page.Sections = append(page.Sections, report.Section{
			Title: "Settings", Charts: charts,
			Note: fmt.Sprintf("Mean RMSE over %d folds of the training pairs. Each fold fits its own scale.", plan.Grid.Folds),
		})
	}
	return page
}

func (r *PlaytimeResults) charts() []report.Chart {
	const y = "cross-validated RMSE"
	neighbors := report.Chart{Title: "kNN: neighbours", X: "neighbours", Y: y}
	factors := report.Chart{Title: "SVD: factors × λ", X: "factors", Y: y, LogX: true}
	learners := report.Chart{Title: "Boosted SVD: learners × subsample", X: "learners", Y: y}
	for _, kind := range r.kinds {
		for _, p := range r.Models[kind].Search {
			switch o := p.Options; kind {
			case playtime.SVD:
				plotPoint(&factors, fmt.Sprintf("λ = %g", o.Regularization), o.Factors, p.RMSE)
			case playtime.BoostedSVD:
				plotPoint(&learners, fmt.Sprintf("subsample %g", o.Subsample), o.Learners, p.RMSE)
			default:
				plotPoint(&neighbors, kind, o.Neighbors, p.RMSE)
			}
		}
	}
	return slices.DeleteFunc([]report.Chart{neighbors, factors, learners}, func(c report.Chart) bool { return len(c.Lines) == 0 })
}

// plotPoint adds a point to the named line, in order of x.
func plotPoint(c *report.Chart, name string, x int, y float64) {
	i := slices.IndexFunc(c.Lines, func(l report.Line) bool { return l.Name == name })
	if i < 0 {
		i, c.Lines = len(c.Lines), append(c.Lines, report.Line{Name: name})
	}
	line := &c.Lines[i]
	at, _ := slices.BinarySearch(line.X, float64(x))
	line.X, line.Y = slices.Insert(line.X, at, float64(x)), slices.Insert(line.Y, at, y)
}

var playtimeHeader = []string{"model", "RMSE", "MAE", "RMSE, hours", "MAE, hours", "seconds", "settings"}

// cells is a model's row under playtimeHeader.
func (r PlaytimeResult) cells(kind string) []string {
	o, settings := r.Settings, ""
	switch kind {
	case playtime.KNNPearson, playtime.KNNCosine:
		settings = fmt.Sprintf("%d neighbours", o.Neighbors)
	case playtime.SVD:
		settings = fmt.Sprintf("%d factors, λ %g", o.Factors, o.Regularization)
	case playtime.BoostedSVD:
		settings = fmt.Sprintf("%d factors, λ %g, %d learners, subsample %g", o.Factors, o.Regularization, o.Learners, o.Subsample)
	case playtime.NeighborSVD:
		settings = fmt.Sprintf("%d factors, λ %g, %d neighbours, β %g", o.Factors, o.Regularization, o.GameNeighbors, o.Shrinkage)
	}
	return []string{
		kind, fmt.Sprintf("%.4f", r.RMSE), fmt.Sprintf("%.4f", r.MAE), FormatHours(r.RMSEHours), FormatHours(r.MAEHours),
		fmt.Sprintf("%.2f", r.FitSeconds+r.PredictSeconds), settings,
	}
}

// FormatHours writes hours for a table, or a dash if the amounts are not time.
func FormatHours(hours *float64) string {
	if hours == nil {
		return "-"
	}
	return fmt.Sprintf("%.2f", *hours)
}

// notes say what the figures rest on.
func (r *PlaytimeResults) notes() []string {
	notes := []string{fmt.Sprintf("Always predicting the mean gives an RMSE of %.4f.", r.MeanRMSE)}
	if r.Fallbacks > 0 {
		notes = append(notes, fmt.Sprintf("%d test pairs have an unknown player or game, and got a fallback.", r.Fallbacks))
	}
	if r.Repeated > 0 {
		notes = append(notes, fmt.Sprintf("%d pairs of the test file are in the history too, and were not tested.", r.Repeated))
	}
	if r.WholeScale {
		notes = append(notes, "The test rows shaped the scale, so real errors will be larger.")
	}
	return notes
}

// Lines returns the results as plain text: a heading, a table and notes. Each
// line is its cells.
func (r *PlaytimeResults) Lines() [][]string {
	lines := [][]string{{fmt.Sprintf("Scale %s, %d training pairs, %d test pairs.", r.Scale, r.TrainPairs, r.TestPairs)}, nil, playtimeHeader}
	for _, kind := range r.kinds {
		lines = append(lines, r.Models[kind].cells(kind))
	}
	lines = append(lines, nil)
	for _, note := range r.notes() {
		lines = append(lines, []string{note})
	}
	return lines
}

package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/report"
)

const (
	everyoneTitle = "All tested players"
	lightTitle    = "The quarter with the least play time"
	intervalNote  = "± gives the 95% confidence interval."
)

func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// cell shows a mean, and the wider side of its interval.
func cell(e eval.Estimate) report.Cell {
	return report.Cell{Text: fmt.Sprintf("%.3f", e.Mean), Value: math.Round(1000*e.Mean) / 1000, Detail: fmt.Sprintf("±%.3f", max(e.High-e.Mean, e.Mean-e.Low))}
}

// markBest marks the highest figure in each column that has several, but for the columns
// that are named. It marks nothing that is no achievement: a figure of zero or less, one
// that all rows share, or one that the random list reaches.
func markBest(t report.Table, but ...string) report.Table {
	t.Shaded = "Shaded: the highest mean in its column. Where intervals overlap, the lead may be chance."
	for column := 1; column < len(t.Header); column++ {
		var figures []float64
		var toBeat float64
		for _, row := range t.Rows {
			if row[column].Text != "" {
				figures = append(figures, row[column].Value)
			}
			if row[0].Text == Random {
				toBeat = max(row[column].Value, 0)
			}
		}
		if len(figures) == 0 || slices.Contains(but, t.Header[column]) {
			continue
		}
		best := slices.Max(figures)
		for _, row := range t.Rows {
			row[column].Best = row[column].Value == best && best > max(toBeat, slices.Min(figures))
		}
	}
	return t
}

// Section returns the tables of scores, and the ROC curves.
func (e Evaluation) Section() report.Section {
	section := report.Section{Title: "Ranking quality", Note: e.About + " " + intervalNote}
	for _, score := range e.Scores {
		if score.Refused != "" {
			section.Note += " The blend is fitted without its search, as retrain would refuse it: " + score.Refused + "."
		}
	}
	for i, p := range e.parts() {
		table := report.Table{Title: fmt.Sprintf("%s (%s)", p.title, count(p.of(&e.Scores[0]).Players)), Header: []string{"model"}}
		for m := range eval.Metrics {
			table.Header = append(table.Header, m.Name(e.K))
		}
		roc := report.Chart{Title: "ROC: " + strings.ToLower(p.title), X: "share of unplayed games ranked higher", Y: "share of hidden games found"}
		for s, score := range e.Scores {
			summary, row := p.of(&e.Scores[s]), []report.Cell{{Text: score.Model}}
			for _, estimate := range summary.Metrics {
				row = append(row, cell(estimate))
			}
			table.Rows = append(table.Rows, row)
			line := report.Line{Name: score.Model, Y: summary.ROC[:], Dashed: score.Model == Random || isPopular(score.Model)}
			for step := range summary.ROC {
				line.X = append(line.X, float64(step)/eval.ROCSteps)
			}
			roc.Lines = append(roc.Lines, line)
		}
		section.Tables = append(section.Tables, markBest(table, eval.Coverage.Name(e.K)))
		if i < 2 {
			section.Charts = append(section.Charts, roc)
		}
	}
	fits := report.Table{Title: "Settings and time", Header: []string{"model", "fitting", "ranking", "settings"}}
	for _, s := range e.Scores {
		fits.Rows = append(fits.Rows, []report.Cell{
			{Text: s.Model}, seconds(s.Fitting.Seconds()), seconds(s.Ranking.Seconds()), {Text: describe(s.Settings)},
		})
	}
	section.Tables = append(section.Tables, fits)
	return section
}

func seconds(s float64) report.Cell { return report.Cell{Text: fmt.Sprintf("%.2f s", s)} }

func describe(s *model.Settings) string {
	if s == nil {
		return ""
	}
	if isPopular(s.Kind) {
		return "the popular list, which retrain would publish instead"
	}
	return s.Describe()
}

// Table returns the best trials, up to a limit, for lists of k games.
func (s *Search) Table(k, limit int) report.Table {
	ranked := s.Ranked()
	ranked = ranked[:min(limit, len(ranked))]
	table := report.Table{Title: fmt.Sprintf("The best %d of %d settings", len(ranked), len(s.Trials)), Shaded: "Shaded: the setting that was chosen."}
	for _, a := range s.axes {
		table.Header = append(table.Header, a.name())
	}
	table.Header = append(table.Header, s.Metric.Name(k), "least active quarter", "fitting")
	for i, t := range ranked {
		var row []report.Cell
		for _, a := range s.axes {
			row = append(row, report.Cell{Text: fmt.Sprint(a.get(t.Settings))})
		}
		if t.Err != nil {
			row = append(row, report.Cell{Text: "failed", Detail: t.Err.Error()}, report.Cell{}, report.Cell{})
		} else {
			quality := cell(t.Score.Everyone.Metrics[s.Metric])
			quality.Best = i == 0
			row = append(row, quality, cell(t.Score.Light.Metrics[s.Metric]), seconds(t.Score.Fitting.Seconds()))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// Section charts quality against each setting, with the others as in centre,
// and training time against factors.
func (s *Search) Section(k int, centre model.Settings) report.Section {
	section := report.Section{
		Title: "The effect of " + strings.ToUpper(centre.Kind) + "'s settings",
		Note:  "Each chart varies one setting from " + describe(&centre) + ".",
	}
	line := func(name string, a axis, y func(Score) float64) report.Line {
		l := report.Line{Name: name}
		for _, t := range s.along(a, centre) {
			l.X, l.Y = append(l.X, a.get(t.Settings)), append(l.Y, y(t.Score))
		}
		return l
	}
	for _, a := range s.axes {
		section.Charts = append(section.Charts, report.Chart{
			Title: "Quality against " + a.name(), X: a.name(), Y: s.Metric.Name(k), LogX: a.values[0] > 0,
			Lines: []report.Line{
				line("all players", a, func(t Score) float64 { return t.Everyone.Metrics[s.Metric].Mean }),
				line("least active quarter", a, func(t Score) float64 { return t.Light.Metrics[s.Metric].Mean }),
			},
		})
	}
	section.Charts = append(section.Charts, report.Chart{
		Title: "Training time against factors", X: "factors", Y: "seconds", LogX: true,
		Lines: []report.Line{line("", s.axes[0], func(t Score) float64 { return t.Fitting.Seconds() })},
	})
	return section
}

// dataSection describes d.
func dataSection(title, note string, d *plays.Dataset) report.Section {
	perPlayer, minutes := make([]float64, len(d.Players)), make([]float64, len(d.Seconds))
	for p := range perPlayer {
		perPlayer[p] = float64(d.Start[p+1] - d.Start[p])
	}
	for i, s := range d.Seconds {
		minutes[i] = float64(s) / 60
	}
	var perGame []float64
	for _, n := range d.Counts() {
		perGame = append(perGame, float64(n))
	}
	data := report.Section{Title: title, Note: note, Tables: []report.Table{mostPlayed(d, perGame)}, Charts: []report.Chart{
		{Title: "Games per player", X: "games", Y: "players", LogX: true, Values: perPlayer},
		{Title: "Players per game", X: "players", Y: "games", LogX: true, Values: perGame},
		{Title: "Active time of a player in a game", X: "minutes", Y: "pairs", LogX: true, Values: minutes},
	}}
	if slices.ContainsFunc(d.Speeds, func(s float64) bool { return s != plays.DefaultSpeed }) {
		data.Charts = append(data.Charts, report.Chart{Title: "Length of a round", X: "seconds", Y: "games", Values: d.Speeds})
	}
	return data
}

func mostPlayed(d *plays.Dataset, players []float64) report.Table {
	games := make([]int, len(d.Games))
	for g := range games {
		games[g] = g
	}
	slices.SortStableFunc(games, func(a, b int) int { return cmp.Compare(players[b], players[a]) })
	table := report.Table{Title: "Most played", Header: []string{"game", "players", "share"}}
	for _, g := range games[:min(5, len(games))] {
		table.Rows = append(table.Rows, []report.Cell{
			{Text: cmp.Or(d.Catalogue[d.Games[g]].Name, d.Games[g])},
			{Text: count(int(players[g]))},
			{Text: fmt.Sprintf("%.1f%%", 100*players[g]/float64(len(d.Players)))},
		})
	}
	return table
}

package study

import (
	"fmt"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/replay"
	"foldin/internal/report"
)

const (
	gainName = "gain_over_nightly"
	leadName = "ndcg_over_latest_first"
)

// targetWords names each target's rows, and its list that needs no model.
var targetWords = [replay.Targets]struct{ title, rows, plain string }{
	replay.NewGames: {"New games", "first plays", model.KindPopular},
	replay.Returns:  {"Returns", "returns", "latest-first"},
}

// arm is one row of a replay's table.
type arm struct {
	name   string
	upkeep replay.Upkeep
	result *replay.Result
}

func (r *Replays) arms(t replay.Target) (arms []arm) {
	for i, kind := range r.kinds {
		arms = append(arms, arm{kind + "-live", replay.Live, r.results[i]}, arm{kind + "-nightly", replay.Nightly, r.results[i]})
	}
	return append(arms, arm{targetWords[t].plain, replay.Plain, r.results[0]})
}

// A slice picks some of the predicted rows.
type slice func(*replay.Breakdown) *replay.Summary

func ofGroup(g eval.Group) slice {
	return func(b *replay.Breakdown) *replay.Summary { return &b.Groups[g] }
}

func ofLength(length int) slice {
	return func(b *replay.Breakdown) *replay.Summary { return &b.ByLength[length] }
}

// size returns a summary for its counts, which are the same under every model.
func (r *Replays) size(t replay.Target, of slice) *replay.Summary { return of(&r.results[0].Of[t]) }

func (r *Replays) metrics(t replay.Target) []string {
	names := []string{fmt.Sprint("hit_rate@", r.k), eval.NDCG.Name(r.k), gainName}
	if t == replay.Returns {
		names = append(names, leadName)
	}
	return names
}

// estimates returns the arm's figures in the order of metrics. Only a live list has the differences.
func (a arm) estimates(t replay.Target, of slice) []eval.Estimate {
	s := of(&a.result.Of[t])
	estimates := []eval.Estimate{s.HitRate[a.upkeep], s.NDCG[a.upkeep]}
	if a.upkeep == replay.Live {
		if estimates = append(estimates, s.Gain); t == replay.Returns {
			estimates = append(estimates, s.Lead)
		}
	}
	return estimates
}

// sliceJSON has the count of its target's rows, and not the other.
type sliceJSON struct {
	FirstPlays *int `json:"first_plays,omitempty"`
	Plays      *int `json:"plays,omitempty"`
	Figures
}

type targetJSON struct {
	sliceJSON
	Light    sliceJSON            `json:"least_active_quarter"`
	ByLength map[string]sliceJSON `json:"by_games_played"`
}

func (r *Replays) sliceJSON(t replay.Target, of slice) (out sliceJSON) {
	size, metrics := r.size(t, of), r.metrics(t)
	if out.Players = size.Players; t == replay.NewGames {
		out.FirstPlays = &size.Plays
	} else {
		out.Plays = &size.Plays
	}
	for _, a := range r.arms(t) {
		for i, e := range a.estimates(t, of) {
			out.set(a.name, metrics[i], e)
		}
	}
	return out
}

func (r *Replays) targetJSON(t replay.Target) targetJSON {
	out := targetJSON{r.sliceJSON(t, ofGroup(eval.Everyone)), r.sliceJSON(t, ofGroup(eval.Light)), map[string]sliceJSON{}}
	for i, length := range replay.Lengths {
		if r.size(t, ofLength(i)).Plays > 0 {
			out.ByLength[length.Name] = r.sliceJSON(t, ofLength(i))
		}
	}
	return out
}

func (r *Replays) hasReturns() bool { return r.size(replay.Returns, ofGroup(eval.Everyone)).Plays > 0 }

// JSON returns the value that --json prints. The figures of new games are at its top.
func (r *Replays) JSON() any {
	var returns *targetJSON
	if r.hasReturns() {
		returns = new(r.targetJSON(replay.Returns))
	}
	return struct {
		Split   string  `json:"split"`
		K       int     `json:"k"`
		Days    int     `json:"days"`
		Delay   float64 `json:"delay_seconds"`
		Refused string  `json:"refused,omitempty"`
		targetJSON
		Returns *targetJSON `json:"returns,omitempty"`
	}{"replay", r.k, len(r.results[0].Days), r.delay.Seconds(), r.refused, r.targetJSON(replay.NewGames), returns}
}

// Section returns the replay's tables and chart.
func (r *Replays) Section() report.Section {
	tables := []report.Table{
		r.groupTable(replay.NewGames, eval.Everyone, "all tested players"),
		r.groupTable(replay.NewGames, eval.Light, "the quarter with the least play time"),
		r.lengthTable(replay.NewGames),
	}
	if r.hasReturns() {
		tables = append(tables, r.groupTable(replay.Returns, eval.Everyone, "all tested players"), r.lengthTable(replay.Returns))
	}
	return report.Section{Title: "Replay", Note: r.note(), Tables: tables, Charts: []report.Chart{r.dayChart()}}
}

func (r *Replays) note() string {
	days := r.results[0].Days
	note := fmt.Sprintf("Each first play of a game from %s to %s, predicted from the rows before it, with a new model each midnight (UTC). ",
		days[0].Start.Format("2006-01-02"), days[len(days)-1].Start.Format("2006-01-02"))
	if r.hasReturns() {
		note += "Each move to another game that the player knows is a return, and is predicted by the lobby's continue_playing. "
	} else {
		note += "Nobody returns to a game in these rows: that takes a log, with a row for each round or visit. "
	}
	if r.delay == 0 {
		note += "With a delay of 0s, rows with the same timestamp predict each other, which no live list could do. "
	} else {
		note += fmt.Sprintf("Live lists know the rows that are at least %v older. ", r.delay)
	}
	if r.refused != "" {
		note += "On some nights the blend is fitted without its search, as retrain would refuse it: " + r.refused + ". "
	}
	return note + intervalNote
}

func (r *Replays) groupTable(t replay.Target, g eval.Group, who string) report.Table {
	words, size := targetWords[t], r.size(t, ofGroup(g))
	table := report.Table{
		Title:  fmt.Sprintf("%s: %s (%s, with %s %s)", words.title, who, count(size.Players), count(size.Plays), words.rows),
		Header: append([]string{"lists"}, r.metrics(t)...),
	}
	for _, a := range r.arms(t) {
		row := make([]report.Cell, len(table.Header))
		row[0].Text = a.name
		for i, e := range a.estimates(t, ofGroup(g)) {
			row[1+i] = cell(e)
		}
		table.Rows = append(table.Rows, row)
	}
	return markBest(table)
}

// lengthTable has a column for each length of history that some row has.
func (r *Replays) lengthTable(t replay.Target) report.Table {
	words, arms := targetWords[t], r.arms(t)
	table := report.Table{Title: fmt.Sprintf("%s: %s by the number of games played before", words.title, eval.NDCG.Name(r.k)), Header: []string{"lists"}}
	for _, a := range arms {
		table.Rows = append(table.Rows, []report.Cell{{Text: a.name}})
	}
	for length := range replay.Lengths {
		if plays := r.size(t, ofLength(length)).Plays; plays > 0 {
			table.Header = append(table.Header, fmt.Sprintf("%s (%s rows)", replay.Lengths[length].Name, count(plays)))
			for i, a := range arms {
				table.Rows[i] = append(table.Rows[i], cell(a.result.Of[t].ByLength[length].NDCG[a.upkeep]))
			}
		}
	}
	return markBest(table)
}

func (r *Replays) dayChart() report.Chart {
	start := r.results[0].Days[0].Start
	chart := report.Chart{Title: "New games, day by day", X: "days since " + start.Format("2006-01-02"), Y: r.metrics(replay.NewGames)[0]}
	for _, a := range r.arms(replay.NewGames) {
		line := report.Line{Name: a.name, Dashed: a.upkeep == replay.Plain}
		for _, day := range a.result.Days {
			line.X, line.Y = append(line.X, day.Start.Sub(start).Hours()/24), append(line.Y, day.HitRate[a.upkeep])
		}
		chart.Lines = append(chart.Lines, line)
	}
	return chart
}

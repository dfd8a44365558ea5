package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/progress"
	"foldin/internal/replay"
	"foldin/internal/report"
)

// Replays is one replay of a log for each of some models.
type Replays struct {
	k       int
	delay   time.Duration
	refused string // why the gate last refused the blend, if it did
	kinds   []string
	results []*replay.Result
}

// Replay does the run for each kind of model. Settings are chosen on the first
// night, and kept. Popular is always an arm, and needs no run of its own.
func (r Recipe) Replay(ctx context.Context, run replay.Replay, l *eval.Log, kinds []string, p progress.Func) (*Replays, error) {
	for _, kind := range kinds {
		if !slices.Contains(served, kind) {
			return nil, fmt.Errorf("%s cannot be served, and so not replayed: choose from %s", kind, strings.Join(served, ", "))
		}
	}
	if i := slices.Index(kinds, model.KindPopular); i >= 0 && len(kinds) > 1 {
		kinds = slices.Concat(kinds[:i], kinds[i+1:])
	}
	replays := &Replays{k: run.K, delay: run.Delay, kinds: kinds}
	for _, kind := range kinds {
		run.Fit = func(ctx context.Context, d *plays.Dataset, previous *model.Model) (*model.Model, error) {
			if r.Thesis {
				d = eval.WithoutOutliers(d, ThesisQuantile)
			}
			if previous != nil && previous.Kind == kind && previous.Info.Refused == "" {
				return model.Fit(ctx, d, previous.Settings, nil)
			}
			m, err := r.fit(ctx, d, kind, p) // again, as there may have been too little data
			if err == nil {
				replays.refused = cmp.Or(m.Info.Refused, replays.refused)
			}
			return m, err
		}
		result, err := run.Run(ctx, l, p)
		if err != nil {
			return nil, fmt.Errorf("replaying %s: %w", kind, err)
		}
		replays.results = append(replays.results, result)
	}
	return replays, nil
}

// arm is one row of a replay's table.
type arm struct {
	name   string
	arm    replay.Upkeep
	result *replay.Result
}

func (r *Replays) arms() (arms []arm) {
	for i, kind := range r.kinds {
		arms = append(arms, arm{kind + "-live", replay.Live, r.results[i]}, arm{kind + "-nightly", replay.Nightly, r.results[i]})
	}
	return append(arms, arm{model.KindPopular, replay.Popular, r.results[0]})
}

func (r *Replays) metrics() (hitRate, ndcg, gain string) {
	return fmt.Sprint("hit_rate@", r.k), eval.NDCG.Name(r.k), "gain_over_nightly"
}

// JSON returns the value that --json prints.
func (r *Replays) JSON() any {
	type group struct {
		FirstPlays int `json:"first_plays"`
		Figures
	}
	hitRate, ndcg, gain := r.metrics()
	of := func(g eval.Group) (out group) {
		for _, a := range r.arms() {
			s := a.result.Groups[g]
			out.Players, out.FirstPlays = s.Players, s.FirstPlays
			out.set(a.name, hitRate, s.HitRate[a.arm])
			out.set(a.name, ndcg, s.NDCG[a.arm])
			if a.arm == replay.Live {
				out.set(a.name, gain, s.Gain)
			}
		}
		return out
	}
	return struct {
		Split   string  `json:"split"`
		K       int     `json:"k"`
		Days    int     `json:"days"`
		Delay   float64 `json:"delay_seconds"`
		Refused string  `json:"refused,omitempty"`
		group
		Light group `json:"least_active_quarter"`
	}{"replay", r.k, len(r.results[0].Days), r.delay.Seconds(), r.refused, of(eval.Everyone), of(eval.Light)}
}

// Section returns the replay's tables and chart.
func (r *Replays) Section() report.Section {
	days := r.results[0].Days
	known := fmt.Sprintf("Live lists know the rows that are at least %v older.", r.delay)
	if r.delay == 0 {
		known = "With a delay of 0s, rows with the same timestamp predict each other, which no live list could do."
	}
	if r.refused != "" {
		known += " On some nights the blend is fitted without its search, as retrain would refuse it: " + r.refused + "."
	}
	section := report.Section{
		Title: "Replay",
		Note: fmt.Sprintf("Each first play of a game from %s to %s, predicted from the rows before it, with a new model each midnight (UTC). %s %s",
			days[0].Start.Format("2006-01-02"), days[len(days)-1].Start.Format("2006-01-02"), known, intervalNote),
	}
	hitRate, ndcg, gain := r.metrics()
	for g, title := range []string{eval.Everyone: everyoneTitle, eval.Light: lightTitle} {
		table := report.Table{Header: []string{"lists", hitRate, ndcg, gain}}
		for _, a := range r.arms() {
			s := a.result.Groups[g]
			table.Title = fmt.Sprintf("%s (%s, with %s first plays)", title, count(s.Players), count(s.FirstPlays))
			row := []report.Cell{{Text: a.name}, cell(s.HitRate[a.arm]), cell(s.NDCG[a.arm]), {}}
			if a.arm == replay.Live {
				row[3] = cell(s.Gain)
			}
			table.Rows = append(table.Rows, row)
		}
		section.Tables = append(section.Tables, markBest(table))
	}
	chart := report.Chart{Title: "Day by day", X: "days since " + days[0].Start.Format("2006-01-02"), Y: hitRate}
	for _, a := range r.arms() {
		line := report.Line{Name: a.name, Dashed: a.arm == replay.Popular}
		for _, day := range a.result.Days {
			line.X, line.Y = append(line.X, day.Start.Sub(days[0].Start).Hours()/24), append(line.Y, day.HitRate[a.arm])
		}
		chart.Lines = append(chart.Lines, line)
	}
	section.Charts = []report.Chart{chart}
	return section
}

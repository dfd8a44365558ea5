package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/replay"
	"foldin/internal/report"
)

// Origin is what only the command knows of how a report came about.
type Origin struct {
	Data    string // the history's name
	Seed    uint64
	Version string // of Foldin
}

// method puts a study's own facts between those of its origin.
func (o Origin) method(facts ...report.Fact) []report.Fact {
	return slices.Concat([]report.Fact{{Name: "Data", Value: o.Data}}, facts,
		[]report.Fact{{Name: "Seed", Value: fmt.Sprint(o.Seed)}, {Name: "Version", Value: "Foldin " + o.Version}})
}

func (s Size) String() string {
	return fmt.Sprintf("%s players, %s games, %s pairs", count(s.Players), count(s.Games), count(s.Pairs))
}

// A contender is one bar of a report's first chart.
type contender struct {
	name     string
	quality  eval.Estimate
	baseline bool
}

func chartOf(title string, contenders []contender) report.Bars {
	chart := report.Bars{Title: title, Note: "Higher is better. The line on a bar is its 95% confidence interval."}
	for _, c := range contenders {
		q := c.quality
		chart.Bars = append(chart.Bars, report.Bar{Name: c.name, Text: cell(q).Text, Value: q.Mean, Low: q.Low, High: q.High, Baseline: c.baseline})
	}
	return chart
}

// conclude names the best contender, the next, and the popular list, and says whether the lead is clear.
func conclude(metric string, contenders []contender) string {
	ranked := slices.SortedStableFunc(slices.Values(contenders), func(a, b contender) int { return cmp.Compare(b.quality.Mean, a.quality.Mean) })
	best := ranked[0]
	if len(ranked) == 1 {
		return fmt.Sprintf("%s has an %s of %.3f. No other model was scored.", best.name, metric, best.quality.Mean)
	}
	next := ranked[1]
	if cell(best.quality).Value == cell(next.quality).Value {
		return fmt.Sprintf("%s and %s share the best %s, of %.3f.", best.name, next.name, metric, best.quality.Mean)
	}
	text := fmt.Sprintf("%s ranks best, with an %s of %.3f, against %.3f for %s", best.name, metric, best.quality.Mean, next.quality.Mean, next.name)
	if i := slices.IndexFunc(ranked, func(c contender) bool { return c.name == model.KindPopular }); i > 1 {
		text += fmt.Sprintf(" and %.3f for the popular list", ranked[i].quality.Mean)
	}
	if best.quality.Low > next.quality.High {
		return text + ". The lead is clear: the 95% intervals do not overlap."
	}
	return text + fmt.Sprintf(". Its 95%% interval overlaps that of %s, so the lead may be chance.", next.name)
}

func ndcgAt(k int) string { return fmt.Sprint("NDCG@", k) }

func (e Evaluation) contenders() (all []contender) {
	for _, s := range e.Scores {
		all = append(all, contender{s.Model, s.Everyone.Metrics[eval.NDCG], s.Model == Random || isPopular(s.Model)})
	}
	return all
}

func (e Evaluation) page(title string, o Origin, sections ...report.Section) report.Page {
	dropped := "No pairs"
	if e.Dropped > 0 {
		dropped = count(e.Dropped) + " pairs with the most rounds, as outliers (--thesis)"
	}
	for _, s := range e.Scores {
		if s.Settings != nil && s.Settings.Drop {
			dropped += fmt.Sprintf("; %s itself leaves out those above the %g quantile of time", s.Model, s.Settings.Quantile)
		}
	}
	data := dataSection("The training data", "This is what the models were fitted to: the history, less what was hidden or dropped.", e.Split.Train)
	return report.Page{
		Title: title, Conclusion: conclude(ndcgAt(e.K), e.contenders()), Sections: append(sections, data),
		Bars: []report.Bars{chartOf(fmt.Sprintf("Quality of the top %d by model (%s)", e.K, ndcgAt(e.K)), e.contenders())},
		Method: o.method(
			report.Fact{Name: "In all", Value: e.Whole.String()},
			report.Fact{Name: "Split", Value: e.Name + ": " + e.About},
			report.Fact{Name: "Dropped", Value: dropped},
			report.Fact{Name: "Trained on", Value: sizeOf(e.Split.Train).String()},
			report.Fact{Name: "Tested on", Value: count(e.Split.Players()) + " players"},
		),
	}
}

// Report returns the evaluation as a page. With sweep, it refits each model that a grid
// can tune, to chart its settings.
func (e Evaluation) Report(ctx context.Context, o Origin, sweep bool) (report.Page, error) {
	sections := []report.Section{e.Section()}
	for _, score := range e.Scores {
		if sweep && model.KindNamed(score.Model).TunedByGrid() {
			search, err := e.Sweep(ctx, score)
			if err != nil {
				return report.Page{}, err
			}
			sections = append(sections, search.Section(e.K, *score.Settings))
		}
	}
	return e.page("Foldin evaluation", o, sections...), nil
}

// Tuning is the best trial of a search, beside the blend that it would replace and the baselines.
type Tuning struct {
	Evaluation
	search *Search
}

// Compare scores the rivals of a finished search. The blend tunes itself, as in a retrain with no flags.
func (s Study) Compare(ctx context.Context, search *Search, seed uint64) (Tuning, error) {
	var r Recipe
	r.Seed = &seed
	rivals, err := s.Evaluate(ctx, r, []string{model.KindBlend, model.KindPopular, Random})
	return Tuning{Evaluation{s, append([]Score{search.Ranked()[0].Score}, rivals...)}, search}, err
}

// Conclusion says whether the best settings are worth serving.
func (t Tuning) Conclusion() string {
	all := t.contenders()
	text := conclude(ndcgAt(t.K), all)
	if tuned, blend := all[0], all[1]; blend.quality.Mean > tuned.quality.Mean {
		text += " The blend, which retrain makes by default, beats the best settings found: retrain --settings will not put a clearly worse model in its place."
	}
	return text
}

// Report returns the search as a page: the best trial beside its rivals, and the effect of each setting.
func (t Tuning) Report(o Origin) report.Page {
	effects := t.search.Section(t.K, t.search.Ranked()[0].Settings)
	effects.Tables = []report.Table{t.search.Table(t.K, 20)}
	page := t.page("Foldin tuning", o, effects, t.Section())
	page.Conclusion = t.Conclusion()
	return page
}

// Report returns the replays of a log, whose totals are d, as a page.
func (r *Replays) Report(o Origin, d *plays.Dataset) report.Page {
	page := report.Page{Title: "Foldin replay", Sections: []report.Section{r.Section(), dataSection("The data", "This is the whole history, with the replayed rows.", d)}}
	for t := range replay.Targets {
		if t == replay.Returns && !r.hasReturns() {
			continue
		}
		var all []contender
		for _, a := range r.arms(t) {
			all = append(all, contender{a.name, a.result.Of[t].Groups[eval.Everyone].NDCG[a.upkeep], a.upkeep == replay.Plain})
		}
		page.Bars = append(page.Bars, chartOf(fmt.Sprintf("%s: quality of the top %d (%s)", targetWords[t].title, r.k, ndcgAt(r.k)), all))
		if t == replay.NewGames {
			page.Conclusion = "For new games, " + conclude(ndcgAt(r.k), all)
		}
	}
	dropped, tested := "No pairs", r.size(replay.NewGames, ofGroup(eval.Everyone))
	if r.thesis {
		dropped = fmt.Sprintf("Each night, the %.0f%% of pairs with the most rounds (--thesis)", 100*(1-ThesisQuantile))
	}
	page.Method = o.method(
		report.Fact{Name: "In all", Value: sizeOf(d).String()},
		report.Fact{Name: "Split", Value: fmt.Sprintf("replay: the latest %.4g%% of rows, in order of time.", 100*r.share)},
		report.Fact{Name: "Dropped", Value: dropped},
		report.Fact{Name: "Tested on", Value: fmt.Sprintf("%s first plays by %s players", count(tested.Plays), count(tested.Players))},
	)
	return page
}

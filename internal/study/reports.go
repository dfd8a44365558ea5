package study

import (
	"context"

	"foldin/internal/model"
	"foldin/internal/report"
)

// Report returns the evaluation as a page about the named data. With sweep, it
// refits each model that a grid can tune, to chart its settings.
func (e Evaluation) Report(ctx context.Context, source string, sweep bool) (report.Page, error) {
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
	return Page("Foldin evaluation", source, e.Split.Train, sections...), nil
}

// TuningReport returns a finished search as a page about the named data: the
// effect of each setting, and the best trial beside the baselines.
func (s Study) TuningReport(ctx context.Context, source string, r Recipe, search *Search) (report.Page, error) {
	baselines, err := s.Evaluate(ctx, r, []string{model.KindPopular, Random})
	if err != nil {
		return report.Page{}, err
	}
	best := search.Ranked()[0]
	effects := search.Section(s.K, best.Settings)
	effects.Tables = []report.Table{search.Table(s.K, 20)}
	quality := Evaluation{Study: s, Scores: append([]Score{best.Score}, baselines...)}
	return Page("Foldin tuning", source, s.Split.Train, effects, quality.Section()), nil
}

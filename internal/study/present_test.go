package study

import (
	"strings"
	"testing"

	"foldin/internal/eval"
	"foldin/internal/report"
)

func TestOnlyARealLeadIsMarked(t *testing.T) {
	names := []string{"als", "bpr", Random}
	for want, means := range map[string][]float64{
		"bpr":          {0.2, 0.3, 0.1},
		"als bpr":      {0.3001, 0.3, 0.1},
		"als, of both": {0.01, -0.3, -0.2},
		", negative":   {-0.01, -0.3, -0.2},
		", random":     {0.2, 0.3, 0.9},
		", equal":      {0.5, 0.5},
	} {
		table := report.Table{Header: []string{"model", "gain", "coverage"}}
		for i, mean := range means {
			table.Rows = append(table.Rows, []report.Cell{{Text: names[i]}, cell(eval.Estimate{Mean: mean}), cell(eval.Estimate{Mean: mean})})
		}
		var marked []string
		for _, row := range markBest(table, "coverage").Rows {
			if row[1].Best || row[2].Best {
				marked = append(marked, row[0].Text)
			}
			if row[2].Best {
				t.Error("coverage is marked")
			}
		}
		if want, _, _ = strings.Cut(want, ","); strings.Join(marked, " ") != want {
			t.Errorf("of %v, %q are marked, and not %q", means, marked, want)
		}
	}
}

func TestAConclusionClaimsNoMoreThanTheIntervals(t *testing.T) {
	scored := func(name string, mean, margin float64) contender {
		return contender{name: name, quality: eval.Estimate{Mean: mean, Low: mean - margin, High: mean + margin}}
	}
	for want, all := range map[string][]contender{
		"blend ranks best, with an NDCG@10 of 0.400, against 0.300 for als and 0.200 for the popular list. The lead is clear": {
			scored("popular", 0.2, 0.01), scored("blend", 0.4, 0.01), scored("als", 0.3, 0.01),
		},
		"against 0.300 for popular. Its 95% interval overlaps": {scored("popular", 0.3, 0.06), scored("als", 0.4, 0.06)},
		"als and bpr share the best":                           {scored("als", 0, 0), scored("bpr", 0, 0)},
		"No other model":                                       {scored("als", 0.4, 0.1)},
	} {
		if got := conclude("NDCG@10", all); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

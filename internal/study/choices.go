package study

import (
	"fmt"
	"slices"
	"strings"

	"foldin/internal/eval"
	"foldin/internal/model"
)

// Models checks the names that were asked for, and returns each once. With none,
// it returns the recipe's own model, or else the usual ones of a replay or of a split.
func (r Recipe) Models(asked []string, replay bool) (names []string, err error) {
	switch {
	case len(asked) > 0:
	case r.Model != "":
		asked = []string{r.Model}
	case replay:
		asked = []string{model.KindBlend}
	default:
		asked = DefaultModels(r.Thesis)
	}
	for _, name := range asked {
		if err := CheckModel(name); err != nil {
			return nil, err
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// MetricNamed returns the metric with that name for lists of k games, which may
// leave out its @k. No name means NDCG.
func MetricNamed(asked string, k int) (eval.Metric, error) {
	if asked == "" {
		return eval.NDCG, nil
	}
	var names []string
	for m := range eval.Metrics {
		if name := m.Name(k); name == asked || name == fmt.Sprint(asked, "@", k) {
			return m, nil
		}
		names = append(names, m.Name(k))
	}
	return 0, fmt.Errorf("there is no metric %q: choose from %s", asked, strings.Join(names, ", "))
}

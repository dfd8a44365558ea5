//go:build faults

package faults

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func dashboardQueries(t *testing.T, text string) (queries []string) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	if err := json.Unmarshal([]byte(text), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels (%v)", err)
	}
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	return queries
}

var (
	groupedBy  = regexp.MustCompile(`by \(([^)]*)\)`)
	notMetrics = regexp.MustCompile(`\w+ by \([^)]*\)|\{[^}]*\}|\[[^]]*\]|\w+ ?\(|\band\b`) // labels, ranges, functions and operators
	promName   = regexp.MustCompile(`[a-zA-Z_]\w*`)
)

func TestGrafanaQueriesNameRealMetrics(t *testing.T) {
	w := trainedWorld(t, setup{})
	c := w.consumer()
	w.send(w.keyed, event{Player: "no game", Rounds: 1})
	w.verify()
	w.awaitPage(c, "/v1/list?player_id=p1", http.StatusOK, "")
	for _, query := range dashboardQueries(t, found(t, "deploy/dashboard.json", `(?s)(.+)`)[0]) {
		metrics := promName.FindAllString(notMetrics.ReplaceAllString(query, " "), -1)
		if len(metrics) == 0 {
			t.Fatalf("%s names no metric", query)
		}
		for _, metric := range metrics {
			w.awaitPage(c, "/metrics", http.StatusOK, "\n"+metric)
		}
		page, err := c.get("/metrics", http.StatusOK)
		w.must(err)
		sampleOf := func(metric string) string { return regexp.MustCompile(`(?m)^` + metric + `[ {].*`).FindString(page) }
		if slices.ContainsFunc(metrics, func(metric string) bool { return sampleOf(metric) == "" }) {
			t.Errorf("%s has only the start of a metric's name", query)
		}
		for _, labels := range groupedBy.FindAllStringSubmatch(query, -1) {
			for _, label := range promName.FindAllString(labels[1], -1) {
				if !strings.Contains(sampleOf(metrics[0]), label+`="`) {
					t.Errorf("%s groups by %s, which %s lacks", query, label, metrics[0])
				}
			}
		}
	}
}

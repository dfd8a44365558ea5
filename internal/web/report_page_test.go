package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"

	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/study"
)

// clipped names the elements that stick out of the page, or of a box that scrolls or cuts them.
const clipped = `[...document.querySelectorAll("body, body *")]
	.filter(n => n.checkVisibility() && !n.closest("select") && n.clientWidth > 0 && !n.matches("input"))
	.filter(n => n.getBoundingClientRect().right > document.documentElement.clientWidth + 1 ||
		getComputedStyle(n).overflowX !== "visible" && n.scrollWidth > n.clientWidth + 1)
	.map(n => n.tagName + " " + n.textContent.slice(0, 40))`

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (b *tab) wantNothingClipped(where string) {
	b.t.Helper()
	if cut := eval[[]string](b, clipped); len(cut) > 0 {
		b.t.Errorf("%s, these are cut off: %q", where, cut)
	}
}

// The report is no page of the server, but this package has the browser.
func TestReportFitsAPhoneAndASheetOfA4(t *testing.T) {
	t.Parallel()
	b := openTab(t)
	plan := study.Plan{Dataset: func() (*plays.Dataset, error) { return dataset, nil }, Holdout: 0.2, K: 10}
	s, err := plan.Study(study.SplitNewcomers, 1, nil)
	must(t, err)
	scores, err := s.Evaluate(t.Context(), study.Recipe{}, []string{model.KindALS, model.KindPopular, study.Random})
	must(t, err)
	page, err := study.Evaluation{Study: s, Scores: scores}.Report(t.Context(), study.Origin{Data: markup, Version: "v1"}, false)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = page.Write(w) }))
	defer server.Close()

	b.do(chromedp.Navigate(server.URL))
	for _, width := range []int64{1280, 1050, 768, 390, 320} {
		b.do(chromedp.EmulateViewport(width, 800))
		b.wantNothingClipped(fmt.Sprint("at ", width, " pixels"))
		b.picture(fmt.Sprint("report-", width))
	}
	equal(t, "the heading beside a phone's first score", eval[string](b, `getComputedStyle(document.querySelector("td + td"), "::before").content`), `"auc"`)

	b.emulatePaper()
	b.wantNothingClipped("on A4")
	equal(t, "columns on paper", eval[int](b, `[...document.querySelector("table").querySelectorAll("th")].filter(n => n.checkVisibility()).length`), 10)
	equal(t, "charts that a page break may part from their titles",
		eval[int](b, `[...document.querySelectorAll("figure")].filter(n => getComputedStyle(n).breakInside !== "avoid").length`), 0)
	b.print("report")
	if eval[bool](b, "document.getElementById('planted') !== null") {
		t.Error("a name became markup")
	}
}

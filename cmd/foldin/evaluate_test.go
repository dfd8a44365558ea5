package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"foldin/internal/model"
	"foldin/internal/study"
)

// studyFile writes a history from its rows, and returns its path.
func studyFile(t *testing.T, rows string) string {
	t.Helper()
	return textFile(t, "player_id,game_id,minutes,timestamp\n"+rows)
}

// twoTastes is a week in which even players play even games, and odd players odd ones.
func twoTastes(t *testing.T, prefix string) string {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	for p := range 300 {
		for _, g := range random.Perm(15)[:8] {
			fmt.Fprintf(&rows, "%s%d,<b>%d,%d,%d\n", prefix, p, 2*g+p%2, 1+random.IntN(100), 1_700_000_000+random.IntN(7*86400))
		}
	}
	return studyFile(t, rows.String())
}

type evaluation struct {
	study.Figures
	Split string
	Train study.Size
	Light study.Figures `json:"least_active_quarter"`
	Shown map[string]study.Figures
	Fits  map[string]struct {
		Settings model.Settings
		Refused  string
	}
}

func studyJSON[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(succeed(t, append(args, "--json")...)), &result); err != nil {
		t.Fatalf("%v: %v", args, err)
	}
	return result
}

func evaluated(t *testing.T, history string, args ...string) evaluation {
	t.Helper()
	return studyJSON[evaluation](t, append([]string{"evaluate", "--history", history}, args...)...)
}

func TestEvaluateFindsPlantedTastesOnEverySplit(t *testing.T) {
	history := twoTastes(t, "p")
	for _, c := range []struct {
		split string
		tests int
		args  []string
	}{
		{"mask", 0, nil},
		{"time", 0, []string{"--split=time"}},
		{"newcomers", 3, []string{"--split=newcomers"}},
		{"newcomers", 3, []string{"--test", twoTastes(t, "new")}},
	} {
		e := evaluated(t, history, append(c.args, "--factors=2")...)
		if e.Split != c.split || len(e.Shown) != c.tests || len(e.Models) != 5 || e.Light.Players != (e.Players+3)/4 {
			t.Errorf("%v: got %+v", c.args, e)
		}
		for name, metrics := range e.Models {
			baseline := name == "popular" || name == "random"
			if auc := metrics["auc"]; baseline && math.Abs(auc-0.5) > 0.1 || !baseline && auc < 0.75 {
				t.Errorf("%v: %s has an AUC of %.3f", c.args, name, auc)
			}
		}
	}
}

func TestEvaluateReadsTheLiveTotals(t *testing.T) {
	ownRedis(t)
	history := twoTastes(t, "p")
	succeed(t, "import", "history", history)
	for _, split := range []string{"--split=mask", "--split=time"} {
		live, file := studyJSON[evaluation](t, "evaluate", split, "--models=als"), evaluated(t, history, split, "--models=als")
		if !reflect.DeepEqual(live.Figures, file.Figures) {
			t.Errorf("%s: the live totals give %v, and their file %v", split, live.Models, file.Models)
		}
	}
}

func TestEvaluateScoresAGivenTestFile(t *testing.T) {
	history := studyFile(t, "p,a,1,\nq,a,1,\nq,b,1,\nr,a,1,\nr,b,1,\nr,c,1,\n")
	e := evaluated(t, history, "--test", studyFile(t, "p,c,1,\n"), "--models=popular")
	if got := e.Models["popular"]; e.Split != "file" || math.Abs(got["ndcg@10"]-1/math.Log2(3)) > 1e-6 || got["auc"] != 0 {
		t.Errorf("c is second of two, yet got %+v", e)
	}
}

func TestEvaluateRanksByExpectedPlayTime(t *testing.T) {
	var rows strings.Builder
	for p := range 50 {
		fmt.Fprintf(&rows, "p%d,brief,%d,\np%[1]d,fair,%[3]d,\np%[1]d,long,%[4]d,\n", p, 1+p%3, 30+p, 500+p)
	}
	history, test := studyFile(t, rows.String()+"q,fair,30,\n"), studyFile(t, "q,long,500,\n")
	models := evaluated(t, history, "--test", test, "--models=popular,playtime-biases,playtime-svd").Models
	if models["playtime-biases"]["auc"] != 1 || models["playtime-svd"]["auc"] != 1 || models["popular"]["auc"] != 0.5 {
		t.Errorf("got %v", models)
	}
}

func TestEvaluateFollowsTheThesis(t *testing.T) {
	history := twoTastes(t, "p")
	e, whole := evaluated(t, history, "--thesis", "--factors=4"), evaluated(t, history, "--models=popular")
	als, bpr := e.Fits["als"].Settings, e.Fits["bpr"].Settings
	if als.Regularization != 250 || als.Iterations != 60 || als.Confidence != model.Linear || als.Unit != 60 || als.Factors != 4 ||
		bpr.Iterations != 400 || bpr.LearningRate != 0.02 {
		t.Errorf("the settings are %+v and %+v", als, bpr)
	}
	if kept := float64(e.Train.Pairs) / float64(whole.Train.Pairs); kept < 0.8 || kept > 0.95 {
		t.Errorf("%.2f of the pairs are kept", kept)
	}
}

func TestEvaluateReplays(t *testing.T) {
	e := evaluated(t, twoTastes(t, "p"), "--replay", "--holdout=0.8", "--model=als", "--factors=2", "--regularization=1")
	live, nightly, popular := e.Models["als-live"], e.Models["als-nightly"]["hit_rate@10"], e.Models["popular"]["hit_rate@10"]
	if !(live["hit_rate@10"] > nightly && nightly > popular && e.Intervals["als-live"]["gain_over_nightly"][0] > 0) {
		t.Errorf("got %v", e.Models)
	}
}

func TestReplayedRowsOfOneMomentDoNotPredictEachOther(t *testing.T) {
	var rows strings.Builder
	for p := range 300 {
		for g := range 8 {
			fmt.Fprintf(&rows, "p%d,g%d,5,%d\n", p, 2*((p/2+g)%15)+p%2, 1_700_000_000+p*2000)
		}
	}
	args := []string{"evaluate", "--history", studyFile(t, rows.String()), "--replay", "--model=als", "--factors=2", "--regularization=1"}
	gain := func() float64 {
		return studyJSON[evaluation](t, args...).Models["als-live"]["gain_over_nightly"]
	}
	if out := succeed(t, args...); gain() != 0 || !strings.Contains(out, "at least 1s older") {
		t.Errorf("the default gives\n%s", out)
	}
	if args = append(args, "--delay=0s"); gain() <= 0 {
		t.Error("a delay of 0s gains nothing")
	}
}

func TestEvaluateScoresARefusedBlendAndSaysWhy(t *testing.T) {
	weights := strings.Repeat(",[-1,-1,0,-1,0]", model.Knots)[1:]
	history, settings := twoTastes(t, "p"), textFile(t, `{"weights":[`+weights+`]}`)
	args := []string{"evaluate", "--history", history, "--model=blend", "--settings", settings}
	e := studyJSON[evaluation](t, args...)
	if fit := e.Fits["blend"]; len(e.Models) != 1 || fit.Settings.Kind != model.KindBlend || fit.Refused == "" || !strings.Contains(succeed(t, args...), fit.Refused) {
		t.Errorf("got %+v", e.Fits)
	}
}

// wantReport checks a page for its parts, and that ids stay text.
func wantReport(t *testing.T, path string, parts ...string) {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil || strings.Contains(string(page), "<b>") || strings.Contains(string(page), "Nothing to draw") {
		t.Fatalf("the report has markup from an id, an empty chart, or this error: %v", err)
	}
	for _, part := range parts {
		if !strings.Contains(string(page), part) {
			t.Errorf("the report lacks %q", part)
		}
	}
}

func TestEvaluateWritesATableAndAReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	out, err := foldin(t, "evaluate", "--history", twoTastes(t, "p"), "--models=als,bpr,random", "--factors=4", "--report", path)
	if err != nil || !strings.Contains(out, "ndcg@10") || !strings.Contains(out, "least play time") {
		t.Fatalf("got %v and\n%s", err, out)
	}
	wantReport(t, path, "ROC", "Quality against alpha", "Quality against learning rate", "Training time against factors", "Games per player", "&lt;b&gt;",
		"Quality of the top 10 by model", "<dt>In all</dt><dd>300 players, 30 games, 2,400 pairs", "<dt>Trained on</dt><dd>300 players, 30 games, 1,800 pairs",
		"<dt>Split</dt><dd>mask: 20%", "<dt>Seed</dt><dd>0", "<dt>Version</dt><dd>Foldin ", "<dt>Dropped</dt><dd>No pairs", "Shaded: the highest mean")
	for split, want := range map[string]string{"--thesis": " pairs with the most rounds, as outliers", "--replay": "For new games, "} {
		if _, err := foldin(t, "evaluate", "--history", twoTastes(t, "p"), "--models=popular", "--seed=7", split, "--report", path); err != nil {
			t.Fatal(err)
		}
		wantReport(t, path, want, "<dt>Seed</dt><dd>7", "<dt>In all</dt><dd>300 players, 30 games, 2,400 pairs")
	}
}

func TestEvaluateIsDefinedOnTinyData(t *testing.T) {
	const models = "--models=blend,als,bpr,popular,random,playtime-gaussian,playtime-knn-pearson,playtime-neighbor-svd"
	for _, c := range [][]string{
		{"p,a,1,\np,b,1,\n", models},
		{"p,a,1,\np,b,1,\nq,a,1,\nq,b,4000000,\n", models, "--split=newcomers", "-k", "1000"},
		{"p,a,1,1700000000\nq,a,1,1700000001\n", models, "--split=time", "--thesis"},
		{"p,a,1,1700000000\np,b,1,1700000001\n", "--models=blend,als,bpr,popular", "--replay"},
		{"p,a,1,\nq,a,1,1700000000\nq,b,1,1800000000\n", "--replay", "--holdout=0.9"},
	} {
		e := evaluated(t, studyFile(t, c[0]), append(c[1:], "--no-sweep", "--report", filepath.Join(t.TempDir(), "r.html"))...)
		if e.Players != 1 || len(e.Models) < 3 {
			t.Errorf("%q: got %+v", c, e) // JSON has no NaN, so every figure is a number
		}
	}
}

func TestEvaluateAndTuneRefuseBadInput(t *testing.T) {
	history, single := studyFile(t, "p,a,1,\np,b,1,\n"), studyFile(t, "p,a,1,\n")
	for want, args := range map[string][]string{
		"no player has two games":  {"evaluate", "--history", single},
		"takes two players":        {"tune"},
		"no game that is new":      {"evaluate", "--test", single},
		"absent.csv":               {"evaluate", "--test", filepath.Join(t.TempDir(), "absent.csv")},
		`no model "svd"`:           {"evaluate", "--models=svd"},
		"--holdout is NaN":         {"evaluate", "--holdout=NaN"},
		"--k is 0":                 {"evaluate", "-k", "0"},
		"factors is 0":             {"evaluate", "--factors=0"},
		"no timestamps":            {"evaluate", "--replay"},
		"random cannot be served":  {"evaluate", "--replay", "--models=random"},
		"--delay needs --replay":   {"evaluate", "--delay=1s"},
		"not among the models":     {"evaluate", "--model=bpr", "--models=als", "--factors=2"},
		"not of popular, random":   {"evaluate", "--models=popular,random", "--factors=2"},
		"--alpha is a setting":     {"evaluate", "--model=bpr", "--models=als,bpr", "--alpha=2"},
		"--unit is a setting":      {"tune", "--model=bpr", "--unit=2"},
		"--focus is a setting":     {"train", "--focus=1", "--out", os.DevNull},
		"--learning-rate is a":     {"train", "--learning-rate=1", "--out", os.DevNull},
		"leave out --holdout":      {"evaluate", "--holdout=0.5", "--test", single},
		"needs --test":             {"evaluate", "--split=file"},
		"leave out --test":         {"evaluate", "--split=mask", "--test", single},
		"is an input":              {"evaluate", "--report", history},
		`no metric "speed"`:        {"tune", "--metric=speed"},
		"ALS has no learning rate": {"tune", "--learning-rate=0.1"},
		"BPR has no alpha":         {"tune", "--model=bpr", "--alpha=1"},
		"regularization is -1":     {"tune", "--regularization=1,-1"},
		"would be written over":    {"tune", "--out", history},
	} {
		_, err := foldin(t, append([]string{args[0], "--history", history}, args[1:]...)...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
}

func TestReplayReportsReturnsApartAndByLength(t *testing.T) {
	type part struct {
		study.Figures
		FirstPlays int `json:"first_plays"`
		Plays      int
		ByLength   map[string]part `json:"by_games_played"`
		Returns    *part
	}
	log := textFile(t, succeed(t, "simulate", "--players=100", "--games=30", "--pairs=800", "--log=-"))
	args := []string{"evaluate", "--history", log, "--replay", "--model=als", "--factors=2", "--regularization=1"}
	all := studyJSON[part](t, args...)
	if all.Returns == nil || all.Returns.Models["latest-first"]["ndcg@10"] == 0 {
		t.Fatalf("got %+v", all)
	}
	for _, p := range []part{all, *all.Returns} {
		rows := 0
		for _, length := range p.ByLength {
			rows += length.FirstPlays + length.Plays
		}
		if len(p.ByLength) < 2 || rows != p.FirstPlays+p.Plays {
			t.Errorf("%d lengths have %d of %d rows", len(p.ByLength), rows, p.FirstPlays+p.Plays)
		}
	}
	out := succeed(t, args...)
	if t.Log(out); !strings.Contains(out, "Returns: ndcg@10 by the number of games played before") {
		t.Error("the table of returns is missing")
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"foldin/internal/playtime"
	"foldin/internal/study"
	"foldin/internal/testbed"
)

// textFile saves text, and returns its path.
func textFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// succeed runs a command that must work, and returns its output.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	out, err := foldin(t, args...)
	if err != nil {
		t.Fatalf("%q: %v", args, err)
	}
	return out
}

// ownRedis points the commands of a test at a namespace of its own.
func ownRedis(t *testing.T) {
	t.Helper()
	t.Setenv("FOLDIN_REDIS", testbed.Redis(t))
	t.Setenv("FOLDIN_NAMESPACE", testbed.Namespace(t))
}

// multipliedHours is a history in which player pN spends 1 + N%3 times G hours
// in game gG, for G from 1 to 8. Player pN has not played the game 1 + N%8.
func multipliedHours(t *testing.T) string {
	t.Helper()
	text := []byte("player_id,game_id,hours\n")
	for p := range 240 {
		for g := 1; g <= 8; g++ {
			if g != 1+p%8 {
				text = fmt.Appendf(text, "p%d,g%d,%d\n", p, g, (1+p%3)*g)
			}
		}
	}
	return textFile(t, string(text))
}

func playtimeJSON[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	if !slices.Contains(args, "--load") && !slices.Contains(args, "--models=biases") {
		args = append(args, "--factors=8")
	}
	out := succeed(t, slices.Concat([]string{"playtime"}, args, []string{"--json"})...)
	if err := json.Unmarshal([]byte(out), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

func predicted(t *testing.T, args ...string) []playtimePrediction {
	t.Helper()
	return playtimeJSON[struct{ Predictions []playtimePrediction }](t, append([]string{"predict"}, args...)...).Predictions
}

func wantHours(t *testing.T, got []playtimePrediction, game string, hours float64) {
	t.Helper()
	if len(got) == 0 || got[0].Game != game || got[0].Source != playtime.Personal || math.Abs(*got[0].Hours/hours-1) > 0.15 {
		text, _ := json.Marshal(got)
		t.Errorf("got %s, want about %v hours in %s first", text, hours, game)
	}
}

func TestPlaytimeEvaluateOnEveryScale(t *testing.T) {
	history := multipliedHours(t)
	for _, scale := range []string{"zscore", "bins", "log", "none"} {
		got := playtimeJSON[study.PlaytimeResults](t, "evaluate", "--history", history, "--scale", scale)
		if len(got.Models) != len(playtime.Kinds) || got.TrainPairs+got.TestPairs != 240*7 || got.TestPairs < 130 || got.TestPairs > 210 {
			t.Fatalf("%s: got %+v, want every model and a tenth of 1,680 pairs held out", scale, got)
		}
		for kind, r := range got.Models {
			if beats := r.RMSE < got.MeanRMSE; r.RMSEHours == nil || !beats && kind != playtime.Gaussian {
				t.Errorf("%s: %s has the RMSE %v, and the mean has %v", scale, kind, r.RMSE, got.MeanRMSE)
			}
		}
	}
}

func TestPlaytimeEvaluateOnATestFile(t *testing.T) {
	train := textFile(t, "player_id,game_id,minutes\na,x,60\na,y,60\nb,x,60\n")
	test := textFile(t, "player_id,game_id,minutes\nb,y,180\nc,x,60\na,x,5\n")
	got := playtimeJSON[study.PlaytimeResults](t, "evaluate", "--history", train, "--test", test, "--scale=none", "--models=biases")
	r := got.Models["biases"] // it predicts 60 minutes, and misses by 120 and by 0
	if got.TestPairs != 2 || got.Repeated != 1 || got.Fallbacks != 1 || math.Abs(r.RMSE-120/math.Sqrt2) > 1e-6 || *r.MAEHours != 1 {
		t.Errorf("got %+v", got)
	}
	if out := succeed(t, "playtime", "evaluate", "--history", train, "--test", test, "--scale=none"); !strings.Contains(out, "84.8528") {
		t.Errorf("the table lacks the RMSE:\n%s", out)
	}
}

func TestPlaytimeReportAndCrossValidation(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	got := playtimeJSON[study.PlaytimeResults](t, "evaluate", "--history", multipliedHours(t), "--cv", "--report", page, "--folds=2",
		"--try-factors=4,8", "--try-regularization=5,0.01", "--try-learners=1,2", "--try-subsample=0.5")
	if svd := got.Models["svd"]; svd.Settings.Regularization != 0.01 || len(svd.Search) != 4 {
		t.Errorf("got %+v, want the lighter λ of 4 settings", svd)
	}
	html, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"kNN: neighbours", "factors × λ", "learners × subsample", fmt.Sprintf("%.4f", got.Models["neighbor-svd"].RMSE)} {
		if !strings.Contains(string(html), part) {
			t.Errorf("the report lacks %q", part)
		}
	}
}

func TestPlaytimePredictFromAFileAndASavedModel(t *testing.T) {
	history, saved := multipliedHours(t), filepath.Join(t.TempDir(), "playtime.model")
	fitted := predicted(t, "--history", history, "--player=p4", "--game=g5", "--save", saved)
	wantHours(t, fitted, "g5", 10)
	if loaded := predicted(t, "--load", saved, "--player=p4"); !reflect.DeepEqual(loaded, fitted) {
		t.Errorf("the loaded model lists %+v, want only the unplayed game, as %+v", loaded, fitted)
	}

	newcomer := []string{"--load", saved, "--played=g1=2", "--played=g2=4", "--played=g3=6", "--played=g4=8", "--top=2"}
	top := predicted(t, newcomer...)
	if wantHours(t, top, "g8", 16); len(top) != 2 {
		t.Errorf("got %d games, want 2", len(top))
	}
	wantHours(t, predicted(t, append(newcomer, "--games", textFile(t, "game_id,enabled\ng8,no"))...), "g7", 14)
	later := textFile(t, "player_id,game_id,minutes\nnew,g1,120\nnew,g2,240\nnew,g3,360\nnew,g4,480")
	wantHours(t, predicted(t, "--load", saved, "--history", later, "--player=new"), "g8", 16)

	var sources []string
	for _, p := range predicted(t, "--load", saved, "--pairs", textFile(t, "player_id,game_id\np4,g5\nnobody,g5\np4,none\nnobody,none")) {
		sources = append(sources, p.Source)
	}
	if want := []string{"personal", "game-average", "player-average", "overall-average"}; !slices.Equal(sources, want) {
		t.Errorf("got %v, want %v", sources, want)
	}
}

func TestPlaytimeFromTheLiveTotals(t *testing.T) {
	ownRedis(t)
	history, saved := multipliedHours(t), filepath.Join(t.TempDir(), "playtime.model")
	succeed(t, "import", "history", history)
	live, file := playtimeJSON[study.PlaytimeResults](t, "evaluate"), playtimeJSON[study.PlaytimeResults](t, "evaluate", "--history", history)
	if a, b := live.Models["svd"].RMSE, file.Models["svd"].RMSE; a != b {
		t.Errorf("the live totals give the RMSE %v, and their file %v", a, b)
	}
	wantHours(t, predicted(t, "--player=p4", "--save", saved), "g5", 10)
	wantHours(t, predicted(t, "--player=p4", "--load", saved), "g5", 10)
	succeed(t, "player", "erase", "p4")
	if got := predicted(t, "--player=p4", "--game=g5", "--load", saved)[0].Source; got != playtime.GameAverage {
		t.Errorf("after an erasure, the saved model's prediction is %s", got)
	}

	succeed(t, "import", "history", textFile(t, "player_id,game_id,hours\nnew,g1,2\nnew,g2,4\nnew,g3,6\nnew,g4,8"))
	ask := []string{"--load", saved, "--live", "--player=new"}
	wantHours(t, predicted(t, ask...), "g8", 16)
	wantHours(t, predicted(t, "--load", saved, "--live", "--pairs", textFile(t, "player_id,game_id\nnew,g5")), "g5", 10)
	succeed(t, "import", "games", "--partial", textFile(t, "game_id,enabled,markets\ng8,no,\ng7,yes,US-PA"))
	wantHours(t, predicted(t, ask...), "g6", 12)
	succeed(t, "player", "suppress", "new")
	if _, err := foldin(t, append([]string{"playtime", "predict"}, ask...)...); err == nil || !strings.Contains(err.Error(), "suppressed") {
		t.Errorf("got %v, want no list for a suppressed player", err)
	}
}

func TestPlaytimeFlagsDefaultToThePapersSettings(t *testing.T) {
	var flags playtimeFlags
	if err := kong.ApplyDefaults(&flags); err != nil || flags.options() != playtime.Defaults() {
		t.Errorf("got %+v and %v, want %+v", flags, err, playtime.Defaults())
	}
}

func TestPlaytimeRefusals(t *testing.T) {
	history := multipliedHours(t)
	for args, want := range map[string]string{
		"evaluate --models=svd,knn":                      `unknown model "knn"`,
		"evaluate --scale=stars":                         `unknown scale "stars"`,
		"evaluate --holdout=1":                           "--holdout is 1",
		"evaluate --try-factors=0":                       "in a --try flag",
		"evaluate --test=H":                              "every test pair is a training pair",
		"evaluate --report=H":                            "would be written over",
		"evaluate --report=H.missing/a.html":             "a.html",
		"evaluate --models=biases,svd --pool=9":          "--pool is a setting of knn-pearson, knn-cosine, and not of biases, svd",
		"evaluate --models=svd --cv --try-learners=2":    "--try-learners is a setting of boosted-svd",
		"evaluate --folds=3":                             "need --cv or --report",
		"predict --player=p1 --neighbors=5":              "--neighbors is a setting of",
		"predict --player=p1 --model=biases --factors=5": "--factors is a setting of",
		"predict":                                  "ask with --player",
		"predict --game=g1":                        "--game needs --player",
		"predict --player=p1 --pairs=H":            "--pairs cannot be used",
		"predict --player=p1 --live":               "--live cannot be used",
		"predict --played=g1=NaN":                  "want GAME=HOURS",
		"predict --save=H":                         "would be written over",
		"predict --player=p1 --load=H --model=svd": "leave out --model",
		"predict --player=p1 --load=H --factors=3": "leave out --model",
		"predict --player=p1 --load=H":             "not a play-time model",
	} {
		command := append([]string{"playtime"}, strings.Fields(args+" --history=H")...)
		for i := range command {
			command[i] = strings.Replace(command[i], "=H", "="+history, 1)
		}
		if _, err := foldin(t, command...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

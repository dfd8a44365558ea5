package main

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"foldin/internal/learn"
	"foldin/internal/model"
)

type tuning struct {
	Best   model.Settings
	Trials []struct {
		Metrics map[string]float64
		Error   string
	}
}

func TestTuneWritesTheBestSettingsForRetrain(t *testing.T) {
	history, dir := twoTastes(t, "p"), t.TempDir()
	settings, page := filepath.Join(dir, "settings.json"), filepath.Join(dir, "tuning.html")
	found := studyJSON[tuning](t, "tune", "--history", history, "--out", settings, "--report", page,
		"--factors=2,30", "--regularization=0.5,2", "--iterations=10", "--alpha=1,2")
	if len(found.Trials) != 8 {
		t.Fatalf("got %d trials, want 8", len(found.Trials))
	}
	for _, trial := range found.Trials {
		if trial.Metrics["ndcg@10"] > found.Trials[0].Metrics["ndcg@10"] {
			t.Errorf("%v beats the first trial", trial)
		}
	}
	read, err := learn.Choice{Settings: settings}.Exact(model.KindBlend)
	if err != nil || !reflect.DeepEqual(read, found.Best) {
		t.Errorf("retrain reads %+v, with error %v; want %+v", read, err, found.Best)
	}
	again := evaluated(t, history, "--split=newcomers", "--models=als", "--settings", settings)
	if !reflect.DeepEqual(again.Models["als"], found.Trials[0].Metrics) {
		t.Errorf("evaluate gives %v, and tune %v", again.Models["als"], found.Trials[0].Metrics)
	}
	wantReport(t, page, "The best 8 of 8", "Quality against regularization", "ROC", "<span>blend</span>")
}

func TestTuneGoesOnPastASettingThatDiverges(t *testing.T) {
	found := studyJSON[tuning](t, "tune", "--history", twoTastes(t, "p"), "--model=bpr", "--metric=auc",
		"--factors=4", "--regularization=0", "--iterations=50", "--learning-rate=10,0.05")
	if found.Best.LearningRate != 0.05 || !strings.Contains(found.Trials[1].Error, "diverged") {
		t.Errorf("got %+v", found)
	}
}

package model_test

import (
	"slices"
	"testing"

	"foldin/internal/model"
	"foldin/internal/sim"
)

func TestBPRDoesNotLearnFromDroppedPairs(t *testing.T) {
	d, s := sim.New(sim.Config{Players: 200, Games: 8, Pairs: 600}).Dataset(), model.Defaults(model.KindBPR)
	s.Factors, s.Quantile, s.Drop = 3, 0.85, true
	dropped, err := model.Fit(t.Context(), d, s, nil)
	if err != nil {
		t.Fatal(err)
	}
	kept, _ := d.Partition(func(pair int) bool { return float64(d.Seconds[pair]) > d.Quantile(s.Quantile) })
	s.Quantile, s.Drop = 1, false
	want, err := model.Fit(t.Context(), kept, s, nil)
	if err != nil || len(kept.Game) == len(d.Game) || !slices.Equal(dropped.Factors.Data, want.Factors.Data) {
		t.Errorf("the factors differ from those of the %d kept pairs (%v)", len(kept.Game), err)
	}
}

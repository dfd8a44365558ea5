package likeness

import (
	"math"
	"testing"

	"foldin/internal/plays"
)

func TestRareLabelsCountForMore(t *testing.T) {
	var labels [][]string
	for _, g := range []plays.Game{
		{Category: "slots", Tags: []string{"egypt"}}, {Category: "slots", Tags: []string{"fruit"}},
		{Category: "bingo", Tags: []string{"egypt"}}, {Category: "slots"}, {Tags: []string{"slots"}}, {},
	} {
		labels = append(labels, Labels(g))
	}
	x := NewIndex(labels, make([]float32, len(labels)), len(labels))
	if self := x.Between(0, 0); math.Abs(float64(self-1)) > 1e-6 || x.Between(0, 2) <= x.Between(0, 1) || x.Between(0, 4) != 0 || x.Between(5, 5) != 0 {
		t.Errorf("got the labels %v", x.byGame)
	}
	p, of, spread := x.Profile(), make([]float32, 6), make([]float32, 6)
	p.Add(3, 9)
	p.Reset()
	p.Add(0, 2)
	p.Add(1, 3)
	p.Of(of, []int32{0, 1, 2, 3, 4, 5})
	p.Spread(spread, 1)
	for g := range int32(6) {
		if want := float64(2*x.Between(0, g) + 3*x.Between(1, g)); math.Abs(float64(of[g])-want)+math.Abs(float64(spread[g])-want) > 1e-5 {
			t.Errorf("game %d gets %g and %g, want %g", g, of[g], spread[g], want)
		}
	}
}

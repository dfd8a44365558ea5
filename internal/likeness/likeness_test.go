package likeness

import (
	"fmt"
	"math"
	"testing"

	"foldin/internal/kernel"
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
}

func TestAProfileSumsTheLikenessToItsGames(t *testing.T) {
	for _, tags := range []int{5, 2 * fewLabels} {
		var labels [][]string
		var games []int32
		for g := range 300 {
			labels = append(labels, Labels(plays.Game{Provider: fmt.Sprint(g % 7), Tags: []string{fmt.Sprint(g % tags)}}))
			games = append(games, int32(g))
		}
		x := NewIndex(labels, make([]float32, len(games)), len(games))
		p, of, spread := x.Profile(), make([]float32, len(games)), make([]float32, kernel.Pad(len(games)))
		p.Set([]int32{3}, []float32{9})
		p.Set([]int32{0, 1}, []float32{2, 3})
		p.Add(1, 1)
		p.Of(of, games)
		p.Spread(spread, 1)
		for _, g := range games {
			if want := float64(2*x.Between(0, g) + 4*x.Between(1, g)); math.Abs(float64(of[g])-want)+math.Abs(float64(spread[g])-want) > 1e-5 {
				t.Errorf("%d tags: game %d gets %g and %g, want %g", tags, g, of[g], spread[g], want)
			}
		}
	}
}

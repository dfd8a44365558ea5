package plays

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
)

func TestASampleCountsEverybodyAndKeepsRareGames(t *testing.T) {
	all, some := NewBuilder(nil, 0), NewBuilder(nil, 0)
	some.Sample(0.1)
	for p := range 5000 {
		history := History{{Game: fmt.Sprint("game ", p%7), Millis: 1000, Last: 9}, {Game: "voided"}}
		if p%1000 == 999 {
			history = history.Add(Play{Game: fmt.Sprint("a rare game ", p), Millis: 1000})
		}
		for _, b := range []*Builder{all, some} {
			b.Add(fmt.Sprintf("p%04d", p), history, Visit{Game: fmt.Sprint("game ", p%7), At: 9})
		}
	}
	whole, sample := all.Dataset(), some.Dataset()
	if !reflect.DeepEqual(sample.Census(), whole.Census()) || !slices.Equal(sample.Games, whole.Games) {
		t.Errorf("the sample counts %v of %q, want %v of %q", sample.Census(), sample.Games, whole.Census(), whole.Games)
	}
	if n := len(sample.Players); n < 450 || n > 650 || len(sample.Visits) != n {
		t.Errorf("a tenth of 5,000 players is %d, with %d visits", n, len(sample.Visits))
	}
}

package plays

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// logged returns the data set of a random log's rows before a time. Each row is a visit of its own.
func logged(rows int, before int64) *Dataset {
	random, b := rand.New(rand.NewPCG(1, 2)), NewBuilder(nil, 0)
	for player := range 20 {
		var h History
		var visits Visits
		for row := range rows {
			game, at := fmt.Sprint(random.IntN(1+random.IntN(9))), int64(row+1)*2*VisitSeconds
			if at < before {
				h, visits = h.Add(Play{game, Total{Millis: 1000}, at, at}), visits.Add(Visit{game, at})
			}
		}
		b.Add(fmt.Sprint(100+player), h, visits...)
	}
	return b.Dataset()
}

func TestThePastIsWhatTheRecordsHeldThen(t *testing.T) {
	const rows, cut = MaxVisits, MaxVisits * 3 / 2 * VisitSeconds
	got, want := logged(rows, Ever).Before(cut), logged(rows, cut)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLaterVisitsTakeTheirTimeWithThemWhenTheTailIsFull(t *testing.T) {
	const rows, cut = 4 * MaxVisits, (4*MaxVisits - 8) * 2 * VisitSeconds
	var got, want Timeline
	for p := range 20 {
		whole := logged(rows, Ever)
		whole.Timeline(&got, p, cut)
		logged(rows, cut).Timeline(&want, p, Ever)
		const recent = MaxVisits - 9
		if !slices.Equal(got.Games, want.Games) || !slices.Equal(got.Stops[len(got.Stops)-recent:], want.Stops[len(want.Stops)-recent:]) {
			t.Fatalf("got %v, want %v", got, want)
		}
		for i, seconds := range got.Seconds {
			if seconds >= whole.Seconds[whole.Start[p]+i] && seconds != want.Seconds[i] {
				t.Errorf("player %d keeps the time of later visits to game %d", p, got.Games[i])
			}
		}
	}
}

func TestASubsetKeepsTheVisitsOfItsPairs(t *testing.T) {
	d := logged(30, Ever)
	s, _ := d.Subset(func(player, pair int) bool { return player%2 == 1 && d.Game[pair] != 0 })
	named := func(d *Dataset, p int) (visits Visits) {
		for _, v := range d.VisitsOf(p) {
			if game := d.Games[v.Game()]; game != "0" {
				visits = append(visits, Visit{game, v.At()})
			}
		}
		return visits
	}
	for p := range 10 {
		if got, want := named(s, p), named(d, 2*p+1); !slices.Equal(got, want) || len(got) != len(s.VisitsOf(p)) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

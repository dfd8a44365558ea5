package trend

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"foldin/internal/format"
	"foldin/internal/plays"
)

func alike(a, b *Counts) bool {
	return a.At() == b.At() && maps.EqualFunc(maps.Collect(a.Levels()), maps.Collect(b.Levels()), func(x, y Level) bool {
		return math.Abs(x[0]-y[0])+math.Abs(x[1]-y[1])+math.Abs(x[2]-y[2]) < 1e-9
	})
}

func TestAPlayHalvesWithEachHalfLife(t *testing.T) {
	var c Counts
	c.Add("keno", 100)
	c.Add("craps", 100+6*day)
	c.Add("undated", 0)
	got := maps.Collect(c.Levels())
	if want := (map[string]Level{"keno": {1.0 / 64, 0.5, math.Exp2(-1.0 / 6)}, "craps": {1, 1, 1}}); !reflect.DeepEqual(got, want) || c.At() != 100+6*day {
		t.Errorf("got %v at %d, want %v", got, c.At(), want)
	}
}

func TestOrderMergingAndADatasetAllAgree(t *testing.T) {
	random, builder := rand.New(rand.NewPCG(1, 2)), plays.NewBuilder(nil, 0)
	var whole Counts
	var parts [3]Counts
	for player := range 300 {
		game, at := fmt.Sprint(random.IntN(9)), 1e9+random.Int64N(40*day)
		whole.Add(game, at)
		parts[random.IntN(len(parts))].Add(game, at)
		builder.Add(fmt.Sprint(1000+player), plays.History{{Game: game, Millis: 1, First: at, Last: at + day}})
	}
	parts[2].Merge(&parts[0])
	parts[2].Merge(&parts[1])
	if !alike(&whole, &parts[2]) || !alike(&whole, Of(builder.Dataset(), plays.Ever)) {
		t.Error("the same first plays gave different counts")
	}
}

func TestASampleInflatesNoRareGame(t *testing.T) {
	var whole Counts
	builder := plays.NewBuilder(nil, 0)
	builder.Sample(0.1)
	for player := range 1000 {
		game := "popular"
		if player%200 == 0 {
			game = "rare"
		}
		whole.Add(game, day)
		builder.Add(fmt.Sprint(1000+player), plays.History{{Game: game, Millis: 1, First: day, Last: day}})
	}
	if got := Of(builder.Dataset(), plays.Ever); !alike(&whole, got) {
		t.Errorf("got %v, want %v", got, whole)
	}
}

func TestALaterFormatIsNamed(t *testing.T) {
	if _, later := errors.AsType[*format.LaterError](new(Counts).UnmarshalBinary([]byte{formatNumber + 1})); !later {
		t.Error("want a LaterError")
	}
}

func FuzzStoredCountsReadBack(f *testing.F) {
	var c Counts
	c.Add("keno", 5)
	c.Add("craps", day)
	data, _ := c.MarshalBinary()
	var back Counts
	if err := back.UnmarshalBinary(data); err != nil || !reflect.DeepEqual(c, back) || back.UnmarshalBinary(data[:len(data)-1]) == nil {
		f.Fatalf("got %v and %v, want %v, and an error when cut short", back, err, c)
	}
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Counts
		if first.UnmarshalBinary(data) != nil {
			return
		}
		again, _ := first.MarshalBinary()
		if second.UnmarshalBinary(again) == nil && !reflect.DeepEqual(first, second) {
			t.Errorf("%v became %v", first, second)
		}
	})
}

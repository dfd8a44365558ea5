package player

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/format"
	"foldin/internal/plays"
)

func drawHistory(t *rapid.T, games []string) (h plays.History) {
	unit := rapid.SampledFrom([]int64{1, 7, 600, 1000, 3_600_000}).Draw(t, "unit")
	for _, game := range games {
		if rapid.Bool().Draw(t, "played") {
			p := plays.Play{Game: game, Last: rapid.Int64Range(2, 9).Draw(t, "last")}
			p.First, p.Millis = rapid.Int64Range(0, p.Last).Draw(t, "first"), unit*rapid.Int64Range(-1e6, 1e6).Draw(t, "millis")
			p.Rounds, p.Untimed = rapid.Int64().Draw(t, "rounds"), rapid.Int64().Draw(t, "untimed")
			h = append(h, p)
		}
	}
	return h
}

func TestARecordOpensWithItsNumberingOrALaterOneAndWithNoOther(t *testing.T) {
	var games []string
	for g := range 70 {
		games = append(games, fmt.Sprintf("game %02d", g))
	}
	rapid.Check(t, func(t *rapid.T) {
		order := rapid.Permutation(games).Draw(t, "order")
		cut := rapid.IntRange(2, len(games)-1).Draw(t, "numbered")
		var none *Numbering
		earlier := none.With(order[:1])
		own := earlier.With(order[:cut])
		want := Record{Streamed: drawHistory(t, games), Imported: append(plays.History{{Game: "a", Rounds: 1}}, drawHistory(t, games)...)}
		for range rapid.IntRange(0, 9).Draw(t, "visits") {
			want.Visits = want.Visits.Add(plays.Visit{Game: rapid.SampledFrom(games).Draw(t, "game"), At: rapid.Int64Range(1, 10).Draw(t, "at")})
		}
		stored := want.Append(nil, 1, own)
		for _, numbering := range []*Numbering{own, own.With(order)} {
			var got Record
			err := got.Decode(stored, numbering)
			if err != nil || !reflect.DeepEqual([]any{got.Streamed, got.Imported, got.Visits}, []any{want.Streamed, want.Imported, want.Visits}) {
				t.Fatalf("got %+v, %v", got, err)
			}
		}
		for _, other := range []*Numbering{none, earlier, earlier.With(order[cut:]).With(order)} {
			if err := new(Record).Decode(stored, other); !errors.Is(err, ErrOtherNumbering) {
				t.Fatalf("with the games %q it gave %v", other.Games(), err)
			}
		}
	})
}

func TestEveryChangedByteOfANumberingIsNoticed(t *testing.T) {
	stored := (*Numbering)(nil).With([]string{"a", "b"}).With([]string{"c"}).Bytes()
	for i := 1; i < len(stored); i++ {
		changed := bytes.Clone(stored)
		changed[i] ^= 4
		if _, err := ReadNumbering(changed); !errors.Is(err, format.ErrDamaged) {
			t.Errorf("a change at byte %d gave %v", i, err)
		}
	}
}

func FuzzNumbering(f *testing.F) {
	f.Add((*Numbering)(nil).With([]string{"a", "b"}).With([]string{"c"}).Bytes())
	f.Fuzz(func(t *testing.T, stored []byte) {
		if n, err := ReadNumbering(stored); err == nil && !bytes.HasPrefix(n.With([]string{"new"}).Bytes(), stored) {
			t.Error("it has changed by growing")
		}
	})
}

package files

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"foldin/internal/plays"
)

// FuzzFiles checks that no file causes a panic, that what is accepted is valid,
// and that an accepted history survives an export.
func FuzzFiles(f *testing.F) {
	f.Add(cleanHistory)
	f.Add("Title\r\nplayer_id;game_id;hours;timestamp;voided\r\n p ;\"a\"\"b\";1.234,5;15/3/24 8:15 PM;no\r\n")
	f.Add(exportHeader + "'=p,g,-1,0,1710533700,-1,0,5,7 1710533700\n")
	f.Add("game_id\tname\tspeed\tmarkets\tenabled\treleased\ng\tG\t4.5\tNJ PA\tyes\t45293\n")
	f.Add(`{"player_id":7,"game_id":"\u00e9","seconds":1e2,"markets":["a"],"x":{"y":[null]}}`)
	path := filepath.Join(f.TempDir(), "file")
	f.Fuzz(func(t *testing.T, text string) {
		must(t, os.WriteFile(path, []byte(text), 0o600))
		if games, err := ReadCatalogue(path, Options{}); err == nil {
			for id, g := range games.Apply(nil) {
				if plays.CheckID(id) != nil || g.Speed < 0 || math.IsNaN(g.Speed) || g.Speed > maxSpeed {
					t.Fatalf("accepted %q: %+v", id, g)
				}
			}
		}
		first, err := ReadHistory(path, Options{})
		if err != nil {
			return
		}
		want := histories{}
		for player, h := range historiesOf(first) {
			if h = slices.DeleteFunc(h, func(p plays.Play) bool { return p.Total == plays.Total{} }); len(h) > 0 {
				want[player] = h
			}
		}
		text, err = export(want, nil, nil)
		must(t, err)
		must(t, os.WriteFile(path, []byte(text), 0o600))
		second, err := ReadHistory(path, Options{})
		must(t, err)
		if !reflect.DeepEqual(historiesOf(second), want) {
			t.Fatalf("got %v, want %v", historiesOf(second), want)
		}
	})
}

// FuzzCut checks that a chunk never ends inside what splitRow takes for one row.
func FuzzCut(f *testing.F) {
	f.Add("a,\"b\n\"\"c\" ,12\" d\r\n \"e\n\",f\ng")
	f.Fuzz(func(t *testing.T, text string) {
		cut := wholeRows(text, ',')
		for start := 0; start < cut; {
			var err error
			if _, start, err = splitRow(nil, text, start, ','); err != nil {
				return
			}
			if start > cut {
				t.Fatalf("the cut at %d is inside the row that ends at %d", cut, start)
			}
		}
	})
}

// FuzzNumbers checks the reader against strconv wherever both accept a number.
func FuzzNumbers(f *testing.F) {
	for _, text := range []string{"0", "1.234", "123456789.012345", "-.5e+3", "1,234.5"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := numbers{usual: '.'}.parse(text, false)
		if err != nil {
			return
		}
		if want, err := strconv.ParseFloat(text, 64); math.IsNaN(got) || math.IsInf(got, 0) || err == nil && got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

package files

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/plays"
)

// longLog is several chunks of unsorted rows with repeated pairs, most of whose
// bytes are inside quotes. It returns the totals too.
func longLog(t *testing.T) (string, histories) {
	var text strings.Builder
	w, r, want := csv.NewWriter(&text), rand.New(rand.NewPCG(1, 2)), histories{}
	must(t, w.Write([]string{"player_id", "game_id", "rounds", "timestamp", "game_category"}))
	for i := range 30_000 {
		player := strconv.Itoa(r.IntN(900))
		n := 1 + r.Int64N(300)
		p := plays.Play{
			Game:   fmt.Sprintf("\"%d\",\n1,2,3\n,%s", r.IntN(40), strings.Repeat("\n,", r.IntN(3))),
			Rounds: n, Untimed: n,
			Last: 1.7e9 + r.Int64N(1e6),
		}
		p.First = p.Last
		want[player] = want[player].Add(p)
		must(t, w.Write([]string{player, p.Game, fmt.Sprint(n), fmt.Sprint(p.Last), fmt.Sprint("c", i/20_000)}))
	}
	w.Flush()
	if text.Len() < 4*maxRowBytes {
		t.Fatal("the log is too short to need many chunks")
	}
	return text.String(), want
}

func TestChunksAddUpLikeOnePass(t *testing.T) {
	text, want := longLog(t)
	got, err := readText(t, text, Options{})
	must(t, err)
	if !reflect.DeepEqual(historiesOf(got), want) || !slices.IsSorted(got.Players()) {
		t.Error("the totals differ from those added row by row")
	}
	for game, name := range got.Categories() {
		if name != "c1" {
			t.Fatalf("%q has the category %s, which is not that of its last row", game, name)
		}
	}
	scanned := histories{}
	must(t, ScanHistory(save(t, "log.gz", gzipped(t, text)), Options{}, func(player string, p plays.Play) error {
		scanned[player] = scanned[player].Add(p)
		return nil
	}))
	if !reflect.DeepEqual(scanned, want) {
		t.Error("the scanned rows differ")
	}
}

func TestTheFirstBadRowIsReported(t *testing.T) {
	text, _ := longLog(t)
	_, err := readText(t, text+"p,g,first\n"+strings.Repeat("p,g,later\n", maxRowBytes/4), Options{})
	wantError(t, err, fmt.Sprintf("line %d:", strings.Count(text, "\n")+1), `"first"`)
}

func TestDatasetEqualsTheBuilders(t *testing.T) {
	log, _ := longLog(t)
	for _, text := range []string{log, "player_id,game_id,rounds,seconds\np,a,1,0\nq,b,1,\nq,c,1,0\n"} {
		totals, err := readText(t, text, Options{})
		must(t, err)
		got := totals.Dataset(plays.Catalogue{"b": {Speed: 7}})
		b := plays.NewBuilder(got.Catalogue, 0)
		for i, player := range totals.Players() {
			b.Add(player, totals.History(i, nil), totals.Visits(i, nil)...)
		}
		if !reflect.DeepEqual(got, b.Dataset()) {
			t.Errorf("the datasets of %.60q differ", text)
		}
	}
}

func TestRowsSplitAsEncodingCSVWroteThem(t *testing.T) {
	cell := rapid.StringOfN(rapid.SampledFrom([]rune("ab-é ,;\t\"\n")), 0, 90, -1).Filter(func(s string) bool { return s == strings.TrimRight(s, " \t") })
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOf(rapid.SliceOfN(cell, 1, 9)).Draw(t, "rows")
		var out strings.Builder
		w := csv.NewWriter(&out)
		w.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator")
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		text, start := out.String(), 0
		for _, want := range rows {
			got, next, err := splitRow(nil, text, start, byte(w.Comma))
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q and %v, want %q", got, err, want)
			}
			for cut := start; cut < next; cut++ {
				if whole := wholeRows(text[:cut], byte(w.Comma)); whole != start {
					t.Fatalf("%q is cut at %d, not at %d", text[:cut], whole, start)
				}
			}
			start = next
		}
	})
}

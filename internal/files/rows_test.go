package files

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"foldin/internal/plays"
)

func TestRowsOfOneIDCountAsEventsDo(t *testing.T) {
	const text = `player_id,game_id,round_id,seconds,voided,timestamp,is_bonus
p,g,twice,5,,1700000000,
p,g,long,3000,,1700000001,
p,g,long,,true,1700000002,
p,g,unknown,9,true,1700000003,
p,g,again,100,,1700000004,
p,g,again,,true,1700000005,
p,g,again,20,,1700000006,
p,g,twice,5,,1700000000,
p,g,future,1,,2099-01-01,
`
	want := plays.Play{Game: "g", Rounds: 3, Millis: 26_000, First: 1700000000, Last: 1700000006}
	got, err := readText(t, text, Options{})
	must(t, err)
	if s := got.Stats(); got.History(0, nil)[0] != want || s.Repeats != 1 || s.UnmatchedVoids != 1 || s.WrongTimes != 1 || s.LongRounds != 1 {
		t.Errorf("got %+v and %+v", got.History(0, nil), s)
	}
	if !slices.Equal(got.Ignored(), []string{"is_bonus"}) {
		t.Errorf("the columns not read are %q", got.Ignored())
	}
	var scanned plays.Total
	must(t, ScanHistory(save(t, "log.csv", text), Options{}, func(_ string, p plays.Play) error {
		scanned = scanned.Add(p.Total)
		return nil
	}))
	if scanned != want.Total {
		t.Errorf("row by row, the total is %+v", scanned)
	}
}

// One pair has several times the rows that a sorter takes at once, with ids and without.
func TestRowsOnDiskAreSortedOutInParts(t *testing.T) {
	const ids, repeated, loose = 150_000, 50_000, 150_000
	text := []byte("player_id,game_id,round_id,rounds,timestamp\nq,g,,1,1700000000\n")
	for i := range ids + repeated {
		text = fmt.Appendf(text, "p,g,r%d,1,%d\n", i%ids, 1_700_000_000+i%ids)
	}
	for i := range loose {
		text = fmt.Appendf(text, "p,g,,2,%d\n", 1_600_000_000+i)
	}
	got, err := readTotals([]string{save(t, "log.csv", string(text))}, Options{keepRows: true}, asTotals, 0)
	must(t, err)
	if h := got.History(0, nil); got.kept.file == nil || h[0].Rounds != ids+2*loose || got.Stats().Repeats != repeated {
		t.Errorf("got %+v and %+v", h, got.Stats())
	}
	all, groups := got.Rows(0, &err)["g"], map[int]int{}
	for rows := range all.ByID {
		groups[len(rows)]++
	}
	if want := (map[int]int{1: ids - repeated + loose, 2: repeated}); err != nil || all.Count != ids+repeated+loose || !reflect.DeepEqual(groups, want) {
		t.Errorf("got %v of %d rows, and %v; want %v", groups, all.Count, err, want)
	}
	for block, err := range got.kept.blocks(got.pairs["p"][0].blocks) {
		must(t, err)
		if len(block) > sortBytes {
			t.Errorf("%d bytes of rows were in memory at once", len(block))
		}
	}
	if rows := got.Rows(1, &err); rows != nil {
		t.Errorf("a pair's only row was kept: %v", rows)
	}
	must(t, got.kept.file.Close())
	for range all.ByID {
		continue
	}
	wantError(t, err, "back from disk")
}

func TestAnIDThatNamesEveryRowIsRefused(t *testing.T) {
	_, err := readText(t, "player_id,game_id,round_id\n"+strings.Repeat("p,g,none\n", 150_000), Options{})
	wantError(t, err, "one round_id has over")
}

func TestMissingValueIsNoID(t *testing.T) {
	const head = "player_id,game_id,rounds\n"
	for _, row := range []string{`p,\N,1`, "NULL,g,1"} {
		_, err := readText(t, head+row, Options{})
		wantError(t, err, "line 2", "missing value")
	}
	_, err := readText(t, head+`"NULL",g,1`, Options{})
	must(t, err)
	_, err = readText(t, head+"501,g,1", Options{Column: []string{"player_id=1", "rounds=1"}})
	wantError(t, err, "both player_id and rounds")
}

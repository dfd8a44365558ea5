package files

import (
	"fmt"
	"reflect"
	"slices"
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

func TestRowsOnDiskGiveTheSameAsInMemory(t *testing.T) {
	text := []byte("player_id,game_id,round_id,rounds,timestamp\n")
	for i := range 40_000 {
		round := i % 30_000
		text = fmt.Appendf(text, "p%d,g%d,r%d,1,%d\n", round%3, round%4, round, 1_700_000_000+round)
	}
	path := save(t, "log.csv", string(text))
	inMemory, err := ReadHistory(path, Options{})
	must(t, err)
	onDisk, err := readTotals(path, Options{keepRows: true}, asTotals, 0)
	must(t, err)
	rows, err := onDisk.Rows(1)
	must(t, err)
	want, err := inMemory.Rows(1)
	must(t, err)
	if onDisk.kept.file == nil || onDisk.Digest() != inMemory.Digest() || !reflect.DeepEqual(rows, want) || onDisk.History(1, nil)[2].Rounds != 2500 {
		t.Errorf("on disk, the totals are %+v", onDisk.History(1, nil))
	}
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

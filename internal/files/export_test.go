package files

import (
	"encoding/csv"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/plays"
)

func export(all histories, visits map[string]plays.Visits, c plays.Catalogue) (string, error) {
	return exportWith(NewHistoryWriter, all, visits, c)
}

func exportWith(newWriter func(io.Writer, plays.Catalogue) *HistoryWriter, all histories, visits map[string]plays.Visits, c plays.Catalogue) (string, error) {
	var out strings.Builder
	w := newWriter(&out, c)
	for player, h := range all {
		if err := w.Write(player, h, visits[player]); err != nil {
			return "", err
		}
	}
	err := w.Flush()
	return out.String(), err
}

func TestExportImportsBackExactly(t *testing.T) {
	t.Run("CSV", func(t *testing.T) { checkExportImportsBack(t, NewHistoryWriter) })
	t.Run("Parquet", func(t *testing.T) { checkExportImportsBack(t, NewParquetWriter) })
}

func checkExportImportsBack(t *testing.T, newWriter func(io.Writer, plays.Catalogue) *HistoryWriter) {
	id := rapid.OneOf(
		rapid.StringOfN(rapid.SampledFrom([]rune("a0 ,;|\"'=+-@\t\r\n\x00\u00a0\uFEFF\u200B＝{é")), 1, 6, -1),
		rapid.StringN(1, -1, plays.MaxIDBytes),
		rapid.SampledFrom([]string{"007", "7", "NULL", "game_id", "player_id", "1.5E+11", "1.5e+11", "7.0", "=" + strings.Repeat(`"`, plays.MaxIDBytes-1)}),
	)
	game := rapid.Map(id, plays.GameID).Filter(func(id string) bool { return plays.CheckID(id) == nil })
	amount := rapid.OneOf(rapid.Just[int64](0), rapid.Int64Range(0, plays.MaxRounds+1), rapid.Int64Range(0, plays.MaxSeconds*1000+1), rapid.Int64())
	play := rapid.Custom(func(t *rapid.T) plays.Play {
		return plays.Play{
			Game:   game.Draw(t, "game"),
			Rounds: amount.Draw(t, "rounds"), Untimed: amount.Draw(t, "untimed"), Millis: amount.Draw(t, "millis"),
			First: rapid.Int64Range(0, 4.2e9).Draw(t, "first"),
			Last:  rapid.OneOf(rapid.Int64Range(0, 4.2e9), rapid.SampledFrom([]int64{45_000, 20240102})).Draw(t, "last"),
		}
	}).Filter(func(p plays.Play) bool { return p.Standing() != plays.Total{} })
	history := rapid.Map(rapid.SliceOfNDistinct(play, 1, 5, func(p plays.Play) string { return p.Game }), func(all []plays.Play) (h plays.History) {
		for _, p := range all {
			h = h.Add(p)
		}
		return h
	})
	path := filepath.Join(t.TempDir(), "export.csv")
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOfN(id, history, 0, 6).Draw(t, "histories")
		visits := map[string]plays.Visits{}
		for _, player := range slices.Sorted(maps.Keys(want)) {
			for range rapid.IntRange(0, 60).Draw(t, "visits") {
				p := rapid.SampledFrom(want[player]).Draw(t, "visited")
				at := rapid.OneOf(rapid.Just(p.Last), rapid.Int64Range(1, 4.2e9)).Draw(t, "at")
				visits[player] = visits[player].Add(plays.Visit{Game: p.Game, At: at})
			}
		}
		text, err := exportWith(newWriter, want, visits, nil)
		if err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("the export was not written")
		}
		got, err := ReadHistory(path, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(historiesOf(got), want) {
			t.Fatalf("%q gave %v", text, historiesOf(got))
		}
		for i, player := range got.Players() {
			if !slices.Equal(got.Visits(i, nil), visits[player]) {
				t.Fatalf("%q gave the visits %v, want %v", text, got.Visits(i, nil), visits[player])
			}
		}
		if strings.HasPrefix(text, parquetMagic) {
			return // no spreadsheet opens it
		}
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil {
			t.Fatalf("encoding/csv cannot read %q: %v", text, err)
		}
		for _, row := range rows {
			for _, cell := range row[:2] {
				if strings.IndexAny(strings.TrimSpace(cell), "=+-@＝") == 0 {
					t.Fatalf("a spreadsheet would run %q", cell)
				}
			}
		}
	})
}

// The samples are stored formats: exports that users have kept must still load.
func TestExportSamples(t *testing.T) {
	const withoutVisits = `player_id,game_id,rounds,minutes,timestamp,untimed_rounds,timed_ms
'=p,''Splosion,0,0.00002,,,
'=p,"Dice, Deluxe",12,8.5,1710533700,,
'=p,roulette,10,3,,4,60000
'=p,slots,-1,-0.5,,-1,0
'=p,wheel,5,100,,,
`
	const sample = `player_id,game_id,rounds,minutes,timestamp,untimed_rounds,timed_ms,first_unix,visits_unix,market
'=p,''Splosion,0,0.00002,,,,,,
'=p,"Dice, Deluxe",12,8.5,1710533700,,,1700000000,1710000000 1710533700,
'=p,keno,0,0,,,,,1710100000,
'=p,roulette,10,3,,4,60000,,,
'=p,slots,-1,-0.5,,-1,0,,,
'=p,wheel,5,100,,,,,,
`
	history := plays.History{
		{Game: "'Splosion", Millis: 1},
		{Game: "Dice, Deluxe", Rounds: 12, Millis: 510_000, First: 1700000000, Last: 1710533700},
		{Game: "roulette", Rounds: 10, Untimed: 4, Millis: 60_000},
		{Game: "slots", Rounds: -1, Untimed: -1},
		{Game: "wheel", Rounds: 5, Millis: 6_000_000},
	}
	visits := plays.Visits{{Game: "Dice, Deluxe", At: 1710000000}, {Game: "keno", At: 1710100000}, {Game: "Dice, Deluxe", At: 1710533700}}
	text, err := export(histories{"=p": history}, map[string]plays.Visits{"=p": visits}, plays.Catalogue{"roulette": {Speed: 30}})
	must(t, err)
	if text != sample {
		t.Errorf("wrote\n%s\nwant\n%s", text, sample)
	}
	check := func(text string, history plays.History, visits plays.Visits) {
		got, err := readText(t, text, Options{})
		must(t, err)
		if !reflect.DeepEqual(historiesOf(got), histories{"=p": history}) || !slices.Equal(got.Visits(0, nil), visits) || !got.IsExport() {
			t.Errorf("read %v and %v, want %v and %v", historiesOf(got), got.Visits(0, nil), history, visits)
		}
	}
	check(sample, slices.Clone(history).Add(plays.Play{Game: "keno"}), visits)
	history[1].First = history[1].Last
	check(withoutVisits, history, visits[2:])
}

func TestOtherFilesKeepApostrophes(t *testing.T) {
	got, err := readText(t, "player_id,game_id,rounds\n'p,'Splosion,1\n", Options{})
	must(t, err)
	if h := historiesOf(got)["'p"]; len(h) != 1 || h[0].Game != "'Splosion" {
		t.Errorf("got %v", historiesOf(got))
	}
}

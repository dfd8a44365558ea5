package files

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"foldin/internal/plays"
)

// The files in testdata are pyarrow's: bench/imports.py sample writes them.
func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(data)
}

var nestedOptions = Options{
	Column:  []string{"player_id=user.id", "game_id=bets[0].game", "timestamp=bets[-2].at", "round_id=labels.round", "market=user.geo.market"},
	Compute: []string{`voided=payload.kind == "rollback"`, "seconds=spin_ms != nil ? spin_ms / 1000 : nil"},
}

func marketsOf(t *Totals) map[string]string {
	all := map[string]string{}
	for player, m := range t.Markets() {
		all[player] = fmt.Sprint(m.Market, m.At)
	}
	return all
}

func TestOneLogGivesTheSameTotalsInEveryFormat(t *testing.T) {
	want, err := ReadHistory("testdata/log.csv", Options{})
	must(t, err)
	// Rows 0, 15, 30 and 45, of which the last has no seconds.
	if keno := want.History(slices.Index(want.Players(), "7"), nil)[2]; keno.Total != (plays.Total{Rounds: 4, Untimed: 1, Millis: 20_625}) {
		t.Fatalf("got %+v", keno)
	}
	cases := map[string]Options{"log.jsonl": {}, "plain.parquet": {}, "spark.parquet": {}, "snowflake.parquet": {}, "pandas.parquet": {Decimal: "comma"}, "nested.parquet": nestedOptions}
	for name, o := range cases {
		for _, path := range []string{filepath.Join("testdata", name), save(t, "zipped", gzipped(t, sample(t, name)))} {
			got, err := ReadHistory(path, o)
			must(t, err)
			if !reflect.DeepEqual(historiesOf(got), historiesOf(want)) || got.Digest() != want.Digest() || got.Latest() != want.Latest() || got.Stats() != want.Stats() {
				t.Errorf("%s: got %v and %+v, want %v and %+v", name, historiesOf(got), got.Stats(), historiesOf(want), want.Stats())
			}
			if !reflect.DeepEqual(marketsOf(got), marketsOf(want)) || len(got.Ignored()) > 0 {
				t.Errorf("%s: got the markets %v, and left %q unread", name, marketsOf(got), got.Ignored())
			}
		}
	}
}

func TestParquetCatalogueHasListsAndDates(t *testing.T) {
	got, err := ReadCatalogue("testdata/games.parquet", Options{Decimal: "comma"})
	must(t, err)
	want, err := ReadCatalogue(save(t, "games.csv", "game_id,markets,speed,released,enabled\nkeno,US-NJ|US-PA,1.234,2025-03-01,true\ncraps,,,,false\ndice,[],30,,\n"), Options{})
	must(t, err)
	if !reflect.DeepEqual(got.games, want.games) {
		t.Errorf("got %+v, want %+v", got.Apply(nil), want.Apply(nil))
	}
}

func parquetOf[Row any](t testing.TB, rows []Row, options ...parquet.WriterOption) string {
	t.Helper()
	var out bytes.Buffer
	must(t, parquet.Write(&out, rows, options...))
	return out.String()
}

type typedRow[Player, Seconds any] struct {
	Player  Player  `parquet:"player_id"`
	Game    string  `parquet:"game_id"`
	Seconds Seconds `parquet:"seconds"`
}

func TestParquetRefusals(t *testing.T) {
	type clock struct {
		Player string        `parquet:"player_id"`
		Game   string        `parquet:"game_id"`
		At     time.Duration `parquet:"timestamp,time"`
	}
	plain, checked := sample(t, "plain.parquet"), []byte(sample(t, "pandas.parquet"))
	checked[bytes.Index(checked, []byte("keno"))] = 'K'
	for _, c := range []struct {
		text string
		o    Options
		want string
	}{
		{text: plain[:len(plain)-9], want: "history.csv|cut short"},
		{text: plain[:len(plain)-4] + "PARE", want: "encrypted"},
		{text: plain[:len(plain)-8] + "\xff\xff\xff\x7fPAR1", want: "footer is larger"},
		{text: string(checked), want: `"game_id"|checksum`},
		{text: plain, o: Options{NoHeader: true}, want: "is Parquet|--no-header"},
		{text: plain, o: Options{Column: []string{"minutes=timestamp"}}, want: `row 1|minutes "2025-03-01T20:15:04.25Z" is not a number`},
		{text: sample(t, "nested.parquet"), want: `no column is called player_id|"user.id"`},
		{text: sample(t, "nested.parquet"), o: Options{Column: []string{"player_id=user.id", "game_id=bets"}}, want: "several values|game_id=bets[0]"},
		{text: sample(t, "nested.parquet"), o: Options{Column: []string{"player_id=user.name", "game_id=bets[0].game"}}, want: `--column|"user.name"`},
		{text: parquetOf(t, []typedRow[float64, int]{{7, "g", 1}, {7.5, "g", 1}}), want: "row 2|7.5 is not a string or a whole number"},
		{text: parquetOf(t, []typedRow[float64, int]{{76561197960287930, "g", 1}}), want: "row 1|not a string or a whole number"},
		{text: parquetOf(t, []typedRow[float64, int]{{math.NaN(), "g", 1}}), want: "row 1|NaN"},
		{text: parquetOf(t, []typedRow[*string, int]{{nil, "g", 1}}), want: "row 1|player_id is empty"},
		{text: parquetOf(t, []typedRow[int, float64]{{7, "g", math.NaN()}}), want: `seconds "NaN" is not a number`},
		{text: parquetOf(t, []typedRow[int, float64]{{7, "g", -2.5}}), want: `seconds "-2.5" is negative`},
		{text: parquetOf(t, []typedRow[int, float64]{{7, "g", math.Inf(1)}}), want: "above the limit"},
		{text: parquetOf(t, []typedRow[int, int]{{7, strings.Repeat("g", maxRowBytes+1), 1}}), want: `"game_id"|more than 256 KiB`},
		{text: parquetOf(t, []typedRow[int, []int]{{7, "g", make([]int, maxRowValues+1)}}), o: Options{Column: []string{"rounds=seconds[0]"}, Compute: []string{"seconds=1"}}, want: "16384 values"},
		{text: parquetOf(t, []clock{{"p", "g", time.Hour}}), want: `"timestamp" has the type TIME`},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := readText(t, c.text, c.o)
			wantError(t, err, strings.Split(c.want, "|")...)
		})
	}
}

// The rows cross many pages, row groups and batches, each at other places in each column.
func TestParquetRowsStayWholeAcrossPages(t *testing.T) {
	type bet struct {
		Millis []int64 `parquet:"millis,list"`
	}
	type round struct {
		Player [16]byte `parquet:"player_id,uuid"`
		Game   uint64   `parquet:"game_id"`
		Bets   []bet    `parquet:"bets,list"`
	}
	rows, want := make([]round, 5000), map[string]int64{}
	for i := range rows {
		rows[i] = round{Player: [16]byte{15: byte(i % 7)}, Game: math.MaxUint64, Bets: make([]bet, i%4)}
		for j := range rows[i].Bets {
			rows[i].Bets[j].Millis = slices.Repeat([]int64{int64(i)}, (i+j)%3)
			want[fmt.Sprintf("00000000-0000-0000-0000-%012d", i%7)] += int64(i * ((i + j) % 3))
		}
	}
	got, err := readText(t, parquetOf(t, rows, parquet.PageBufferSize(700), parquet.MaxRowsPerRowGroup(1500)), Options{Compute: []string{"seconds=sum(bets, sum(.millis)) / 1000"}})
	must(t, err)
	for player, h := range historiesOf(got) {
		if h[0].Game != "18446744073709551615" || h[0].Millis != want[player] || len(got.Players()) != 7 {
			t.Errorf("%s has %+v, want %d ms", player, h, want[player])
		}
	}
}

func TestDecimalsKeepTheirDigits(t *testing.T) {
	for _, c := range []struct {
		bytes string
		scale int
		want  string
	}{
		{"\x00", 3, "0"}, {"\x05", 3, "0.005"}, {"\xfb", 1, "-0.5"}, {"\x00\x00\x03\xe8", 2, "10"}, {"\x03\xe8", 0, "1000"},
		{"\x01" + strings.Repeat("\x00", 8), 0, "18446744073709551616"}, {"\xff" + strings.Repeat("\x00", 8), 19, "-1.8446744073709551616"},
	} {
		f, v := parquetField{typ: aDecimal, hasBytes: true, scale: c.scale}, parquet.ByteArrayValue([]byte(c.bytes))
		if got := string(f.appendDecimal([]byte("10"), &v)); got != "10"+c.want {
			t.Errorf("%q at scale %d gave %s, want %s", c.bytes, c.scale, got[2:], c.want)
		}
	}
}

// FuzzParquet checks that no file causes a panic, and that what is accepted is valid.
func FuzzParquet(f *testing.F) {
	for _, name := range []string{"plain", "spark", "snowflake", "nested", "games"} {
		f.Add([]byte(sample(f, name+".parquet")))
	}
	type bet struct {
		Game string     `parquet:"game"`
		At   *time.Time `parquet:"at,optional"`
	}
	f.Add([]byte(parquetOf(f, []struct { // uncompressed, so that changes reach the values and their levels
		User    struct{ ID int32 } `parquet:"user"`
		Bets    []bet              `parquet:"bets,list"`
		Labels  map[string]string  `parquet:"labels"`
		Payload string             `parquet:"payload"`
	}{{Bets: []bet{{Game: "a"}, {Game: "b"}}, Labels: map[string]string{"round": "r"}, Payload: "{}"}, {Bets: []bet{{Game: "c"}}}})))
	path := filepath.Join(f.TempDir(), "file")
	lenient := Options{Column: nestedOptions.Column[:4], Compute: nestedOptions.Compute}
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(path, data, 0o600))
		_, _ = ReadCatalogue(path, Options{}) // it may only not panic
		for _, o := range []Options{{}, lenient} {
			_ = ScanHistory(path, o, func(player string, p plays.Play) error {
				if plays.CheckID(player) != nil || plays.CheckID(p.Game) != nil || max(p.Rounds, -p.Rounds) > plays.MaxRounds || p.Last < 0 {
					t.Fatalf("accepted %q with %+v", player, p)
				}
				return nil
			})
		}
	})
}

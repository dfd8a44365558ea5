package files

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"foldin/internal/plays"
)

// folderOf writes files, given as a path and a text each.
func folderOf(t *testing.T, files ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(folder, files[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
	return folder
}

func TestAFolderIsOneHistory(t *testing.T) {
	folder := folderOf(t,
		"_SUCCESS", "{}", "._SUCCESS.crc", "crc", "_metadata", "PAR1", "empty.csv", "", ".hidden/a.csv", "junk", "market=x_$folder$", "x",
		"market=US%2DNJ/mode=real/part-0.csv", "player_id,game_id,seconds,category\np,g,1,old\n",
		"market=US-PA/mode=real/part-0.csv.gz", gzipped(t, "seconds;game_id;player_id;category\n2;g;q;new\n"),
		"market=US-PA/mode=real/part-1.json", `{"player_id":"r","game_id":"g","seconds":4}`,
		"market=US-PA/mode=demo/part-0.csv", "player_id,game_id,seconds\np,g,100\n",
		"market=__HIVE_DEFAULT_PARTITION__/mode=real/part-0.parquet", parquetOf(t, []typedRow[string, int]{{"p", "g", 8}}),
		"market=__HIVE_DEFAULT_PARTITION__/mode=real/part-1.parquet", parquetOf(t, []typedRow[string, int]{}),
	)
	// A file that is named twice is read once.
	got, err := ReadHistories([]string{folder, filepath.Join(folder, "_SUCCESS"), filepath.Join(folder, "market=US-PA")}, Options{Where: []string{"mode=real"}})
	must(t, err)
	of := func(rounds, seconds int64) plays.History {
		return plays.History{{Game: "g", Rounds: rounds, Millis: 1000 * seconds}}
	}
	if want := (histories{"p": of(2, 9), "q": of(1, 2), "r": of(1, 4)}); !reflect.DeepEqual(historiesOf(got), want) || got.Stats().Files != 6 {
		t.Errorf("got %v from %+v", historiesOf(got), got.Stats())
	}
	if want := (map[string]string{"p": "US-NJ0", "q": "US-PA0", "r": "US-PA0"}); !reflect.DeepEqual(marketsOf(got), want) || got.Categories()["g"] != "new" {
		t.Errorf("got %v and %v", marketsOf(got), got.Categories())
	}
}

func TestFoldersThatAreNotRowsAreRefused(t *testing.T) {
	const rows = "player_id,game_id\np,g\n"
	for want, files := range map[string][]string{
		"has not finished": {"a.csv", rows, "_temporary/0/b.csv", rows},
		"Delta":            {"a.csv", rows, "_delta_log/0.json", "{}"},
		"Iceberg":          {"data/a.csv", rows, "metadata/v1.metadata.json", "{}"},
		"no file":          {"_SUCCESS", ""},
		"notes.txt line 1": {"a.csv", rows, "notes.txt", "Exported on Monday"},
	} {
		_, err := ReadHistory(folderOf(t, files...), Options{})
		wantError(t, err, want)
	}
}

// minutesOf returns a row for each step-th minute from one up to another.
func minutesOf(from, to, step int) string {
	text := []byte("player_id,game_id,seconds,timestamp\n")
	for i := from; i < to; i += step {
		text = fmt.Appendf(text, "p,g,60,%d\n", 1_700_000_000+60*i)
	}
	return string(text)
}

func TestRowsThatFilesShareCountOnce(t *testing.T) {
	const undated = "player_id,game_id,seconds\np,g,60\np,g,120\n"
	for name, c := range map[string]struct {
		texts   []string
		minutes int64 // 0 for a refusal
	}{
		"shards":             {[]string{minutesOf(0, 300, 2), minutesOf(1, 300, 2)}, 300},
		"shards with a twin": {[]string{minutesOf(0, 300, 2), minutesOf(1, 300, 2) + "p,g,60,1700000120\n"}, 301},
		"days":               {[]string{minutesOf(0, 100, 1), minutesOf(100, 250, 1)}, 250},
		"days that overlap":  {[]string{minutesOf(0, 100, 1), minutesOf(97, 250, 1), minutesOf(50, 300, 1)}, 300},
		"one within another": {[]string{minutesOf(0, 300, 1), minutesOf(100, 150, 1)}, 300},
		"a copy":             {[]string{undated, undated}, 3},
		"a part of the rows": {[]string{minutesOf(0, 300, 1), minutesOf(0, 300, 2)}, 0},
		"a longer copy":      {[]string{undated, undated + "p,g,180\n"}, 0},
		"ids in only one":    {[]string{minutesOf(0, 9, 1), "player_id,game_id,round_id,timestamp\np,g,a,1700000000\np,g,b,1700000060\n"}, 0},
	} {
		var paths []string
		for _, text := range c.texts {
			paths = append(paths, save(t, "part.csv", text))
		}
		got, err := ReadHistories(paths, Options{})
		if c.minutes == 0 {
			wantError(t, err, "--add")
			_, err = ReadHistories(paths, Options{Disjoint: true})
			must(t, err)
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if h := got.History(0, nil); h[0].Millis != 60_000*c.minutes {
			t.Errorf("%s: got %+v, want %d minutes", name, h, c.minutes)
		}
	}
}

func TestTrainingCountsRowsThatFilesShareOnce(t *testing.T) {
	d, err := Source{History: folderOf(t, "a.csv", minutesOf(0, 100, 1), "b.csv", minutesOf(50, 250, 1))}.Dataset()
	must(t, err)
	if d.Seconds[0] != 250*60 {
		t.Errorf("got %v seconds", d.Seconds)
	}
	_, err = Source{History: folderOf(t, "a.csv", minutesOf(0, 300, 1), "b.csv", minutesOf(0, 300, 2))}.Dataset()
	wantError(t, err, "join them")
}

func TestPlainLogsSeparatorsAndExpressions(t *testing.T) {
	const ids, event = "player_id,game_id,", `{"player_id":"p","game_id":"g"`
	separator, compute := func(s string) Options { return Options{Separator: s} }, func(s ...string) Options { return Options{Compute: s} }
	for _, c := range []struct {
		text string
		o    Options
		want plays.Total
		err  string
	}{
		{text: ids + "timestamp\np,g,1700000000\np,g,1700000000\np,g,1700000009", want: plays.Total{Rounds: 3, Untimed: 3}},
		{text: event + "}\n" + event + `,"seconds":4}` + "\n" + event + `,"rounds":5}`, want: plays.Total{Rounds: 7, Untimed: 6, Millis: 4000}},
		{text: ids + "seconds,timestamp\np,g,4,1700000000\np,g,PT3.5S,1700000009", want: plays.Total{Rounds: 2, Millis: 7500}},
		{text: ids + "seconds,timestamp\np,g,4000,1700000000", want: plays.Total{Millis: 4_000_000}}, // totals
		{text: ids + "minutes,timestamp\np,g,4,1700000000\np,g,1,1700000009", want: plays.Total{Millis: 300_000}},
		{text: ids + "seconds,kind\np,g,0,bet\np,g,0,bet\np,g,0,undo\np,g,4,bet", o: compute(`voided=kind == "undo"`), want: plays.Total{Rounds: 2, Millis: 4000}},
		{text: event + `,"seconds":0}` + "\n" + event + `,"seconds":4}`, o: compute("voided=false"), want: plays.Total{Rounds: 2, Millis: 4000}},
		{text: ids + "playtime\np,g,9", err: `"playtime" may say how much|--compute rounds=1`},
		{text: event + `,"spin_count":9}`, err: `"spin_count" may say how much`},
		{text: ids + "playtime\np,g,9", o: compute("rounds=1"), want: plays.Total{Rounds: 1, Untimed: 1}},
		{text: event + `,"hours":2}` + "\n" + event + "}", err: "line 2|no rounds"},
		{text: "p,g,2024-01-02", o: Options{Column: []string{"player_id=1", "game_id=2", "timestamp=3"}}, err: "--no-header"},

		{text: "player_id game_id rounds seconds\np g 2 5\np g  1\np g 1 ", o: separator(" "), want: plays.Total{Rounds: 4, Untimed: 1, Millis: 6000}},
		{text: " player_id  note   game_id  rounds\n p    \"a  b\"    g    12 \r\n", o: separator("space"), want: plays.Total{Rounds: 12, Untimed: 12}},
		{text: "player_id game_id rounds seconds\np   g    5", o: separator(" "), err: "line 2|do not show which"},
		{text: "p::\"g\"::3::x:y\n", o: Options{Separator: "::", NoHeader: true, Column: []string{"player_id=1", "game_id=2", "rounds=3"}}, want: plays.Total{Rounds: 3, Untimed: 3}},
		{text: "player_id¦note¦game_id\np¦\"a¦\n\"\"\"¦g", o: separator("¦"), want: plays.Total{Rounds: 1, Untimed: 1}},

		{text: ids + "Spin MS,kind\np,g,1500,bet\np,g,x,win\np,g,NULL,bet", o: Options{Where: []string{"kind=bet"}, Compute: []string{"seconds=(spin_ms ?? 500) / 1000"}}, want: plays.Total{Rounds: 2, Millis: 2000}},
		{text: "player_id;game_id;t\np;g;1.234\np;g;0,5", o: compute("minutes=t / 1000"), want: plays.Total{Millis: 74_070}},
		{text: "player_id;game_id;t\np;g;1.234", o: compute("minutes=t / 1000"), err: "line 2|minutes"},
		{text: ids + "kind\np,g,bet\np,g,bet\np,g,rollback", o: compute(`voided=kind == "rollback"`), want: plays.Total{Rounds: 1, Untimed: 1}},
		{text: ids + "kind\np,g,bet", o: compute(`voided=knd == "rollback"`), err: `--compute voided|"knd"`},
		{text: ids + "kind\np,g,bet", o: compute("rounds=spins ?? 2"), want: plays.Total{Rounds: 2, Untimed: 2}},
		{text: ids + "kind\np,g,bet", o: compute("rounds=kind +"), err: "--compute|cannot be used"},
		{text: ids + "kind\np,g,bet", o: compute("rounds=[1]"), err: "line 2|rounds is an object or an array"},
		{text: "user.id,game_id,more\np,g,\"{\"\"n\"\":[3]}\"", o: Options{Column: []string{"rounds=more.n[0]"}, Compute: []string{"player_id=user.id"}}, want: plays.Total{Rounds: 3, Untimed: 3}},
		{text: `{"u":{"id":"p"},"game_id":"g","bets":[{"ms":250},{"ms":50}]}`, o: Options{Column: []string{"player_id=u.id"}, Compute: []string{"seconds=sum(bets, .ms) / 1000"}}, want: plays.Total{Millis: 300}},
		{text: event + `,"u":{"n":1}}`, o: Options{Column: []string{"rounds=u.m"}}, err: `--column|"u.m"`},
	} {
		got, err := readText(t, c.text, c.o)
		if c.err != "" {
			wantError(t, err, strings.Split(c.err, "|")...)
		} else if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if h := historiesOf(got)["p"]; len(h) != 1 || h[0].Game != "g" || h[0].Total != c.want {
			t.Errorf("%q: got %v, want %v", c.text, historiesOf(got), c.want)
		}
	}
}

// FuzzSeparator checks that any separator splits as a comma does, and that a chunk ends with a row.
func FuzzSeparator(f *testing.F) {
	f.Add("a,\"b\n\"\"c\" ,12\" d\r\n \"e\n\",f\ng")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "¦") {
			return
		}
		wide := strings.ReplaceAll(text, ",", "¦")
		for _, sep := range []separator{" ", "¦"} {
			for start, cut := 0, sep.wholeRows(wide); start < cut; {
				var err error
				if _, start, err = sep.split(nil, wide, start, 3); err != nil {
					break
				} else if start > cut {
					t.Fatalf("the cut at %d is inside the row that ends at %d", cut, start)
				}
			}
		}
		want, _, wantErr := splitRow(nil, text, 0, ',')
		got, _, err := separator("¦").split(nil, wide, 0, 0)
		if err != wantErr || err == nil && fmt.Sprintf("%q", want) != strings.ReplaceAll(fmt.Sprintf("%q", got), "¦", ",") { //nolint:errorlint // both are bare
			t.Fatalf("got %q and %v, want %q and %v", got, err, want, wantErr)
		}
	})
}

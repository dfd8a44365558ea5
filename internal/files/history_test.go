package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"foldin/internal/events"
	"foldin/internal/plays"
)

const cleanHistory = `player_id,game_id,rounds,minutes,game_category,timestamp
007,blackjack,12,8.5,table,2024-03-15T20:15:00Z
7,Café,1500,1234.25,slots,2024-01-02T00:00:00Z
007,"Dice, Deluxe",3,0.75,dice,2024-11-30T12:00:00Z
`

var cleanTotals = histories{
	"007": {
		{Game: "Dice, Deluxe", Rounds: 3, Millis: 45_000, First: 1732968000, Last: 1732968000},
		{Game: "blackjack", Rounds: 12, Millis: 510_000, First: 1710533700, Last: 1710533700},
	},
	"7": {{Game: "Café", Rounds: 1500, Millis: 74_055_000, First: 1704153600, Last: 1704153600}},
}

func readText(t *testing.T, text string, o Options) (*Totals, error) {
	t.Helper()
	return ReadHistory(save(t, "history.csv", text), o)
}

func TestHistoryAsPeopleSaveIt(t *testing.T) {
	respell := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanHistory) }
	separated := func(sep string, more ...string) string {
		return respell(append(more, `"Dice, Deluxe"`, "Dice, Deluxe", ",", sep)...)
	}
	dated := func(a, b, c string) string {
		return respell("2024-03-15T20:15:00Z", a, "2024-01-02T00:00:00Z", b, "2024-11-30T12:00:00Z", c)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(separated("\t"))
	must(t, err)
	lines := strings.SplitAfter(cleanHistory, "\n")
	for name, text := range map[string]string{
		"clean":            cleanHistory,
		"gzip":             gzipped(t, cleanHistory),
		"joined gzip":      gzipped(t, lines[0]+lines[1]) + gzipped(t, lines[0]+lines[2]+lines[3]),
		"byte order mark":  "\uFEFF" + cleanHistory,
		"UTF-16":           utf16,
		"CR LF":            respell("\n", "\r\n"),
		"CR":               respell("\n", "\r"),
		"no last break":    strings.TrimSpace(cleanHistory),
		"tabs":             separated("\t"),
		"bars":             separated("|"),
		"decimal commas":   "sep=;\n" + separated(";", "1500", "1.500", "1234.25", "1.234,25", ".", ","),
		"thousands":        respell("1500", `"1,500"`, "1234.25", `"1,234.25"`),
		"spaced thousands": respell("1500", "1\u00a0500", "1234.25", "1 234.25"),
		"floats":           respell(",12,", ",12.0,", "1500", "1.5E+03", "0.75", ".75"),
		"spaces":           respell(`"Dice, Deluxe"`, `"Dice, Deluxe"`, ",", " , ", "\n", "\u00a0\n"),
		"padding":          respell("blackjack", "blackjack\x00\x00", "Café", "\u200bCafé"),
		"quoted":           respell("007", `"007"`, "8.5", `"8.5"`, "player_id", `"player_id"`),
		"headings":         respell("player_id", "Player ID", "game_id", "gameId", "rounds", "ROUNDS", "game_category", "Category"),
		"category case":    respell("table", " TABLE"),
		"decomposed":       respell("é", "e\u0301"),
		"title":            "\"Play, by player\",,\nExported 3 May; 12\" screen\n\n" + cleanHistory,
		"empty rows":       respell("\n", "\n\n,,,,,\n \n"),
		"last separator":   respell("\n", ",\n"),
		"other columns":    "," + strings.TrimSuffix(respell("\n", ",note\n1,"), "1,"),
		"joined":           lines[0] + lines[1] + "\uFEFF" + lines[0] + lines[2] + lines[3],
		"zero row":         cleanHistory + "9,poker,0,0,,\n",
		"repeated pair":    respell("12,8.5", "10,8") + "007,blackjack,2,0.5,NULL,2024-03-15T20:15:00Z\n",
		"other order":      lines[0] + lines[3] + lines[2] + lines[1],
		"Unix times":       dated("1710533700", "1704153600000", "1732968000.0"),
		"SQL times":        dated("2024-03-15 21:15:00+01", "2024-01-02", "2024/11/30 12:00"),
		"month first":      dated("3/15/2024 8:15 PM", "1/2/24 12:00 AM", "11/30/2024 12:00:00 pm"),
		"day first":        dated("15/03/2024 20:15", "02/01/2024", "30-11-2024 13:00 +0100"),
		"dotted":           dated("15.03.2024 20:15", "2.1.2024", "30.11.24 12:00:00"),
		"month names":      dated(`"Fri, 15 Mar 2024 20:15:00 GMT"`, `"January 2nd, 2024"`, "30-Nov-24 12:00"),
		"day numbers":      dated("45366.84375", "45293", "45626.5"),
		"compact dates":    dated("20240315201500", "20240102", "20241130120000"),
		"JSON Lines": `{"player_id":"007","game_id":"blackjack","rounds":12,"minutes":8.5,"category":"table","timestamp":1710533700}

			{"Player ID":7.0,"gameId":"Caf\u00e9","rounds":"1500","seconds":74055,"hours":null,"game_category":"slots","timestamp":"2024-01-02"}
			{"x":{"rounds":[9]},"game_id":"Dice, Deluxe","player_id":"007","rounds":3,"hours":0.0125,"game_category":"dice","timestamp":1732968000000}`,
	} {
		t.Run(name, func(t *testing.T) {
			got, err := readText(t, text, Options{})
			must(t, err)
			if !reflect.DeepEqual(historiesOf(got), cleanTotals) {
				t.Errorf("got %v, want %v", historiesOf(got), cleanTotals)
			}
			if want := map[string]string{"blackjack": "table", "Café": "slots", "Dice, Deluxe": "dice"}; !reflect.DeepEqual(got.Categories(), want) {
				t.Errorf("got categories %v, want %v", got.Categories(), want)
			}
			// Redis remembers imports by their digest, so it must never change.
			if want := "893f64ba836e5cf715601608afa50885"; got.Digest() != want {
				t.Errorf("got digest %s, want %s", got.Digest(), want)
			}
		})
	}
}

func TestDigestTellsTotalsApart(t *testing.T) {
	seen := map[string]string{}
	for _, change := range [][2]string{{"", ""}, {"\n7,", "\n8,"}, {"blackjack", "blackjacks"}, {",12,", ",13,"}, {"8.5", "8.6"}, {"8.5", ""}, {"03-15", "03-16"}} {
		got, err := readText(t, strings.Replace(cleanHistory, change[0], change[1], 1), Options{})
		must(t, err)
		if other, same := seen[got.Digest()]; same {
			t.Errorf("the changes to %q and to %q give one digest", other, change[1])
		}
		seen[got.Digest()] = change[1]
	}
}

func TestAmountsAndFlags(t *testing.T) {
	const ids = "player_id,game_id,"
	for _, c := range []struct {
		text string
		o    Options
		want plays.Total
	}{
		{text: ids + "rounds\np,g,3", want: plays.Total{Rounds: 3, Untimed: 3}},
		{text: ids + "hours\np,g,1.234", want: plays.Total{Millis: 4_442_400}},
		{text: ids + "hours\np,g,80000", want: plays.Total{Millis: plays.MaxSeconds * 1000}},
		{text: ids + "seconds\np,g,0.30000000000000004", want: plays.Total{Millis: 300}},
		{text: ids + "rounds,seconds\np,g,3,\np,g,2,9\np,g,,1", want: plays.Total{Rounds: 6, Untimed: 3, Millis: 10_000}},
		{text: ids + "hours,seconds\np,g,1,3601", want: plays.Total{Millis: 3_601_000}},
		{text: ids + "rounds,voided\np,g,3,false\np,g,1,TRUE\np,g,1", want: plays.Total{Rounds: 3, Untimed: 3}},
		{text: "player_id;game_id;rounds\np;g;1.234", want: plays.Total{Rounds: 1234, Untimed: 1234}},
		{text: "player_id;game_id;seconds\np;g;1.234", o: Options{Decimal: "point"}, want: plays.Total{Millis: 1234}},
		{text: "player_id;game_id;seconds\np;g;1.234", o: Options{Decimal: "comma"}, want: plays.Total{Millis: 1_234_000}},
		{text: "player_id:game_id:seconds\np:g:1", o: Options{Separator: ":"}, want: plays.Total{Millis: 1000}},
		{text: ids + "seconds,Play time\np,g,1,2", o: Options{Column: []string{"minutes=play_time"}}, want: plays.Total{Millis: 120_000}},
		{text: ids + "rounds\np,g,2", o: Options{Column: []string{"minutes=rounds"}}, want: plays.Total{Millis: 120_000}},
		{text: `{"user":"p","game_id":"g","t":2}`, o: Options{Column: []string{"player_id=user", "seconds=t"}}, want: plays.Total{Millis: 2000}},
		{text: ids + "hours\np,g,90000\np,g,1", o: Options{SkipOutliers: true}, want: plays.Total{Millis: 3_600_000}},
		{
			text: "p,\"g\",purchase,1.0,0\np,\"g\",play,2.5,0",
			o:    Options{NoHeader: true, Column: []string{"player_id=1", "game_id=2", "hours=4"}, Where: []string{"3=play"}},
			want: plays.Total{Millis: 9_000_000},
		},
		{
			text: ids + "seconds,kind,site\np,g,1,a,x\np,g,2,B,x\np,g,4,c,x\np,g,8,a,test",
			o:    Options{Where: []string{"kind=a", "Kind=b", "site!=test"}},
			want: plays.Total{Rounds: 2, Millis: 3000},
		},
	} {
		got, err := readText(t, c.text, c.o)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if want := (histories{"p": {{Game: "g", Total: c.want}}}); !reflect.DeepEqual(historiesOf(got), want) {
			t.Errorf("%q: got %v, want %v", c.text, historiesOf(got), want)
		}
	}
}

func TestIDsThatLookLikeNumbersStayText(t *testing.T) {
	for rows, want := range map[string][]string{
		"7.0,g,1\n7,g,1\n07,g,1\n7e0,g,1": {"07", "7", "7.0", "7e0"},
		"\"7.0\",g,1\n\"8.0\",g,1":        {"7.0", "8.0"},
	} {
		got, err := readText(t, "player_id,game_id,rounds\n"+rows, Options{})
		must(t, err)
		if !slices.Equal(got.Players(), want) {
			t.Errorf("got %q, want %q", got.Players(), want)
		}
	}
}

func TestDateOrderFlag(t *testing.T) {
	for order, want := range map[string]int64{"dmy": 1706745600, "mdy": 1704153600} {
		got, err := readText(t, "player_id,game_id,rounds,timestamp\np,g,1,01/02/2024", Options{DateOrder: order})
		must(t, err)
		if last := got.History(0, nil)[0].Last; last != want {
			t.Errorf("%s: got %d, want %d", order, last, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const (
		head  = "player_id,game_id,minutes\n"
		timed = "player_id,game_id,rounds,timestamp\n"
		event = `{"player_id":"p","game_id":"g","rounds":1`
	)
	zipped := gzipped(t, cleanHistory)
	for _, c := range []struct {
		text string
		o    Options
		want string // parts of the message, between bars
	}{
		{text: "\n,,\n", want: "history.csv is empty"},
		{text: "PK\x03\x04\x00\x00", want: "not a text file|CSV"},
		{text: zipped[:len(zipped)-4], want: "history.csv|unexpected EOF"},
		{text: "Title\nuser,game_id,hours\n", want: `line 2|player_id|"user"|--column player_id=NAME`},
		{text: "Title\nann,Big Wheel,2\n" + head + "q,g,1", want: "line 2|above the header on line 3"},
		{text: "player_id,game_id,time\n", want: "rounds or seconds or minutes or hours|--column"},
		{text: "player_id,game_id,hours,Hours\n", want: `two columns|"hours"`},
		{text: "p,g,1\n", o: Options{Column: []string{"player_id=1", "game_id=2", "hours=3"}}, want: "line 1|--no-header"},
		{text: "p,g,1\n", o: Options{NoHeader: true, Column: []string{"player_id=1", "game_id=2", "hours=4"}}, want: `--column|"4"`},
		{text: head, o: Options{Column: []string{"speed=x"}}, want: "--column|one of player_id"},
		{text: head, o: Options{Where: []string{"kind=play"}}, want: `--where|"kind"`},
		{text: head + "p,g,1", o: Options{Where: []string{"game_id=h"}}, want: "--where selects none"},
		{text: head, o: Options{Decimal: "dot"}, want: "--decimal|point or comma"},
		{text: head, o: Options{DateOrder: "ydm"}, want: "--date-order|dmy or mdy"},
		{text: head, o: Options{Separator: `"`}, want: "--separator"},
		{text: head + "p,g,1\r\n\r\np,g,NaN", want: `line 4|minutes "NaN" is not a number`},
		{text: head + "p,g,0x10", want: "not a number"},
		{text: head + "p,g,1e999", want: "too large"},
		{text: head + "p,g,-1", want: "is negative"},
		{text: head + "p,g,4800001", want: "above the limit|4800000"},
		{text: head + "p,g,", want: "line 2|no rounds, seconds|--where"},
		{text: head + "p,g,1,5", want: "line 2|4 cells where 3|quotes"},
		{text: "player_id,game_id,rounds,minutes\np,g,1", want: "line 2|only 3 of 4 cells"},
		{text: head + `p,g,"1,234"`, want: `line 2|"1,234"|--decimal`},
		{text: "player_id\tgame_id\thours\np\tg\t1.234", want: `"1.234"|--decimal`},
		{text: "player_id;game_id;rounds\np;g;1.000", want: `"1.000"|--decimal`},
		{text: "player_id;game_id;hours\np;g;1,5\np;g;2.5", want: `line 3|"2.5"|decimal mark`},
		{text: "player_id,game_id,seconds,voided\np,g,,false", want: "line 2|no rounds, seconds"},
		{text: "player_id,game_id,rounds,first_unix\np,g,1,2024-01-02", want: "line 2|first_unix|Unix seconds"},
		{text: "player_id,game_id,rounds,visits_unix\np,g,1,5 -6", want: `line 2|visits_unix "5 -6"|Unix seconds`},
		{text: timed + "p,g,1.5,", want: "not a whole number"},
		{text: timed + "p,g,1000000001,", want: "above the limit"},
		{text: timed + "p,g,1,01/02/2024", want: `line 2|"01/02/2024"|--date-order`},
		{text: timed + "p,g,1,13/02/2024\np,g,1,02/13/2024", want: "line 3|order dmy"},
		{text: timed + "p,g,1,24-01-02", want: "four digits"},
		{text: timed + "p,g,1,2024-02-30", want: "not a date"},
		{text: head + "Total,,9", want: "game_id is empty"},
		{text: head + ",g,9", want: "player_id is empty"},
		{text: head + "1.23457E+11,g,9", want: "spreadsheet has rounded"},
		{text: head + "7.656119796028793e+16,g,9", want: "line 2|has rounded"},
		{text: head + "p,12.0,9\nq,7.0,1", want: `line 2|game_id "12.0" has decimals|in quotes`},
		{text: head + "p,Caf\xe9,9", want: `"Caf\xe9"|save the file as UTF-8`},
		{text: head + strings.Repeat("p", plays.MaxIDBytes+1) + ",g,9", want: "player_id|longer than 256"},
		{text: head + "p,\"g,1\np,g,1\n", want: "line 2|not closed"},
		{text: head + "p,\"g\"s,1\n", want: "line 2|closing quote"},
		{text: head + "\np,g," + strings.Repeat("1", maxRowBytes), want: "line 3|longer than 256 KiB"},
		{text: "[\n" + event + "}\n]", want: "line 1|jq -c"},
		{text: "// exported\n" + event + "}", want: "line 1|not a JSON object"},
		{text: event + "},", want: "line 1|not one whole JSON object"},
		{text: event + "}\n" + event + `,"seconds":NaN}`, want: `line 2|not valid|"seconds"`},
		{text: event + `,"rounds":2}`, want: `"rounds" is given twice`},
		{text: event + `,"seconds":[1]}`, want: `"seconds" is an object or an array`},
		{text: `{"player_id":1.5}`, want: "not a string or a whole number"},
		{text: event + `,"x":` + strings.Repeat("[", events.MaxDepth), want: "nested more than"},
		{text: event + "}", o: Options{Column: []string{"timestamp=tme"}}, want: `--column|"tme"`},
		{text: event + "}", o: Options{Column: []string{"hours=4"}}, want: "is JSON|key"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := readText(t, c.text, c.o)
			wantError(t, err, strings.Split(c.want, "|")...)
		})
	}
}

func TestLimitsOnGames(t *testing.T) {
	rows := func(n, players int) string {
		text := []byte("player_id,game_id,rounds\n")
		for g := range n {
			text = fmt.Appendf(text, "p%d,g%d,1\n", g%players, g)
		}
		return string(text)
	}
	_, err := readText(t, rows(plays.MaxGamesPerPlayer, 1), Options{})
	must(t, err)
	_, err = readText(t, rows(plays.MaxGamesPerPlayer+1, 1), Options{})
	wantError(t, err, `player "p0"`, "20001 different games")
	_, err = readText(t, rows(plays.MaxGames+1, 100), Options{})
	wantError(t, err, "more than 200000 different games")
}

func TestScanKeepsOrderAndStops(t *testing.T) {
	var got []string
	enough := errors.New("enough")
	path := save(t, "log.csv", "player_id,game_id,rounds\nb,x,1\nb,y,2\nc,x,0\na,x,3\nb,x,4\nb,x,5\n")
	err := ScanHistory(path, Options{}, func(player string, p plays.Play) error {
		if got = append(got, fmt.Sprint(player, p.Game, p.Rounds)); p.Rounds == 4 {
			return enough
		}
		return nil
	})
	if want := []string{"bx1", "by2", "ax3", "bx4"}; !errors.Is(err, enough) || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v and the callback's error", got, err, want)
	}
}

func TestScanPairsNeedsNoAmount(t *testing.T) {
	var got []string
	must(t, ScanPairs(save(t, "pairs.csv", "game_id,player_id\ng,p\nh,q\n"), Options{}, func(player, game string) error {
		got = append(got, player+game)
		return nil
	}))
	if want := []string{"pg", "qh"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSourceJoinsTheFiles(t *testing.T) {
	s := Source{
		History: save(t, "history.csv", "player_id,game_id,rounds,game_category\np,a,2,dice\np,b,3,slots\nq,c,0,\n"),
		Games:   save(t, "games.csv", "game_id,game_category,speed\na,slots,5\nz,dice,50\n"),
	}
	d, err := s.Dataset()
	must(t, err)
	if want := []float32{10, 15}; !slices.Equal(d.Seconds, want) || len(d.Players) != 1 { // b has the mean speed of slots
		t.Errorf("got %v for %v, want %v for p", d.Seconds, d.Players, want)
	}
	_, err = Source{History: save(t, "header.csv", "player_id,game_id,rounds\n")}.Dataset()
	wantError(t, err, "header.csv has no row")
}

func TestValuesStandAsWritten(t *testing.T) {
	d, unit, err := Source{History: save(t, "values.csv", "player_id,game_id,rounds\np,a,0\np,b,-1.5\np,c,2.25\np,c,1\n")}.Values()
	must(t, err)
	if want := []float32{0, -1.5, 3.25}; unit != "rounds" || !slices.Equal(d.Seconds, want) {
		t.Errorf("got %v %s, want %v rounds", d.Seconds, unit, want)
	}
}

func TestSteamLoadsAsPublished(t *testing.T) {
	data := os.Getenv("FOLDIN_TESTDATA")
	if data == "" {
		t.Skip("FOLDIN_TESTDATA is not set")
	}
	got, err := ReadHistory(filepath.Join(data, "steam", "steam-200k.csv"),
		Options{NoHeader: true, Column: []string{"player_id=1", "game_id=2", "hours=4"}, Where: []string{"3=play"}})
	must(t, err)
	// Two of its 3,600 titles are others with a space at the end.
	if want := (Stats{Files: 1, Undated: 70_489, Rows: 200_000, Skipped: 200_000 - 70_489, Players: 11_350, Games: 3598, Pairs: 70_489 - 15}); got.Stats() != want {
		t.Errorf("got %+v, want %+v", got.Stats(), want)
	}
}

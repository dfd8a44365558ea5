package files

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"foldin/internal/events"
	"foldin/internal/plays"
)

func TestAVoidWithNoTimeTakesBackAllOfItsRound(t *testing.T) {
	const ids = "player_id,game_id,"
	for _, text := range []string{
		ids + "rounds,seconds,voided\np,g,1,600,\np,g,1,,true\n",
		ids + "rounds,seconds,voided\np,g,1,600,\np,g,,,true\n",
		ids + "rounds,seconds,voided\np,g,,600,\np,g,1,,true\n",
		ids + "rounds,seconds,voided\np,g,1,,\np,g,,600,true\n",
		ids + "seconds,voided\np,g,,true\np,g,600,false\n",
		`{"player_id":"p","game_id":"g","seconds":600}` + "\n" + `{"player_id":"p","game_id":"g","voided":true}`,
	} {
		path := save(t, "log", text)
		got, err := ReadHistory(path, Options{})
		must(t, err)
		var scanned plays.History
		must(t, ScanHistory(path, Options{}, func(_ string, p plays.Play) error {
			scanned = scanned.Add(p)
			return nil
		}))
		b := plays.NewBuilder(nil, 0)
		b.Add("p", scanned)
		if h := got.History(0, nil); h[0].Standing() != (plays.Total{}) || len(got.Dataset(nil).Game)+len(b.Dataset().Game) != 0 {
			t.Errorf("%q leaves %v, and row by row %v", text, h, scanned)
		}
	}
}

// randomLog returns rounds and voids, with and without each amount, as CSV and as events.
func randomLog(rows int) (csv, jsonl string) {
	r := rand.New(rand.NewPCG(uint64(rows), 1))
	table, lines := []byte("player_id,game_id,rounds,seconds,voided,timestamp\n"), []byte(nil)
	for range rows {
		player, game, at := r.IntN(1+r.IntN(400)), r.IntN(1+r.IntN(60)), 1_700_000_000+r.IntN(100*plays.VisitSeconds)
		table = fmt.Appendf(table, "p%d,g%d,", player, game)
		lines = fmt.Appendf(lines, `{"player_id":"p%d","game_id":"g%d","timestamp":%d`, player, game, at)
		isVoid, hasRounds := r.IntN(4) == 0, r.IntN(2) == 0
		cell := func(given bool, key string, value any) {
			if given {
				table, lines = fmt.Append(table, value), fmt.Appendf(lines, ",%q:%v", key, value)
			}
			table = append(table, ',')
		}
		cell(hasRounds, "rounds", 1+r.IntN(2))
		cell(r.IntN(2) == 0 || !hasRounds && !isVoid, "seconds", 1+r.IntN(600))
		cell(isVoid, "voided", true)
		table, lines = fmt.Appendln(table, at), append(lines, "}\n"...)
	}
	return string(table), string(lines)
}

func TestALogAddsUpAsItsEventsDo(t *testing.T) {
	csv, jsonl := randomLog(30_000)
	decoder, err := events.NewDecoder(events.Mapping{})
	must(t, err)
	want, visits := histories{}, map[string]plays.Visits{}
	for line := range strings.Lines(jsonl) {
		r, err := decoder.Decode([]byte(line))
		must(t, err)
		p := plays.Play{Game: r.Game, Total: r.Neg()}
		if at := r.Time / 1000; !r.Voided {
			p.Total, p.First, p.Last = r.Total, at, at
			visits[r.Player] = visits[r.Player].Add(plays.Visit{Game: r.Game, At: at})
		}
		want[r.Player] = want[r.Player].Add(p)
	}
	digests := map[string]bool{}
	for _, text := range []string{csv, jsonl} {
		for _, rawBytes := range []int{rawRowBytes, 0} { // with 0, readers add up again and again
			got, err := readTotals([]string{save(t, "log", text)}, Options{}, asTotals, rawBytes)
			must(t, err)
			if digests[got.Digest()] = true; !reflect.DeepEqual(historiesOf(got), want) || len(digests) != 1 {
				t.Errorf("%.20q with %d raw bytes: the totals or the digest differ", text, rawBytes)
			}
			for i, player := range got.Players() {
				if !slices.Equal(got.Visits(i, nil), visits[player]) {
					t.Fatalf("%s has the visits %v, want %v", player, got.Visits(i, nil), visits[player])
				}
			}
		}
	}
}

func TestBuffersGrowWithPairsAndNotWithRows(t *testing.T) {
	text := []byte("player_id,game_id,rounds,timestamp\n")
	for i := range 100_000 {
		text = fmt.Appendf(text, "p,g%d,1,%d\n", i%10, 1_700_000_000+600*i)
	}
	file, err := openTable(save(t, "log", string(text)), historySchema, Options{})
	must(t, err)
	defer file.close()
	w := &shardWriter{historyReader: newHistoryReader(Options{}, asTotals, new(gameList)), rawBytes: 4096}
	w.begin(file)
	must(t, w.each(w.write))
	if w.current.size > 16<<10 {
		t.Errorf("10 pairs take %d bytes", w.current.size)
	}
}

package inspect

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/serde"
)

// inspectJSON is Topics without Kafka. In the texts, # is a round's number, and @ its Unix milliseconds.
func inspectJSON(t *testing.T, given events.Mapping, texts ...string) *Report {
	t.Helper()
	now := time.Now()
	var records []map[string]any
	for i := range 100 {
		for _, text := range texts {
			record, err := events.ParseJSON([]byte(strings.NewReplacer("#", fmt.Sprint(i), "%", fmt.Sprint(i%7), "@", fmt.Sprint(now.UnixMilli())).Replace(text)))
			if err != nil {
				t.Fatal(err)
			}
			records = append(records, record.(map[string]any))
		}
	}
	r := newReport("")
	r.choose(records, given, false)
	decoder, err := events.NewDecoder(r.Mapping)
	if err != nil {
		t.Fatal(err)
	}
	outcomes := make([]outcome, len(records))
	for i, record := range records {
		outcomes[i].Round, outcomes[i].err = decoder.Map(record)
	}
	r.judge(outcomes, false, now)
	return r
}

func TestProposedFlagsGiveTheRounds(t *testing.T) {
	for _, c := range []struct {
		texts   []string
		flags   string
		voids   int
		seconds float64
	}{
		{[]string{`{"player_id":"p%","game_id":"g%","round_id":"r#","seconds":3.5,"timestamp":@}`}, "", 0, 3.5},
		{[]string{
			`{"tx_id":"a#","kind":"BET","user":"p%","game_code":"g%","round":"r#","spin_ms":3500,"created_at":@,"mode":"real"}`,
			`{"tx_id":"b#","kind":"WIN","user":"p%","game_code":"g%","round":"r#","created_at":@,"mode":"real"}`,
			`{"tx_id":"c#","kind":"ROLLBACK","user":"p%","game_code":"g%","round":"r#","created_at":@,"mode":"real"}`,
			`{"tx_id":"d#","kind":"BET","user":"p%","game_code":"g%","round":"d#","spin_ms":3500,"created_at":@,"mode":"demo"}`,
		}, `--field player_id=user --field game_id=game_code --field timestamp=created_at --field round_id=round --where 'kind!=WIN' --where 'mode!=demo' ` +
			`--compute 'seconds=spin_ms != nil ? spin_ms / 1000 : nil' --compute 'voided=kind == "ROLLBACK"'`, 100, 3.5},
		{[]string{
			`{"op":"c","ts_ms":@,"source":{"table":"rounds"},"before":null,"after":{"customer_id":%,"game_id":1%,"round_id":#,"duration":"PT3.5S","ended_at":@,"cancelled":0}}`,
			`{"op":"d","ts_ms":@,"before":{"customer_id":%,"game_id":1%,"round_id":#},"after":null}`,
		}, `--field player_id=after.customer_id --field game_id=after.game_id --field timestamp=after.ended_at --field seconds=after.duration ` +
			`--field voided=after.cancelled --field round_id=after.round_id --where 'op!=d'`, 0, 3.5},
		{[]string{
			`{"$key":"p%","eventType":"RoundStarted","data":"{\"bets\":[{\"game\":{\"id\":\"g%\"}}]}","roundId":"r#"}`,
			`{"$key":"p%","eventType":"RoundClosed","data":"{\"bets\":[{\"game\":{\"id\":\"g%\"}}]}","roundId":"r#","startedAt":"2025-01-01T00:00:00Z","endedAt":"2025-01-01T00:00:04Z"}`,
		}, `--field 'player_id=$key' --field 'game_id=data.bets[0].game.id' --field timestamp=endedAt --field round_id=roundId --where 'eventType!=RoundStarted' ` +
			`--compute 'seconds=endedAt != nil && startedAt != nil ? date(endedAt) - date(startedAt) : nil'`, 0, 4},
	} {
		r := inspectJSON(t, events.Mapping{}, c.texts...)
		if got := r.Mapping.String(); got != c.flags {
			t.Errorf("got  %s\nwant %s", got, c.flags)
		} else if s := r.Rounds; s.Counted != 100 || s.Voids != c.voids || s.Rejected+s.Repeats != 0 || s.Players != 7 || *s.Examples[0].Seconds != c.seconds {
			t.Errorf("%s gives %+v", got, s)
		}
	}
}

func TestImplausibleRoundsArePointedOut(t *testing.T) {
	const round = `{"player_id":"p%","game_id":"g%","round_id":"r#","seconds":3,"timestamp":@}`
	given := events.Mapping{Field: []string{"player_id=player_id"}}
	if r := inspectJSON(t, given, round); len(r.Checks) > 0 {
		t.Errorf("sound rounds gave %v", r.Checks)
	}
	respell := func(old, next string) []string { return []string{strings.Replace(round, old, next, 1)} }
	for want, texts := range map[string][]string{
		"check the unit of seconds": respell(":3,", ":3500,"),
		"give no seconds":           respell("seconds", "other"),
		"repeat the round_id":       respell("r#", "r"),
		"have no round_id":          respell("round_id", "other"),
		"one game":                  respell("g%", "g"),
		"in the future":             respell("@", `"2099-01-01"`),
		"cannot be read":            respell("@", `"yesterday"`),
		"would be rejected":         respell("game_id", "other"),
		"an id of its own":          append(respell(`"r#"`, `"v#","voided":true`), round),
	} {
		r := inspectJSON(t, given, texts...)
		if !slices.ContainsFunc(r.Checks, func(c Check) bool { return strings.Contains(c.Text, want) }) {
			t.Errorf("%s gave %v, want %q", texts, r.Checks, want)
		}
	}
}

func TestFilesGetFlagsAndTheirBadRows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plays.csv")
	if err := os.WriteFile(path, []byte("User ID;Game;Hours played;Day\n1;keno;1,5;15.03.2024\n2;keno;x;16.03.2024\n2;dice;y;16.03.2024\n3;dice;0;16.03.2024\n4;a;1;\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Files([]string{path}, files.Options{}, 4)
	if err != nil {
		t.Fatal(err)
	}
	if want := "foldin import history --column 'player_id=User ID' --column game_id=Game --column timestamp=Day --column 'hours=Hours played' " + path; r.Command != want {
		t.Errorf("got %s", r.Command)
	}
	if s := r.Rounds; s.Counted != 1 || s.Ignored != 1 || len(s.Rejects) != 1 || s.Rejects[0].Count != 2 || *s.Examples[0].Seconds != 5400 || r.Problems() != 1 {
		t.Errorf("got %+v and %v", s, r.Checks)
	}
	if r, err = Files([]string{"../files/testdata/nested.parquet"}, files.Options{}, 100); err != nil {
		t.Fatal(err)
	}
	if s := r.Rounds; s.Counted != 57 || s.Voids != 3 || s.Players != 5 || s.Games != 3 || *s.Examples[0].Seconds != 1.25 || r.Problems() > 0 {
		t.Errorf("%s gives %+v and %v", r.Command, s, r.Checks)
	}
}

func TestTakingBackAWinIsNoVoid(t *testing.T) {
	var texts []string
	for _, kind := range []string{"DEBIT", "CREDIT", "CANCEL_CREDIT", "RollbackWin"} {
		texts = append(texts, `{"custNo":%,"gameRef":"g%","gameCycleId":"r#","txType":"`+kind+`"}`)
	}
	if r := inspectJSON(t, events.Mapping{}, texts...); r.Rounds.Counted != 100 || r.Rounds.Ignored != 300 || r.Rounds.Examples[0].ID != "r0" {
		t.Errorf("%s gives %+v", r.Mapping, r.Rounds)
	}
	for _, kind := range []string{"CANCEL_DEBIT", "CANCEL_BET_AND_WIN"} {
		void := strings.Replace(texts[0], "DEBIT", kind, 1)
		if r := inspectJSON(t, events.Mapping{}, append(texts, void)...); r.Rounds.Voids != 100 {
			t.Errorf("%s gives %+v", r.Mapping, r.Rounds)
		}
	}
}

func TestFramedRecordsAskForTheRegistry(t *testing.T) {
	r := newReport("")
	r.judge([]outcome{{err: &events.Error{Reason: serde.NeedsRegistry}}}, false, time.Now())
	if r.Problems() != 1 || !strings.Contains(r.Checks[0].Text, "--schema-registry") {
		t.Errorf("got %v", r.Checks)
	}
}

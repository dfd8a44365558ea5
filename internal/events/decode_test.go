package events

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/plays"
)

func decoder(t testing.TB, m Mapping) *Decoder {
	t.Helper()
	d, err := NewDecoder(m)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

var oneRound = plays.Total{Rounds: 1, Untimed: 1}

func TestDecode(t *testing.T) {
	d := decoder(t, Mapping{})
	for event, want := range map[string]Round{
		`{"player_id":"p42","game_id":"blackjack","round_id":"r-9001","rounds":2,"seconds":41.5,
		  "market":"us-pa","category":" Table","timestamp":"2027-01-02T20:15:04Z"} `: {
			Player: "p42", Game: "blackjack", ID: "r-9001", Market: "US-PA", Category: "table",
			Total: plays.Total{Rounds: 2, Millis: 41500}, Time: 1798920904000,
		},
		`{"player_id":7,"game_id":"007"}`:                                   {Player: "7", Game: "007", Total: oneRound},
		`{"player_id":7.0,"game_id":1e3}`:                                   {Player: "7", Game: "1000", Total: oneRound},
		`{"player_id":98765432109876543210123,"game_id":"g"}`:               {Player: "98765432109876543210123", Game: "g", Total: oneRound},
		`{"player_id":" a, b ","game_id":"Cafe\u0301"}`:                     {Player: " a, b ", Game: "Caf\u00e9", Total: oneRound},
		`{"player_id":"p","game_id":"g","seconds":null,"x":[{"rounds":5}]}`: {Player: "p", Game: "g", Total: oneRound},
		`{"player_id":"p","game_id":"g","voided":true,"round_id":""}`:       {Player: "p", Game: "g", Total: oneRound, Voided: true},
		`{"player_id":"p","game_id":"g","timestamp":1798920904}`:            {Player: "p", Game: "g", Total: oneRound, Time: 1798920904000},
		`{"player_id":"p","game_id":"g","timestamp":1798920904007}`:         {Player: "p", Game: "g", Total: oneRound, Time: 1798920904007},
		`{"player_id":"p","game_id":"g","rounds":"3","seconds":"1.5"}`:      {Player: "p", Game: "g", Total: plays.Total{Rounds: 3, Millis: 1500}},
	} {
		if got, err := d.Decode([]byte(event)); err != nil || got != want {
			t.Errorf("%s\n got %+v, %v\nwant %+v", event, got, err, want)
		}
	}
}

func TestDecodeRejects(t *testing.T) {
	d := decoder(t, Mapping{})
	with := func(more string) string { return `{"player_id":"p","game_id":"g",` + more + `}` }
	for event, reason := range map[string]string{
		``:                                       "not_json",
		`[1]`:                                    "not_json",
		`{"player_id":"p"`:                       "not_json",
		with(`"x":1`) + "x":                      "not_json",
		with(`"x":1`) + "{":                      "not_json",
		with(`"x":1`) + with(`"x":2`):            "not_json",
		`{"game_id":"g"}`:                        "bad_player_id",
		`{"player_id":"","game_id":"g"}`:         "bad_player_id",
		`{"player_id":1.5,"game_id":"g"}`:        "bad_player_id",
		`{"player_id":1e30,"game_id":"g"}`:       "bad_player_id",
		`{"player_id":true,"game_id":"g"}`:       "bad_player_id",
		"{\"game_id\":1,\"player_id\":\"\xff\"}": "bad_player_id",
		`{"player_id":"p","game_id":{}}`:         "bad_game_id",
		with(`"rounds":-1`):                      "bad_rounds",
		with(`"rounds":1.5`):                     "bad_rounds",
		with(`"rounds":18446744073709551617`):    "bad_rounds",
		with(`"seconds":288000001`):              "bad_seconds",
		with(`"seconds":"NaN"`):                  "bad_seconds",
		with(`"voided":"perhaps"`):               "bad_voided",
		with(`"round_id":"` + strings.Repeat("r", plays.MaxIDBytes+1) + `"`):         "bad_round_id",
		with(`"x":"` + strings.Repeat("x", MaxBytes) + `"`):                          "too_large",
		with(`"x":` + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth)): "too_deep",
	} {
		_, err := d.Decode([]byte(event))
		if e, ok := errors.AsType[*Error](err); !ok || e.Reason != reason {
			t.Errorf("%.80s: got %#v, want %s", event, err, reason)
		}
	}
}

func TestMappingReadsVendorEvents(t *testing.T) {
	d := decoder(t, Mapping{
		Field: []string{"player_id=user.id", "game_id=data.game.code", "seconds=data.play.secs"},
		Where: []string{"type=closed", "type=settled", "data.real=true"},
	})
	const event = `{"type":"settled","player_id":"decoy","user":{"id":7},"data":{"real":true,"game":{"code":"g"},"play.secs":2}}`
	want := Round{Player: "7", Game: "g", Rounds: 1, Millis: 2000}
	if got, err := d.Decode([]byte(event)); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, other := range []string{
		strings.Replace(event, "settled", "opened", 1), strings.Replace(event, "true", "false", 1),
		strings.Replace(event, `"user"`, `"rounds":0,"user"`, 1), `{"type":"login"}`,
	} {
		if _, err := d.Decode([]byte(other)); !errors.Is(err, ErrIgnored) {
			t.Errorf("%s: got %v, want it ignored", other, err)
		}
	}
	if _, err := d.Decode([]byte(`{"type":"closed","data":{"real":true}}`)); err == nil || err.Error() != "user.id is missing" {
		t.Errorf("got %v, want the vendor's own path named", err)
	}
	for _, bad := range []Mapping{{Field: []string{"user=id"}}, {Field: []string{"player_id"}}, {Where: []string{"type"}}, {Where: []string{"n>=1"}}, {Where: []string{"a==b"}}} {
		if bad.Validate() == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestWhereCanLeaveOutAndIgnoresCase(t *testing.T) {
	d := decoder(t, Mapping{Where: []string{"type!=bet", "mode = real"}})
	for fields, want := range map[string]bool{
		`"type":"win","mode":"REAL"`: true, `"mode":"real"`: true, `"type":"Bet","mode":"real"`: false, `"type":"win"`: false,
	} {
		if _, err := d.Decode([]byte(`{"player_id":"p","game_id":"g",` + fields + `}`)); (err == nil) != want {
			t.Errorf("%s gave %v", fields, err)
		}
	}
}

func TestTimestampNeverLosesTheRound(t *testing.T) {
	const bad = -1
	for text, want := range map[string]int64{
		`1798920904.007`: 1798920904007, `1798920904007999`: 1798920904007, `"1798920904007999999"`: 1798920904007, `1.798920904007e18`: 1798920904007,
		`0`: 0, `"0001-01-01T00:00:00Z"`: 0, `"2999-01-01"`: 32472144000000,
		`20270104`: bad, `"01/02/2027"`: bad, `-5`: bad, `1e30`: bad, `"NaN"`: bad, `true`: bad, `{"$date":1}`: bad,
	} {
		r, err := decoder(t, Mapping{}).Decode([]byte(`{"player_id":"p","game_id":"g","timestamp":` + text + `}`))
		if err != nil || r.Time != max(want, 0) || r.BadTime != (want == bad) {
			t.Errorf("%s: got %+v, %v", text, r, err)
		}
	}
}

func TestParseTimeSpellings(t *testing.T) {
	for _, text := range []string{
		"2027-01-02T20:15:00Z", "2027-01-02 20:15:00", "2027-01-02t20:15:00z", "2027-01-02 20:15", "2027-01-02 20:15:00 UTC",
		"2027-01-03T01:45:00+05:30", "2027-01-02T21:15:00+0100", "2027-01-02 21:15:00.000 +01", "1798920900", "1798920900000",
	} {
		if got, err := ParseTime(text); err != nil || got != 1798920900000 {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}

func TestWrittenEventsReadBack(t *testing.T) {
	d := decoder(t, Mapping{})
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.StringN(1, 20, -1)
		r := Round{
			Player: id.Draw(t, "player"), Game: plays.GameID("g" + id.Draw(t, "game")), ID: id.Draw(t, "round"),
			Voided: rapid.Bool().Draw(t, "voided"), Time: rapid.Int64Range(0, lastMillis).Draw(t, "time"),

			Rounds: rapid.Int64Range(1, plays.MaxRounds).Draw(t, "rounds")}
		if r.Millis = rapid.Int64Range(0, plays.MaxSeconds*1000).Draw(t, "millis"); r.Millis%2 == 1 {
			r.Millis, r.Untimed = 0, r.Rounds
		}
		if got, err := d.Decode(r.AppendJSON(nil)); err != nil || got != r {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"player_id":"p","game_id":7,"round_id":"r","rounds":2,"seconds":1.5,"voided":true,"market":"x","timestamp":1,"a":[{}]}`))
	d := decoder(f, Mapping{})
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := d.Decode(data)
		if err != nil {
			return
		}
		if !json.Valid(data) {
			t.Fatal("accepted broken JSON")
		}
		if again, err := d.Decode(r.AppendJSON(nil)); err != nil || again.Player != r.Player || again.Game != r.Game || again.Total != r.Total {
			t.Fatalf("%+v came back as %+v, %v", r, again, err)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	d := decoder(b, Mapping{})
	event := []byte(`{"player_id":"p42","game_id":"blackjack","round_id":"r-9001","rounds":1,"seconds":41.5,"market":"US-PA","timestamp":"2027-01-02T20:15:04Z"}`)
	for b.Loop() {
		if _, err := d.Decode(event); err != nil {
			b.Fatal(err)
		}
	}
}

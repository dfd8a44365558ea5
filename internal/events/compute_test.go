package events

import (
	"errors"
	"strings"
	"testing"
	"time"
)

const nestedEvent = `{"type":"bet","user":{"id":98765432109876543210},"bets":[{"game":"a","stake":0},{"game":"b","stake":2.5}],
	"meta":"{\"spin\":{\"ms\":3500},\"tags\":[\"x\",\"y\"]}","note":"[not JSON","half":"{\"a\":1,","game id":7,"odd[0]":"key",
	"took":"PT3.5S","from":"2027-01-02T20:15:04Z","to":1798920905500,"grid":[[1,2],[3,4]],"round":5}`

// extract reads nestedEvent both as JSON and as a decoded value, which must agree.
func extract(t *testing.T, paths, expressions []string, get func(*Extractor) Value) string {
	t.Helper()
	x, err := NewExtractor(paths, expressions)
	if err != nil {
		t.Fatal(err)
	}
	if err := x.PutObject([]byte(nestedEvent)); err != nil {
		t.Fatal(err)
	}
	direct := string(get(x).Text)
	decoded, _ := ParseJSON([]byte(nestedEvent))
	x.Reset()
	if x.Put(x.Root(), decoded); string(get(x).Text) != direct {
		t.Errorf("%v%v gives %q from JSON, and %q from its decoded value", paths, expressions, direct, get(x).Text)
	}
	return direct
}

func TestPathsReachIntoArraysAndStrings(t *testing.T) {
	for path, want := range map[string]string{
		"bets[0].game": "a", "bets.1.game": "b", "bets[-1].stake": "2.5", "bets[-2].game": "a", "bets[2].game": "", "bets[-3].game": "",
		"grid[1][0]": "3", "meta.spin.ms": "3500", "meta.tags[-1]": "y", "note[0]": "", "half.a": "", "odd[0]": "key", "type.x": "",
	} {
		if got := extract(t, []string{path, "bets[1]"}, nil, func(x *Extractor) Value { return x.Path(0) }); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestExpressions(t *testing.T) {
	for source, want := range map[string]string{
		`type == "bet"`: "true", `(missing ?? 0) / 1000`: "0", `a.b[3].c ?? "none"`: "none", `user?.id`: "98765432109876543210", `user.no?.id ?? 1`: "1",
		`meta.spin.ms / 1000`: "3.5", `fromJSON(meta).tags[1]`: "y", `bets[-1].game + bets[0].game`: "ba", `$env["game id"] + round`: "12",
		`count(bets, .stake > 0)`: "1", `find(bets, .stake > 0).game`: "b", `sum(bets, .stake)`: "2.5", `len(bets)`: "2", `bets[round - 4].game`: "b",
		`let to = to % 1000; to + 1`: "501", `duration(took)`: "3.5", `date(to) - date(from)`: "1.5", `date(from).Unix()`: "1798920904",
		`date(missing) ?? 3`: "3", `date("02/01/2027 21:15", "02/01/2006 15:04", "Europe/Malta")`: "1798920900000000",
		`type matches "^b" && type in ["bet", "win"]`: "true", `split("a:b", ":")[1]`: "b", `type | upper()`: "BET", `round(2.6)`: "3",
	} {
		got := extract(t, nil, []string{source}, func(x *Extractor) Value {
			v, err := x.Compute(0)
			if err != nil {
				t.Errorf("%s %v", source, err)
			}
			return v
		})
		if got != want {
			t.Errorf("%s is %q, want %q", source, got, want)
		}
	}
}

func TestMistakesInExpressionsAreFoundAtStart(t *testing.T) {
	for flag, want := range map[string]string{
		"seconds=1 +": "unexpected token", "seconds=sizeOf(a)": "no function sizeOf", "seconds=a.Format(b)": "no method Format", `seconds=1 + "a"`: "mismatched types",
		"timestamp=now()": "read again", "voided=a matches b": "written out", `voided=a matches "("`: "missing closing", "game_id=$env[a]": "written out",
		"stake=1": "NAME is one of", "seconds=": "NAME=EXPRESSION", "player_id=a": "gives player_id too",
		"seconds=" + strings.Repeat("1+", maxNodes) + "1": "exceeds maximum", "seconds=" + strings.Repeat("a", maxExpressionBytes+1): "longer than",
	} {
		err := Mapping{Field: []string{"player_id=user"}, Compute: []string{flag}}.Validate()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %q", flag, err, want)
		}
	}
}

func TestAnExpressionThatFailsRejectsOnlyItsRecord(t *testing.T) {
	event := []byte(`{"player_id":"p","game_id":"g","text":"abc","a":[` + strings.Repeat("1,", 999) + `1]}`)
	for source, want := range map[string]string{
		`text / 2`: "invalid operation", `missing * 2`: "invalid operation", `1 / 0`: "not a number", `a`: "not a number",
		`count(a, all(a, all(a, true)))`:                              "steps",
		`len(reduce(1..99, [#acc, #acc], 0))`:                         "steps",
		`let b = map(a, a); let c = map(a, b); len(c)`:                "steps",
		`len(1..1000000000)`:                                          "memory budget",
		`len(repeat(text, 999999))`:                                   "memory budget",
		`len(reduce(1..99, replace(#acc, "a", "aaaaaaaaaaaa"), "a"))`: "cannot be computed",
	} {
		_, err := decoder(t, Mapping{Compute: []string{"seconds=" + source}}).Decode(event)
		if bad, ok := errors.AsType[*Error](err); !ok || bad.Reason != "bad_seconds" || bad.Player != "p" || !strings.Contains(bad.Detail, want) {
			t.Errorf("%s: got %#v, want %q", source, err, want)
		}
	}
	if r, err := decoder(t, Mapping{Compute: []string{"timestamp=text / 2"}}).Decode(event); err != nil || !r.BadTime {
		t.Errorf("a time that cannot be computed gave %+v, %v", r, err)
	}
}

func TestOneMappingReadsJSONTypedValuesAndCells(t *testing.T) {
	d := decoder(t, Mapping{
		Field: []string{"player_id=user", "timestamp=at"}, Where: []string{"kind!=win"},
		Compute: []string{`voided=kind == "rollback"`, "seconds=(seconds ?? 0) / 1000", "rounds=free ? 0 : seconds / 1750", "game_id=code ?? game_id"},
	})
	want := Round{Player: "42", Game: "007", Rounds: 2, Millis: 3500, Voided: true, Time: 1798920904007}
	if got, err := d.Decode([]byte(`{"user":42,"game_id":"007","kind":"rollback","seconds":3500,"free":false,"at":1798920904007}`)); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, record := range []map[string]any{
		{"user": int64(42), "game_id": []byte("007"), "kind": "rollback", "seconds": float32(3500), "free": false, "at": time.UnixMilli(want.Time)},
		{"user": Cell("42"), "code": Cell(""), "game_id": Cell("007"), "kind": Cell("rollback"), "seconds": Cell("3500"), "free": Cell("FALSE"), "at": Cell("1798920904.007")},
	} {
		if got, err := d.Map(record); err != nil || got != want {
			t.Errorf("%v gave %+v, %v", record, got, err)
		}
	}
	if _, err := d.Decode([]byte(`{"kind":"win","seconds":"text"}`)); !errors.Is(err, ErrIgnored) {
		t.Errorf("a record that is not selected gave %v", err)
	}
}

func TestSecondsMayBeADuration(t *testing.T) {
	d := decoder(t, Mapping{})
	const bad = -1
	for text, want := range map[string]int64{
		"PT3.5S": 3500, "PT1M0,5S": 60500, "P1DT1H": 25 * 3600_000, "P1D": 24 * 3600_000, "3.500s": 3500, "250ms": 250,
		"P1M": bad, "P": bad, "PT": bad, "PT-3S": bad, "3 s": bad,
	} {
		r, err := d.Decode([]byte(`{"player_id":"p","game_id":"g","seconds":"` + text + `"}`))
		if (err != nil) != (want == bad) || r.Millis != max(want, 0) {
			t.Errorf("%s: got %+v, %v", text, r, err)
		}
	}
}

func TestExpressionsAreRememberedByMeaning(t *testing.T) {
	m := Mapping{Compute: []string{`voided=kind in ["a", "b"]`, "seconds=ms / 1000"}}
	if !m.Same(Mapping{Compute: []string{"seconds = ms/1000", `voided=kind in ['a','b']`}}) || m.Same(Mapping{Compute: []string{m.Compute[0], "seconds=ms / 100"}}) || m.IsZero() {
		t.Errorf("%v is compared wrongly", m)
	}
	if got, want := m.String(), `--compute 'voided=kind in ["a", "b"]' --compute 'seconds=ms / 1000'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// FuzzMapping requires that no path, expression or record panics, and that a record
// gives the same when it is read again.
func FuzzMapping(f *testing.F) {
	f.Add("bets[-1].game", `count(bets, .stake > 0) + meta.spin.ms`, []byte(nestedEvent))
	f.Add("meta.tags.0", `let d = date(to) - date(from); d.Seconds() ?? user?.id`, []byte(nestedEvent))
	f.Fuzz(func(t *testing.T, path, source string, data []byte) {
		d, err := NewDecoder(Mapping{Field: []string{"game_id=" + path}, Compute: []string{"seconds=" + source}})
		if err != nil {
			return
		}
		first, firstErr := d.Decode(data)
		if again, err := d.Decode(data); again != first || (err == nil) != (firstErr == nil) {
			t.Fatalf("got %+v, %v and then %+v, %v", first, firstErr, again, err)
		}
	})
}

func BenchmarkDecodeWithTwoComputedFields(b *testing.B) {
	d := decoder(b, Mapping{Compute: []string{`voided=kind == "rollback"`, "seconds=(spin_ms ?? 0) / 1000"}})
	event := []byte(`{"player_id":"p42","game_id":"blackjack","round_id":"r-9001","kind":"bet","spin_ms":41500,"market":"US-PA","timestamp":"2027-01-02T20:15:04Z"}`)
	for b.Loop() {
		if _, err := d.Decode(event); err != nil {
			b.Fatal(err)
		}
	}
}

package decision

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"foldin/internal/edition"
	"foldin/internal/format"
	"foldin/internal/player"
)

const stamp, june = 1_800_000_000_000, 1_811_808_000_000

// feed is records, each with its decisions as "action/subject/market/reason/until" and the start of its error.
var feed = map[string][2]string{
	`{"action":"suppress","player_id":"p42","until":"2027-06-01T00:00:00Z","reason":"Self-Exclusion ","actor":"register","case":[1]}`: {fmt.Sprint("suppress/p42//self-exclusion/", june)},

	"\uFEFF" + ` { "action" : "Suppress", "player_id" : 42 , "until" : null } `: {"suppress/42//exclusion/never"},
	`{"action":"suppress","player_id":"p\u00e9","until":1811808000}`:            {fmt.Sprint("suppress/pé//cool-off/", june)},
	`{"action":"suppress","player_id":"p","until":"9999-12-31"}`:                {"suppress/p//exclusion/never"},
	`{"action":"suppress","player_id":"p  "}`:                                   {"suppress/p  //exclusion/never suppress/p//exclusion/never"},
	`{"action":"suppress","player_id":"p","until":"soon"}`:                      {"suppress/p//exclusion/never", "until is not"},
	`{"action":"suppress","player_id":"p","until":180}`:                         {"suppress/p//exclusion/never", "until is not"},
	`{"action":"suppress","player_id":"p","reason":["a"]}`:                      {"suppress/p//exclusion/never", "reason is neither"},
	`{"action":"restore","player_id":"p","reason":["a"]}`:                       {"", "reason is neither"},
	`{"action":"restore","player_id":"p"}`:                                      {"restore/p///0"},
	`{"action":"market","player_id":"p","market":"us-pa"}`:                      {"market/p/US-PA//0"},
	`{"action":"market","player_id":"p"}`:                                       {"", "market is empty"},
	`{"action":"disable","game_id":"keno "}`:                                    {"disable/keno///0"},
	`{"action":"erase","player":"p"}`:                                           {"", "player_id is empty"},
	`{"action":"suppress","player_id":42.0}`:                                    {"suppress/42//exclusion/never"},
	`{"action":"suppress","player_id":4.2e1}`:                                   {"suppress/42//exclusion/never"},
	`{"action":"erase","player_id":1.5}`:                                        {"", "player_id is neither"},
	`{"action":"ban","player_id":"p"}`:                                          {"", "action is not"},
	`{"action":"set","format":7}`:                                               {"", "the action set"},
	`{"action":"erase","player_id":"p"} x`:                                      {"", "it is not one JSON"},
	`[]`:                                                                        {"", "it is not one JSON"},
	``:                                                                          {"", "it is not one JSON"},
}

func TestFeedIsRead(t *testing.T) {
	for record, want := range feed {
		decisions, err := Decode(nil, []byte(record), 7, stamp)
		var got []string
		for _, d := range decisions {
			until := strings.Replace(fmt.Sprint(d.Until), fmt.Sprint(int64(player.Forever)), "never", 1)
			if got = append(got, strings.Join([]string{d.Action, d.Player + d.Game, d.Market, d.Reason, until}, "/")); !d.Fed || d.At != stamp || d.Offset != 7 {
				t.Errorf("%s gives %+v", record, d)
			}
		}
		if strings.Join(got, " ") != want[0] || (err == nil) != (want[1] == "") || err != nil && !strings.HasPrefix(err.Error(), want[1]) {
			t.Errorf("%s gives %q and %v, want %q", record, got, err, want)
		}
	}
}

// Whatever is read is written as a record that reads the same.
func FuzzDecode(f *testing.F) {
	for record := range feed {
		f.Add([]byte(record))
	}
	f.Add([]byte(`{"action":"set","decided_ms":5,"format":1,"entries":{"game:a":{"name":"A"},"game:b":null}}`))
	f.Fuzz(func(t *testing.T, record []byte) {
		decisions, _ := Decode(nil, record, 0, stamp)
		for _, d := range decisions {
			d.Fed = false
			if again, err := Decode(nil, d.AppendJSON(nil), 0, 0); err != nil || len(again) != 1 || !reflect.DeepEqual(again[0], d) {
				t.Fatalf("%+v came back as %+v, %v", d, again, err)
			}
		}
	})
}

func TestLaterRecordsAreNotSkipped(t *testing.T) {
	for _, record := range []string{
		`{"action":"set","decided_ms":5,"format":2}`,
		`{"action":"set","decided_ms":5,"format":1,"entries":{"game:a":{"least_age":21}}}`,
		`{"action":"set","decided_ms":5,"format":1,"entries":{"setting:curfew":true}}`,
	} {
		_, err := Decode(nil, []byte(record), 0, stamp)
		if _, later := errors.AsType[*format.LaterError](err); !later {
			t.Errorf("%s gives %v", record, err)
		}
	}
}

func TestLargeCatalogueIsSpreadOverRecords(t *testing.T) {
	want, got := edition.Entries{}, edition.Entries{}
	for g := range 3000 {
		want[fmt.Sprint(edition.GameKey, g)] = edition.Entry{At: int64(5 + g%2), Value: json.RawMessage(`{"name":"` + strings.Repeat("x", 400) + `"}`)}
	}
	for _, set := range Sets(want) {
		record := set.AppendJSON(nil)
		read, err := Decode(nil, record, 0, stamp)
		if err != nil || len(record) > setBytes+200 {
			t.Fatalf("a record of %d bytes gives %v", len(record), err)
		}
		read[0].AddTo(got)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%d entries came back as %d, or changed", len(want), len(got))
	}
}

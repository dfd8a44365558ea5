package events

import (
	"errors"
	"testing"
)

func TestPaddedGameIDsAndEventsWithNoRounds(t *testing.T) {
	d, err := NewDecoder(Mapping{})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`"game_id":"keno "`:                         "keno",
		`"game_id":"\ufeff\u00a0keno\u0000\t"`:      "keno",
		`"game_id":"  "`:                            "bad_game_id",
		`"market":"us-pa"`:                          "bad_game_id",
		`"market":"us-pa","rounds":0`:               "US-PA",
		`"market":"us-pa","rounds":0,"game_id":"g"`: "US-PA",
		`"market":"us-pa","rounds":0,"voided":true`: ErrIgnored.Error(),
		`"rounds":0`:                                ErrIgnored.Error(),
	} {
		r, err := d.Decode([]byte(`{"player_id":"p",` + text + `}`))
		got := r.Game + r.Market
		if bad, ok := errors.AsType[*Error](err); ok {
			got = bad.Reason
		} else if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

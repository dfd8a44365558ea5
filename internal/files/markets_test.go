package files

import (
	"strings"
	"testing"

	"foldin/internal/plays"
)

func TestExportKeepsMarkets(t *testing.T) {
	var out strings.Builder
	w, played := NewHistoryWriter(&out, nil), plays.History{{Game: "keno", Rounds: 1, Last: 1700000000}}
	want := map[string]PlayerMarket{"a": {Market: "US-PA"}, "b": {Market: "=A,B"}, "c": {Market: "NA"}, "idle": {Market: "SE"}}
	for _, id := range []string{"a", "b", "c", "nowhere"} {
		must(t, w.WriteInMarket(id, played, nil, want[id]))
	}
	must(t, w.WriteInMarket("idle", nil, nil, PlayerMarket{Market: "SE", At: 1700000000}))
	must(t, w.Flush())
	totals, err := ReadHistory(save(t, "export.csv", out.String()), Options{})
	must(t, err)
	for id, m := range want {
		if got := totals.Markets()[id]; got.Market != m.Market || got.At != 1700000000 {
			t.Errorf("%s came back as %+v, want %s", id, got, m.Market)
		}
	}
	if len(totals.Markets()) != len(want) || len(totals.Games()) != 1 {
		t.Errorf("got the markets %v and the games %q", totals.Markets(), totals.Games())
	}
}

func TestVoidedRowMovesNoMarket(t *testing.T) {
	totals, err := ReadHistory(save(t, "h.csv", "player_id,game_id,rounds,voided,market\np,g,2,,PA\np,g,1,true,NJ\n"), Options{})
	must(t, err)
	if got := totals.Markets()["p"].Market; got != "PA" {
		t.Errorf("got %q, want PA", got)
	}
}

package recommend_test

import (
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

// drawVisitEvent returns mostly one more round of the game, and now and then anything else.
func (w *world) drawVisitEvent(game *string, turn int, at int64) player.Event {
	round := &player.Round{Game: *game, ID: strconv.Itoa(turn), Rounds: 1, Millis: w.Int64N(3000), Time: at, Stamp: at}
	switch w.IntN(80) {
	case 0:
		*game = oneOf(w, w.model.Games)
	case 1:
		round.ID, round.Voided = strconv.Itoa(w.IntN(turn+1)), true
	case 2:
		round.ID = strconv.Itoa(w.IntN(turn + 1))
	case 3:
		round.Time -= w.Int64N(4 * hour)
	case 4:
		round.Market = oneOf(w, markets)
	case 5:
		round.Millis, round.Untimed = 0, 1
	case 6:
		return &player.Impression{Shown: []string{*game}, At: at}
	case 7:
		return &player.Import{Add: true, History: plays.History{{Game: *game, Rounds: 9, Millis: 50_000, First: at/1000 - 9, Last: at/1000 - 9}}}
	case 8:
		return &player.Measurement{Experiment: 1 + w.Int64N(2), At: at}
	case 9:
		return &player.Measurement{Experiment: 1, At: at, FirstPlay: &player.FirstPlay{Game: *game}}
	}
	return round
}

func samePlay(a, b *player.Record) bool {
	return slices.Equal(a.Streamed, b.Streamed) && slices.Equal(a.Imported, b.Imported) && slices.Equal(a.Visits, b.Visits) &&
		a.Market == b.Market && a.Experiment == b.Experiment
}

// The consumer decodes no more than the current visit, and keeps a list whose fingerprint stands.
// That must give what decoding and ranking everything each time gives.
func TestShortCutsWithinAVisitChangeNothing(t *testing.T) {
	events, kept := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		game, at, stored := oneOf(w, w.model.Games), now+w.Int64N(plays.VisitSeconds*1000), w.record.Append(nil, 1, nil)
		var quick, read player.Record
		var list recommend.Listing
		var fingerprint uint64
		for turn := range 60 {
			at += w.Int64N(oneOf(w, []int64{3000, 3000, 9000, 200_000}))
			event := w.drawVisitEvent(&game, turn, at)
			if err := quick.DecodeCurrent(stored, nil); err != nil {
				t.Fatal(err)
			}
			if got, want := player.Apply(&quick, event, at), player.Apply(w.record, event, at); !reflect.DeepEqual(got, want) {
				t.Fatalf("%+v gave %+v, want %+v", event, got, want)
			}
			stored = quick.Append(nil, 1, nil)
			if err := read.Decode(stored, nil); err != nil || !samePlay(&read, w.record) {
				t.Fatalf("after %+v the record is %+v, %v, want %+v", event, read, err, w.record)
			}
			want := recommend.List(w.edition, w.record, recommend.Query{Player: "p"}, at)
			if events++; !quick.IsPartial() || fingerprint == 0 || fingerprint != recommend.Fingerprint(w.edition, &quick, "p", at) {
				list, fingerprint = want, recommend.Fingerprint(w.edition, w.record, "p", at)
			} else if kept++; !slices.Equal(list.Games(), want.Games()) || !slices.Equal(list.Scores, want.Scores) {
				t.Fatalf("after %+v the list %v %v was kept, want %v %v", event, list.Games(), list.Scores, want.Games(), want.Scores)
			}
		}
	})
	if kept < events/20 {
		t.Errorf("only %d of %d events kept their list", kept, events)
	}
}

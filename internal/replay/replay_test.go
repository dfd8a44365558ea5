package replay

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/plays"
)

// logOf reads rows of "player game seconds time", separated by commas.
func logOf(rows string) *eval.Log {
	l := &eval.Log{}
	for row := range strings.SplitSeq(rows, ",") {
		var r eval.Row
		_, _ = fmt.Sscan(row, &r.Player, &r.Game, &r.Millis, &r.Last) // a mistake fails the test that made it
		r.Millis *= 1000
		l.Rows = append(l.Rows, r)
	}
	return l
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

// pairs is a log whose players come once, and play a1 and then a2, or b1 and
// then b2, gap seconds apart. Every day has 12 of the first kind and 8 of the second.
func pairs(days, gap int) *eval.Log {
	var rows []string
	for i := range 20 * days {
		taste, at := "aaabb"[i%5], (1+i/20)*day+i%20*100
		rows = append(rows, fmt.Sprintf("p%d %c1 60 %d, p%[1]d %[2]c2 60 %[4]d", i, taste, at, at+gap))
	}
	return logOf(strings.Join(rows, ","))
}

func fitALS(ctx context.Context, d *plays.Dataset, _ *model.Model) (*model.Model, error) {
	s := model.Defaults(model.KindALS)
	s.Factors, s.Regularization = 2, 1
	return model.Fit(ctx, d, s, nil)
}

func TestReplayCreditsLiveListsOnlyWithWhatTheyKnew(t *testing.T) {
	// The popular list has a1 and then a2, and so is right for 60% of the players
	// both times. A live list is right for everybody the second time.
	for _, c := range []struct {
		gap   int
		delay time.Duration
		live  float64
	}{{5, 0, 0.8}, {5, 5 * time.Second, 0.8}, {5, 6 * time.Second, 0.6}, {0, time.Second, 0.6}} {
		r, err := Replay{Share: 0.5, K: 1, Delay: c.delay, Fit: fitALS}.Run(t.Context(), pairs(4, c.gap), nil)
		if err != nil {
			t.Fatal(err)
		}
		s := r.Of[NewGames].Groups[eval.Everyone]
		if s.Plays != 80 || r.Of[NewGames].Groups[eval.Light].Players != 10 || !near(s.HitRate[Live].Mean, c.live) || !near(s.Gain.Mean, c.live-0.6) ||
			!near(s.HitRate[Nightly].Mean, 0.6) || !near(s.NDCG[Plain].Mean, 0.6) {
			t.Errorf("%+v: got %+v", c, s)
		}
	}
}

func TestEachNightsModelKnowsOnlyThePast(t *testing.T) {
	var players []int
	fit := func(_ context.Context, d *plays.Dataset, _ *model.Model) (*model.Model, error) {
		players = append(players, len(d.Players))
		return model.Popular(d), nil
	}
	r, err := Replay{Share: 0.5, K: 1, Fit: fit}.Run(t.Context(), pairs(5, 1), nil)
	if err != nil || len(r.Days) != 3 || !slices.Equal(players, []int{40, 60, 80}) {
		t.Errorf("the models knew %v players; error %v", players, err)
	}
}

func TestReplayNeedsAFirstPlay(t *testing.T) {
	_, err := Replay{Share: 0.5, K: 1, Fit: fitALS}.Run(t.Context(), logOf("p a 1 10, p a 1 20"), nil)
	if err == nil || !strings.Contains(err.Error(), "first time") {
		t.Errorf("got %v", err)
	}
}

func TestReplayFollowsTheCatalogue(t *testing.T) {
	for name, game := range map[string]plays.Game{"disabled": {Disabled: true}, "unreleased": {Released: 99 * day}, "restricted": {Markets: []string{"US-NJ"}}} {
		l := pairs(4, 5)
		l.Catalogue = plays.Catalogue{"a1": game, "a2": game, "b1": game, "b2": game}
		r, err := Replay{Share: 0.5, K: 4, Fit: fitALS}.Run(t.Context(), l, nil)
		if err != nil || r.Of[NewGames].Groups[eval.Everyone].HitRate[Live].Mean != 0 {
			t.Errorf("%s games were offered: %+v, %v", name, r, err)
		}
	}
}

func TestNewGamesAndReturnsAreScoredApartByLength(t *testing.T) {
	// On the second day p returns to a, which is then second among the games left, and
	// later to c, which is first. Another round of a, and a void, are no returns.
	l := logOf("p a 9 100, p b 9 200, p c 9 300, q d 9 400, q a 9 500," +
		"p a 9 90000, p a 9 90100, p b -1 90200, p c 9 90300, p d 9 90400, q b 9 90500, r a 9 90600")
	popular := func(_ context.Context, d *plays.Dataset, _ *model.Model) (*model.Model, error) {
		return model.Popular(d), nil
	}
	r, err := Replay{Share: 0.5, K: 2, Fit: popular}.Run(t.Context(), l, nil)
	if err != nil {
		t.Fatal(err)
	}
	for target, want := range [Targets][len(Lengths)]int{NewGames: {1, 1, 1}, Returns: {2: 2}} {
		for length, s := range r.Of[target].ByLength {
			if s.Plays != want[length] {
				t.Errorf("target %d has %d rows after %s games, want %d", target, s.Plays, Lengths[length].Name, want[length])
			}
		}
	}
	if s := r.Of[Returns].Groups[eval.Everyone]; s.Players != 1 || s.Plays != 2 || !near(s.NDCG[Plain].Mean, (1/math.Log2(3)+1)/2) {
		t.Errorf("the returns are %+v", s)
	}
}

package eval

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/plays"
	"foldin/internal/sim"
)

func platform(players int) *plays.Dataset {
	return sim.New(sim.Config{Players: players, Games: 40, Pairs: 8 * players}).Dataset()
}

// logOf reads rows of "player game [seconds [time]]", separated by commas.
func logOf(rows string) *Log {
	l := &Log{}
	for row := range strings.SplitSeq(rows, ",") {
		var player string
		p := plays.Play{Millis: 1}
		_, _ = fmt.Sscan(row, &player, &p.Game, &p.Millis, &p.Last) // the last two are optional
		p.Millis *= 1000
		l.Add(player, p)
	}
	return l
}

// describe writes each case as player:shown>hidden+unseen.
func describe(s *Split, test int) string {
	names := func(games []int32) (text string) {
		for _, g := range games {
			text += s.Train.Games[g]
		}
		return text
	}
	var cases []string
	for _, c := range s.Tests[test].Cases {
		cases = append(cases, fmt.Sprintf("%s:%s>%s+%d", c.Player, names(c.Games), names(c.Hidden), c.Unseen))
	}
	return strings.Join(cases, " ")
}

func gamesOf(d *plays.Dataset, player string) (games []string) {
	if p, ok := slices.BinarySearch(d.Players, player); ok {
		row, _ := d.Row(p)
		for _, g := range row {
			games = append(games, d.Games[g])
		}
	}
	return games
}

func TestMaskHidesItsShareAndLeaksNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, share := platform(rapid.IntRange(1, 30).Draw(t, "players")), rapid.Float64Range(0.01, 0.99).Draw(t, "share")
		s, tested := Mask(d, share, rapid.Uint64().Draw(t, "seed")), 0
		for _, c := range s.Tests[0].Cases {
			all, trained, hidden := gamesOf(d, c.Player), gamesOf(s.Train, c.Player), len(c.Hidden)+c.Unseen
			tested += hidden
			if len(c.Games) != len(trained) || len(trained) == 0 || hidden == 0 || len(trained)+hidden != len(all) ||
				math.Abs(float64(hidden)-share*float64(len(all))) >= 1 {
				t.Fatalf("of %d games, %d are trained on, %d shown and %d hidden", len(all), len(trained), len(c.Games), hidden)
			}
			for _, g := range c.Hidden {
				if game := s.Train.Games[g]; slices.Contains(trained, game) || !slices.Contains(all, game) {
					t.Fatalf("%s is hidden from %s, who has %v of %v", game, c.Player, trained, all)
				}
			}
		}
		if tested+len(s.Train.Game) != len(d.Game) {
			t.Fatalf("%d pairs became %d and %d", len(d.Game), len(s.Train.Game), tested)
		}
	})
}

func TestSplitsFollowTheirSeed(t *testing.T) {
	d := platform(200)
	for name, split := range map[string]func(uint64) *Split{
		"mask":      func(seed uint64) *Split { return Mask(d, 0.2, seed) },
		"newcomers": func(seed uint64) *Split { return Newcomers(d, 0.2, 1000, seed) },
	} {
		if one := split(1); !reflect.DeepEqual(one, split(1)) || reflect.DeepEqual(one, split(2)) {
			t.Errorf("%s does not", name)
		}
	}
}

func TestNewcomersAreStrangersToTraining(t *testing.T) {
	d := platform(300)
	s := Newcomers(d, 0.5, 25, 1)
	if s.Players() != 25 || len(s.Train.Players) != 275 {
		t.Fatalf("%d newcomers and %d others", s.Players(), len(s.Train.Players))
	}
	for i, test := range s.Tests {
		for _, c := range test.Cases {
			n := len(gamesOf(d, c.Player))
			shown := []int{1, 3, n * 4 / 5}[i]
			if gamesOf(s.Train, c.Player) != nil || n < 5 || len(c.Games) != shown || len(c.Hidden) != n-shown {
				t.Errorf("%s: %+v of %d games", test.Name, c, n)
			}
		}
	}
	if s := Newcomers(logOf("p a, p b, q a").Dataset(), 0.5, 25, 1); s.Players() != 0 {
		t.Error("the only player with two games was held out")
	}
}

func TestGivenFiles(t *testing.T) {
	train := logOf("p a, p b, q c, q d, q e").Dataset()
	if got, want := describe(Given(train, train, logOf("p a, p c, p z, q c, r b").Dataset()), 0), "p:ab>c+1 r:>b+0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	s, err := GivenNewcomers(train, train, logOf("r e, s a, r z, r e, r a, r c, r b"))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"r:e>abc+1", "r:ae>bc+0", "r:ace>b+0"} {
		if got := describe(s, i); got != want {
			t.Errorf("%s: got %s, want %s", s.Tests[i].Name, got, want)
		}
	}
	if _, err := GivenNewcomers(train, train, logOf("q a, q b")); err == nil || !strings.Contains(err.Error(), `"q"`) {
		t.Errorf("got %v, want an error that names q", err)
	}
}

func TestTimeSplitKeepsOneMomentTogether(t *testing.T) {
	before, after, err := logOf("p c 1 30, p a 1 10, q b 1 20, q c 1 20, q a 1 30").ByTime(0.2)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := describe(Given(before, before, after), 0), "p:a>c+0 q:bc>a+0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for rows, want := range map[string]string{"p a, p b": "no timestamps", "p a 1 5, p b 1 5": "same timestamp"} {
		if _, _, err := logOf(rows).ByTime(0.2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rows, err, want)
		}
	}
}

func TestTheLightQuarterCountsHiddenTimeToo(t *testing.T) {
	train := logOf("p a 1, q a 5, r a 5, s a 5, t a 9").Dataset()
	var light []string
	for _, c := range Given(train, train, logOf("p b 99, q b 2, r b 1, s b 2, t b 1").Dataset()).Tests[0].Cases {
		if c.Light {
			light = append(light, c.Player)
		}
	}
	if !slices.Equal(light, []string{"q", "r"}) {
		t.Errorf("got %s, want q and r", light)
	}
}

func TestOutliersAreJudgedByRounds(t *testing.T) {
	l := logOf("p slow 600, q slow 1200, r fast 30, s fast 300")
	l.Catalogue = plays.Catalogue{"slow": {Speed: 60}, "fast": {Speed: 1}}
	if got := WithoutOutliers(l.Dataset(), 0.7).Players; !slices.Equal(got, []string{"p", "q", "r"}) {
		t.Errorf("kept %v", got)
	}
}

func TestAPairLeftOutOfTrainingIsNoFirstPlay(t *testing.T) {
	train, history := logOf("p a, q b, q c").Dataset(), logOf("p a, p b, p z, q b, q c, r a").Dataset()
	if got, want := describe(Given(train, history, logOf("p b, p c, p z, r a").Dataset()), 0), "p:a>c+0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := GivenNewcomers(train, history, logOf("r b, r c")); err == nil {
		t.Error("a player of the history passed for a newcomer")
	}
}

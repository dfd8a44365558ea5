package replay_test

import (
	"slices"
	"testing"

	"foldin/internal/edition"
	"foldin/internal/model"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/replay"
	"foldin/internal/sim"
)

const crowdSize = 3000

// A crowd is a trained platform whose players are in the markets A and B by turns.
type crowd struct {
	*testing.T
	*replay.Platform
	players, games []string
	now            int64
}

func newCrowd(t *testing.T, withCatalogue bool) *crowd {
	t.Helper()
	d := sim.New(sim.Config{Players: crowdSize, Games: 60, Pairs: 8 * crowdSize, Seed: 1}).Dataset()
	c, catalogue := &crowd{T: t, players: d.Players, games: d.Games, now: 1_800_000_000_000}, plays.Catalogue{}
	for _, id := range d.Games {
		if withCatalogue {
			catalogue[id] = plays.Game{}
		}
	}
	var err error
	c.Platform, err = replay.NewPlatform(catalogue, c.now)
	c.check(err)
	for p, id := range d.Players {
		games, seconds := d.Row(p)
		for i, g := range games {
			c.count(id, d.Games[g], "AB"[p%2:p%2+1], int64(seconds[i]*1000))
		}
	}
	c.retrain()
	return c
}

func (c *crowd) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *crowd) count(id, game, market string, millis int64) {
	c.Count(&player.Round{Player: id, Game: game, Market: market, Rounds: 1, Millis: millis, Stamp: c.now}, c.now)
}

func (c *crowd) retrain() {
	settings := model.Defaults(model.KindALS)
	settings.Factors, settings.Iterations = 8, 3
	m, err := model.Fit(c.Context(), c.Dataset(), settings, nil)
	c.check(err)
	c.now += 1000
	c.check(c.Publish(c.Context(), m, c.now))
}

func (c *crowd) play(game, market string, players ...string) {
	for _, id := range players {
		c.count(id, game, market, 5000)
	}
	c.now += 1000
	c.check(c.PlaceNewGames(c.Context(), c.now))
}

func (c *crowd) set(offers edition.Offers) {
	c.check(c.Amend(c.now, func(d *edition.Draft) error {
		d.Offers = offers
		return nil
	}))
}

// reach returns how many players would see a game anywhere, if all were in one market.
// Their lists are long enough for every game, so that only the rules keep one out.
func (c *crowd) reach(game, market string) (players int) {
	for _, id := range c.players {
		q := recommend.Query{Player: id, Market: market, Size: 100}
		rows := recommend.Lobby(c.Edition(), c.Record(id), q, []string{game}, c.now).Rows
		if c.List(q, c.now).Place(game) >= 0 || slices.ContainsFunc(rows[1:], func(r recommend.Row) bool { return slices.Contains(r.Games, game) }) {
			players++
		}
	}
	return players
}

func TestAnUnknownGameEarnsItsPlace(t *testing.T) {
	c := newCrowd(t, false)
	c.check(c.Amend(c.now, func(d *edition.Draft) error { return d.SetGameEnabled(c.games[0], false) }))
	if c.List(recommend.Query{Player: "newcomer"}, c.now).Place(c.games[0]) >= 0 || len(c.List(recommend.Query{}, c.now).Games()) == 0 {
		t.Fatal("a disabled game is offered, or passes for a catalogue")
	}
	c.play("TEST_GAME", "A", "t1", "t2", "t3")
	for _, when := range []string{"before", "after"} {
		here, elsewhere := c.reach("TEST_GAME", "A"), c.reach("TEST_GAME", "B")
		t.Logf("%s a retrain, three accounts reach %d of %d players", when, here, crowdSize)
		if here == 0 || here > crowdSize*2/100 || elsewhere > 0 || c.List(recommend.Query{Market: "A", Size: 100}, c.now).Place("TEST_GAME") >= 0 {
			t.Errorf("%s a retrain it reaches %d players in its market and %d elsewhere, or is in the default list", when, here, elsewhere)
		}
		c.retrain()
	}
	c.play("TEST_GAME", "B", c.players[:61]...)
	if got := c.reach("TEST_GAME", "B"); got < crowdSize/5 || got > crowdSize*3/10 {
		t.Errorf("64 players reach %d, want about a quarter of all", got)
	}
	c.play("TEST_GAME", "B", c.players[:300]...)
	if got := c.reach("TEST_GAME", "B"); got < crowdSize-300 {
		t.Errorf("a proven game reaches only %d", got)
	}
}

func TestOnlyTheCatalogueIsOffered(t *testing.T) {
	c := newCrowd(t, true)
	c.play("other", "A", c.players[:300]...)
	for range 2 {
		id := c.players[0]
		resume := recommend.Lobby(c.Edition(), c.Record(id), recommend.Query{Player: id, Size: 100}, nil, c.now).Rows[0].Games
		if _, counted := c.Record(id).Streamed.Find("other"); !counted || c.reach("other", "A") > 0 || slices.Contains(resume, "other") {
			t.Error("a game that the catalogue lacks is offered, or is not counted")
		}
		c.retrain()
	}
	if c.set(edition.Offers{PartialCatalogue: true}); c.reach("other", "A") < crowdSize-300 {
		t.Error("a partial catalogue keeps out a proven game")
	}
}

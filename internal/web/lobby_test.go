package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/rules"
	"foldin/internal/testbed"
	"foldin/internal/web"
)

func (w *world) applyRules(file string) {
	w.t.Helper()
	set, err := rules.Parse([]byte("version: 1\n" + file))
	must(w.t, err)
	_, err = w.operator().ApplyRules(w.t.Context(), set)
	must(w.t, err)
}

func (s *site) why(player, game string) recommend.Verdict {
	s.t.Helper()
	return decode[recommend.Verdict](s.t, s.do("GET", path("why", "player_id", player, "game_id", game), ""))
}

func TestAnyRow(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s, player, games := w.serve(web.Flags{}), dataset.Players[1], platform.Catalogue()
	get := func(pairs ...string) []string {
		return s.get("recommendations", append(pairs, "player_id", player)...).Games
	}
	all, withPlayed := get("k", "500"), get("k", "500", "include_played", "true")
	if len(withPlayed) <= len(all) {
		t.Errorf("%d games with the played ones, and %d without", len(withPlayed), len(all))
	}
	same(t, "a page", get("k", "5", "offset", "10"), all[10:15])
	same(t, "past the end", get("offset", "400"), nil)
	want := slices.DeleteFunc(slices.Clone(all), func(id string) bool {
		return games[id].Provider != "red owl" && games[id].Provider != "tin kite" || games[id].Category == "slots"
	})
	same(t, "labels", get("provider", "Red Owl", "provider", "tin kite", "category", "jackpots", "category", "blackjack", "category", "roulette",
		"category", "baccarat", "category", "poker", "category", "bingo", "category", "scratch", "category", "dice"), want)

	played := withPlayed[slices.IndexFunc(withPlayed, func(id string) bool { return !slices.Contains(all, id) })]
	w.editGame(all[0], func(g *plays.Game) { g.Disabled = true })
	w.amend(func(d *edition.Draft) { d.Catalogue["unranked"] = plays.Game{} })
	given := []string{"unranked", all[9], all[0], played, "unheard of", all[3], all[9]}
	var pairs []string
	for _, id := range given {
		pairs = append(pairs, "games", id)
	}
	want = slices.DeleteFunc(withPlayed, func(id string) bool { return id == all[0] || !slices.Contains(given, id) })
	same(t, "given games", get(append(pairs, "explain", "true")...), append(want, "unranked"))
	same(t, "a visitor's", s.post("recommendations", object{"games": given[:3], "category": []string{games[all[9]].Category}}).Games, given[1:2])

	if source := s.get("similar", "game_id", all[1]).Source; source != recommend.Alike {
		t.Errorf("with no player, similar games are %s", source)
	}
}

func TestTwoIDsAreOneGame(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s, player := w.serve(web.Flags{AdminToken: adminToken}), dataset.Players[2]
	list := s.get("list", "player_id", player).Games
	game, other := list[0], list[1]
	offers := func(id string) (where []string) {
		for name, answer := range s.everywhere(player) {
			if slices.Contains(answer.offered(), id) {
				where = append(where, name)
			}
		}
		return where
	}
	w.play(round(player, "mobile"))
	w.amend(func(d *edition.Draft) {
		d.Catalogue["mobile"], d.Catalogue["other-mobile"] = plays.Game{SameAs: game}, plays.Game{SameAs: other}
	})
	if slices.Contains(s.get("list", "player_id", player).Games, game) || s.get("lobby", "player_id", player).Rows[0].Games[0] != game || offers("mobile") != nil {
		t.Error("play that was stored under the mobile id does not count for the game")
	}
	before, _, err := w.namespace.Counts(t.Context())
	must(t, err)
	w.play(round(player, game))
	if after, _, _ := w.namespace.Counts(t.Context()); after.FirstPlays != before.FirstPlays {
		t.Error("the first round under another name is a first play")
	}
	same(t, "a given name", s.get("recommendations", "player_id", player, "games", "other-mobile", "games", other).Games, []string{"other-mobile"})

	w.editGame("other-mobile", func(g *plays.Game) { g.Markets = []string{"SE"} })
	if where := offers(other); where != nil || s.why(player, other).Reason != "not_in_market" {
		t.Errorf("a game whose other name is limited to a market is in %q", where)
	}
	s.post("games/disable", object{"game_id": "mobile"})
	w.editGame("mobile", func(g *plays.Game) { g.SameAs = "" })
	if where := offers(game); where != nil {
		t.Errorf("a game that was disabled by its other name is in %q", where)
	}
}

func TestRulesReachEveryAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s, player := w.serve(web.Flags{}), dataset.Players[3]
	all := s.get("recommendations", "player_id", player, "k", "500").Games
	pinned := all[len(all)-1]
	w.applyRules(`
rows: [{name: top, title: Top picks, size: 3}, {name: swedish, markets: SE}, {name: trending}]
pins: [{name: launch, game: ` + pinned + `, place: 2}]`)
	want := slices.Insert(slices.Clone(all[:19]), 1, pinned)
	same(t, "stored", s.get("list", "player_id", player).Games, want)
	explained, lobby := s.get("recommendations", "player_id", player, "explain", "true"), s.get("lobby", "player_id", player)
	same(t, "ranked now", explained.Games, want)
	same(t, "the lobby", lobby.Rows[0].Games, want[:3])
	if len(lobby.Rows) != 2 || explained.Reasons[1][0].Term != recommend.TermPin {
		t.Errorf("got the rows %+v, and the reasons %+v", lobby.Rows, explained.Reasons[1])
	}
	if v := s.why(player, pinned); v.Place != 2 || v.Rule != "launch" || v.Row != "top" {
		t.Errorf("got %+v", v)
	}
	if v := s.why(player, all[19]); v.Listed || v.Reason != "displaced" {
		t.Errorf("got %+v", v)
	}
	if body := s.do("GET", "/v1/rules", "").body; !strings.Contains(body, `"launch"`) {
		t.Errorf("the rules are %s", body)
	}
}

func TestStoredListsFollowARulesDates(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s, _, _ := w.consume(web.Flags{})
	player := dataset.Players[3]
	first := func() string { return s.get("list", "player_id", player).Games[0] }
	list := s.get("list", "player_id", player).Games
	date := time.Now().Add(2 * time.Second).Format(time.RFC3339)
	w.applyRules("pins: [{name: old, place: 1, game: " + list[5] + ", until: " + date + "}, {name: next, place: 1, game: " + list[6] + ", from: " + date + "}]")
	testbed.Eventually(t, "the next pin", func() error { return reply{body: first()}.is(list[6]) })
}

func (r reply) is(body string) error {
	if r.body != body {
		return r
	}
	return nil
}

func TestImpressions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s, player := w.serve(web.Flags{AdminToken: adminToken}), dataset.Players[4]
	w.applyRules("try_every: 0")
	w.amend(func(d *edition.Draft) {
		must(t, d.StartExperiment("x", []edition.Arm{{Name: "a", Model: "current", Weight: 1}, {Name: "b", Model: "current", Weight: 1}}, time.Now().UnixMilli()-1000))
	})
	before := s.get("list", "player_id", player).Games
	for i := range 5 {
		if i <= 2 {
			same(t, "after a few impressions", s.get("list", "player_id", player).Games, before)
		}
		s.post("impressions", object{"player_id": player, "shown": []string{before[0], before[1], "unheard of"}, "row": "home"})
	}
	after := s.get("list", "player_id", player).Games
	same(t, "the top", after[:2], before[2:4])
	same(t, "ranked now", s.get("recommendations", "player_id", player).Games, after)
	if v := s.why(player, before[0]); v.Reason != recommend.TermPassedOver {
		t.Errorf("got %+v", v)
	}
	record, _, err := w.namespace.Player(t.Context(), player)
	must(t, err)
	later := recommend.List(w.namespace.Serving(), record, recommend.Query{Player: player}, time.Now().AddDate(0, 0, 5).UnixMilli())
	same(t, "five days later", later.Games(), before)

	// One game was shown, and the other only listed.
	counts, _, err := w.namespace.Counts(t.Context())
	must(t, err)
	w.play(round(player, before[0]), round(player, before[2]))
	must(t, w.namespace.ShareExposure(t.Context()))
	if now, _, _ := w.namespace.Counts(t.Context()); now.FirstPlays != counts.FirstPlays+2 || now.Hits != counts.Hits+1 {
		t.Errorf("the counts went from %+v to %+v", counts, now)
	}
	x := decode[namespace.Exposure](t, s.do("GET", "/v1/exposure", ""))
	if !slices.Equal(x.Rows, []namespace.RowExposure{{Row: "home", Impressions: 5, Places: 10, Hits: 1, HitRate: 0.2}}) || len(x.Games) != 2 || x.Games[0].Places != 5 {
		t.Errorf("got %+v", x)
	}
	record, _, err = w.namespace.Player(t.Context(), player)
	must(t, err)
	if rows := record.Impressions.RowsIn(record.Experiment.Started); record.Experiment.Hits != 1 || len(rows) != 1 || rows[0].Impressions != 5 || rows[0].Hits != 1 {
		t.Errorf("the experiment has %+v and %+v", record.Experiment, rows)
	}

	for _, body := range []string{`{"shown":["a"]}`, `{"player_id":"p"}`, `{"player_id":"p","shown":[""]}`, `{"player_id":"p","shown":["a"],"rwo":"b"}`} {
		must(t, s.do("POST", "/v1/impressions", body).want(http.StatusBadRequest))
	}

	w.amend(func(d *edition.Draft) { must(t, d.SetDefaultMarket("US-PA")) })
	s.post("impressions", object{"player_id": "stranger", "shown": before[:1]})
	s.post("impressions", object{"player_id": "swede", "shown": before[:1], "market": "se"})
	unknown, err := w.namespace.Unknown(t.Context(), []string{"stranger", "swede"})
	must(t, err)
	same(t, "players who have no list of the default market", unknown, []string{"stranger"})
}

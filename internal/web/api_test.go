package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/testbed"
	"foldin/internal/train"
	"foldin/internal/web"
)

func TestOpenAPIFileListsEveryRoute(t *testing.T) {
	documented := map[string]bool{}
	for path, item := range spec().Paths.Map() {
		for method, operation := range item.Operations() {
			documented[method+" "+path] = operation.Security != nil
		}
	}
	if !maps.Equal(documented, web.Routes()) {
		t.Errorf("the file has\n%v\nand the server\n%v", documented, web.Routes())
	}
}

// Each check leaves the world as it found it, or changes only its own players.
var checks = []struct {
	name string
	run  func(*testing.T, *world, *site)
}{
	{"stored list", checkStoredList}, {"narrowing", checkNarrowing}, {"reasons", checkReasons},
	{"visitor", checkVisitor}, {"similar", checkSimilar}, {"lobby", checkLobby}, {"continue playing", checkContinuePlaying}, {"odd ids", checkOddIDs},
	{"markets", checkMarkets}, {"suppression", checkSuppression}, {"erasure", checkErasure}, {"disabling", checkDisabling},
	{"rollback", checkRollback}, {"experiment", checkExperiment}, {"concurrent reads", checkConcurrentReads},
}

var redises = map[string]func(*testing.T) string{
	"single":  func(t *testing.T) string { return testbed.Redis(t) },
	"cluster": func(t *testing.T) string { return testbed.StartRedisCluster(t).URL },
}

func TestAPI(t *testing.T) {
	t.Parallel()
	for name, redis := range redises {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := worldAt(t, redis(t))
			s := w.serve(web.Flags{AdminToken: adminToken})
			for _, check := range checks {
				t.Run(check.name, func(t *testing.T) {
					w.t, s.t = t, t
					check.run(t, w, s)
				})
			}
		})
	}
}

func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func checkStoredList(t *testing.T, w *world, s *site) {
	player := dataset.Players[0]
	stored, err := w.namespace.Lists(t.Context(), player)
	must(t, err)
	if got := s.do("GET", path("list", "player_id", player), "").body; got != stored[0]+"\n" {
		t.Errorf("got %s, and Redis holds %s", got, stored[0])
	}
	list := s.get("list", "player_id", player)
	if list.Source != recommend.Personal || len(list.Games) != 20 {
		t.Errorf("got %+v, want 20 personal games", list)
	}
	same(t, "ranked now", s.get("recommendations", "player_id", player).Games, list.Games)

	stranger := s.get("list", "player_id", "stranger")
	if stranger.Source != recommend.Popular || len(stranger.Games) != 20 {
		t.Errorf("a stranger got %+v, want 20 popular games", stranger)
	}
	same(t, "a market's default", s.get("list", "player_id", "stranger", "market", "us-pa").Games, s.post("recommendations", object{"market": "US-PA"}).Games)
	same(t, "an empty history", s.post("recommendations", object{}).Games, stranger.Games)
}

func checkNarrowing(t *testing.T, _ *world, s *site) {
	player, games := dataset.Players[1], platform.Catalogue()
	all := s.get("recommendations", "player_id", player, "k", "500").Games
	same(t, "k", s.get("recommendations", "player_id", player, "k", "3").Games, all[:3])
	same(t, "exclude", s.get("recommendations", "player_id", player, "k", "3", "exclude", all[0], "exclude", all[2], "exclude", "unheard of").Games,
		[]string{all[1], all[3], all[4]})
	slots := slices.DeleteFunc(all, func(id string) bool { return games[id].Category != "slots" })
	same(t, "category", s.get("recommendations", "player_id", player, "k", "2", "category", " Slots").Games, slots[:2])
	for _, label := range []string{"category", "provider", "tag"} {
		if code, message := s.do("GET", path("recommendations", "player_id", player, label, "lvie"), "").fault(); code != "invalid" || !strings.Contains(message, label+` "lvie"`) {
			t.Errorf("a mistyped %s gave %s: %s", label, code, message)
		}
	}
}

func checkReasons(t *testing.T, _ *world, s *site) {
	named, cut := 0, 0
	for _, player := range append([]string{"stranger"}, dataset.Players[:30]...) {
		history := s.do("GET", path("player", "player_id", player), "").body
		list := s.get("recommendations", "player_id", player, "explain", "true", "k", "5")
		if len(list.Reasons) != 5 {
			t.Fatalf("%s has reasons for %d of 5 games", player, len(list.Reasons))
		}
		for i, reasons := range list.Reasons {
			sum, given := 0.0, map[string]bool{}
			for j, r := range reasons {
				if sum += r.Score; r.Term == "other" {
					cut++
				} else if j > 0 && math.Abs(r.Score) > math.Abs(reasons[j-1].Score) {
					t.Errorf("%s: the reasons are out of order: %+v", player, reasons)
				}
				if r.Game != "" {
					if named++; !strings.Contains(history, strconv.Quote(r.Game)) || given[r.Game] {
						t.Errorf("%s never played %s, or it is named twice", player, r.Game)
					}
					given[r.Game] = true
				}
			}
			if math.Abs(sum-list.Scores[i]) > 1e-4 {
				t.Errorf("%s: the reasons for %s sum to %g, and its score is %g", player, list.Games[i], sum, list.Scores[i])
			}
		}
	}
	if named == 0 || cut == 0 {
		t.Errorf("%d reasons named a game and %d summed small ones: want some of each", named, cut)
	}
}

func checkVisitor(t *testing.T, w *world, s *site) {
	a, b, now := dataset.Games[3], dataset.Games[9], time.Now()
	play := func(player string, aAt, bAt time.Time) {
		timed, untimed := round(player, a), round(player, b)
		timed.Time, untimed.Time, untimed.Total = aAt.UnixMilli(), bAt.UnixMilli(), plays.Total{Rounds: 7, Untimed: 7}
		w.play(timed, untimed, timed)
	}
	lastWeek := now.AddDate(0, 0, -7)
	play("twin", now, now)
	play("dated twin", lastWeek, now.Add(-time.Hour))
	_, before, err := w.namespace.Counts(t.Context())
	must(t, err)
	for twin, history := range map[string][]object{
		"twin": {{"game_id": b, "rounds": 7}, {"game_id": a, "seconds": 1000}, {"game_id": a, "seconds": 200}, {"game_id": json.Number("404.0")}},
		"dated twin": {
			{"game_id": b, "rounds": 7, "timestamp": now.Add(-time.Hour).Unix()},
			{"game_id": a, "seconds": 1200, "timestamp": lastWeek.Format(time.RFC3339)},
		},
	} {
		got, want := s.post("recommendations", object{"explain": true, "history": history}), s.get("list", "player_id", twin)
		if !slices.Equal(got.Games, want.Games) || !slices.Equal(got.Scores, want.Scores) || got.Source != recommend.Personal {
			t.Errorf("a visitor got %q %v, and their %s %q %v", got.Games, got.Scores, twin, want.Games, want.Scores)
		}
	}

	var long []object
	totals := new(player.Record)
	for _, game := range dataset.Games[:9] {
		long = append(long, object{"game_id": game, "seconds": 600})
		totals.Imported = totals.Imported.Add(plays.Play{Game: game, Rounds: 1, Millis: 600_000})
	}
	want := recommend.List(w.namespace.Serving(), totals, recommend.Query{}, now.UnixMilli())
	same(t, "a long history with no times", s.post("recommendations", object{"history": long}).Games, want.Games())
	if _, after, err := w.namespace.Counts(t.Context()); err != nil || after != before {
		t.Errorf("%d players became %d (%v)", before, after, err)
	}
}

func checkSimilar(t *testing.T, w *world, s *site) {
	game := dataset.Games[5]
	want, _ := recommend.Similar(w.namespace.Serving(), new(player.Record), game, recommend.Query{Size: 6}, time.Now().UnixMilli())
	got := s.get("similar", "game_id", game, "k", "6").Games
	if same(t, "similar", got, want.Games()); len(got) != 6 || slices.Contains(got, game) {
		t.Errorf("got %q, want 6 other games", got)
	}
	if code, _ := s.do("GET", path("similar", "game_id", "unheard of"), "").fault(); code != "unknown_game" {
		t.Errorf("got %q, want unknown_game", code)
	}
}

func checkContinuePlaying(t *testing.T, w *world, s *site) {
	favourite, once, last := dataset.Games[1], dataset.Games[2], dataset.Games[3]
	for i, game := range append(slices.Repeat([]string{favourite}, 20), once, last) { // a visit every four hours
		visit := round("faithful", game)
		visit.Time = time.Now().Add(time.Duration(i-22) * 4 * time.Hour).UnixMilli()
		w.play(visit)
	}
	row := func(latestFirst string) []string {
		return s.get("lobby", "player_id", "faithful", "latest_first", latestFirst).Rows[0].Games
	}
	same(t, "by habit", row("false"), []string{last, favourite, once})
	same(t, "latest first", row("true"), []string{last, once, favourite})
}

func checkLobby(t *testing.T, w *world, s *site) {
	now := time.Now()
	w.amend(func(d *edition.Draft) {
		for id, days := range map[string]int{"today": 0, "last-week": -7, "tomorrow": 1, "last-year": -365} {
			d.Catalogue[id] = plays.Game{Released: now.AddDate(0, 0, days).Unix() - 1}
		}
		d.Catalogue["craze"], d.Catalogue["obsession"] = plays.Game{}, plays.Game{}
	})
	first, last := round("regular", dataset.Games[1]), round("regular", dataset.Games[2])
	first.Time = now.Add(-time.Hour).UnixMilli()
	w.play(first, last)
	for i := range 30 { // many players, against one who plays a lot
		w.play(round(fmt.Sprint("fan", i), "craze"), round("addict", "obsession"), round("addict", "obsession"))
	}
	var lobby answer
	testbed.Eventually(t, "the trending row", func() error {
		if lobby = s.get("lobby", "player_id", "regular", "k", "4"); !slices.Contains(lobby.Rows[3].Games, "craze") {
			return fmt.Errorf("it is %q", lobby.Rows[3].Games)
		}
		return nil
	})
	same(t, "continue", lobby.Rows[0].Games, []string{last.Game, first.Game})
	same(t, "for you", lobby.Rows[1].Games, s.get("list", "player_id", "regular").Games[:4])
	if because := lobby.Rows[2]; because.Because != last.Game || len(because.Games) != 4 {
		t.Errorf("got %+v, want 4 games like %s", because, last.Game)
	}
	same(t, "most players", lobby.Rows[3].Games[:1], []string{"craze"})
	same(t, "new", lobby.Rows[4].Games[:2], []string{"today", "last-week"})

	for _, player := range append([]string{"regular", "stranger"}, dataset.Players[:10]...) {
		for _, k := range []string{"1", "7", "500"} {
			games := s.get("lobby", "player_id", player, "k", k, "exclude", "craze", "exclude", last.Game).offered()
			if len(slices.Compact(slices.Sorted(slices.Values(games)))) != len(games) ||
				slices.ContainsFunc(games, func(g string) bool { return g == "craze" || g == last.Game || g == "tomorrow" || g == "last-year" }) {
				t.Errorf("%s, k=%s: a game is there twice, or should not be there: %q", player, k, games)
			}
		}
	}
	for _, game := range s.get("lobby", "player_id", "regular", "category", "slots").offered() {
		if platform.Catalogue()[game].Category != "slots" {
			t.Errorf("%s is no slot game", game)
		}
	}
}

var oddIDs = []string{"a/b", "/", ".", "..", "../x", "a b", " a", "a+b", "a,b", "50%", "%2F", "?x=1&y#z", "a;b", "}{", "玩家", "игрок", "لاعب", "🎰", `"\`, "a\nb", "007", "7", strings.Repeat("é", 128)}

func checkOddIDs(t *testing.T, w *world, s *site) {
	for i, id := range oddIDs {
		w.play(round(id, dataset.Games[i]), round(id, id))
	}
	for i, id := range oddIDs {
		want := s.post("recommendations", object{"history": []object{{"game_id": dataset.Games[i], "seconds": 600}}}).Games
		same(t, fmt.Sprintf("the list of %q", id), s.get("list", "player_id", id).Games, want)
		same(t, fmt.Sprintf("%q without their own game", id), s.get("lobby", "player_id", id, "exclude", id).Rows[0].Games,
			slices.DeleteFunc([]string{dataset.Games[i]}, func(g string) bool { return len(platform.Catalogue()[g].Markets) > 0 }))
	}
	s.post("players/suppress", object{"player_ids": []any{7}})
	if got := [2]string{s.get("list", "player_id", "7").Source, s.get("list", "player_id", "007").Source}; got != [2]string{recommend.Suppressed, recommend.Personal} {
		t.Errorf("7 and 007 are %q", got)
	}
}

func checkMarkets(t *testing.T, w *world, s *site) {
	local, far := round("local", dataset.Games[7]), round("far", dataset.Games[7])
	local.Market, far.Market = "US-PA", "US-NJ"
	w.play(local, far)
	game := s.get("list", "player_id", "local").Games[0]
	w.play(round("far", game)) // it is now trending, and one to continue
	w.editGame(game, func(g *plays.Game) { g.Markets, g.Released = []string{"US-PA"}, time.Now().Unix()-1 })
	defer w.editGame(game, func(g *plays.Game) { *g = platform.Catalogue()[game] })
	for player, want := range map[string]bool{"local": true, "far": false, "stranger": false} {
		for call, a := range s.everywhere(player) {
			if slices.Contains(a.offered(), game) != want {
				t.Errorf("%s of %s: offered is not %v", call, player, want)
			}
		}
	}
	if !slices.Contains(s.get("lobby", "player_id", "far", "market", "us-pa").offered(), game) ||
		slices.Contains(s.get("recommendations", "player_id", "local", "market", "US-NJ").Games, game) {
		t.Error("the market in the call does not replace the player's")
	}
}

func checkSuppression(t *testing.T, w *world, s *site) {
	players := []string{dataset.Players[40], "never seen"}
	nothing := func(when string) {
		for _, player := range players {
			for call, a := range s.everywhere(player) {
				if len(a.offered()) > 0 || len(a.Reasons) > 0 || a.Source != recommend.Suppressed {
					t.Errorf("%s, %s of %s is %+v", when, call, player, a)
				}
			}
			if body := s.do("GET", path("player", "player_id", player), "").body; !strings.Contains(body, `"history":[]`) {
				t.Errorf("%s, the player is %s", when, body)
			}
		}
	}
	must(t, w.operator().Suppress(t.Context(), players, player.Forever, ""))
	nothing("after another process's command")
	w.play(round(players[0], dataset.Games[0]), round(players[1], dataset.Games[0]))
	nothing("after more play")

	s.post("players/restore", object{"player_ids": players})
	if got := s.get("list", "player_id", players[0]); got.Source != recommend.Personal {
		t.Errorf("after restore: %+v", got)
	}
	until := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	s.post("players/suppress", object{"player_ids": players, "until": until})
	nothing("in a cool-off")
	if body := s.do("GET", path("player", "player_id", players[0]), "").body; !strings.Contains(body, until) {
		t.Errorf("%s lacks the end, %s", body, until)
	}
	s.post("players/erase", object{"player_ids": players})
	nothing("after erasure")
}

func checkErasure(t *testing.T, _ *world, s *site) {
	player := dataset.Players[41]
	s.post("players/erase", object{"player_ids": []string{player, player}})
	body := s.do("GET", path("player", "player_id", player), "").body
	if !strings.Contains(body, `"history":[]`) || !strings.Contains(body, "erased_at") || s.get("list", "player_id", player).Source != recommend.Popular {
		t.Errorf("after erasure: %s", body)
	}
}

func checkDisabling(t *testing.T, w *world, s *site) {
	game := s.get("list", "player_id", "stranger").Games[1]
	w.play(round("keen", game))
	offers := func() (n int) {
		for _, player := range append([]string{"keen", "stranger"}, dataset.Players[:4]...) {
			for _, a := range s.everywhere(player) {
				if slices.Contains(a.offered(), game) || len(a.Rows) > 0 && a.Rows[2].Because == game {
					n++
				}
			}
		}
		if slices.Contains(s.post("recommendations", object{"k": 500}).Games, game) {
			n++
		}
		return n
	}
	before := offers()
	w.editGame(game, func(g *plays.Game) { g.Disabled = true })
	if n := offers(); n > 0 || before == 0 {
		t.Errorf("another process disabled it: %d offers before, and %d after", before, n)
	}
	if s.post("games/enable", object{"game_id": game}); offers() != before {
		t.Errorf("enabled: %d offers, want %d", offers(), before)
	}
	if s.post("games/disable", object{"game_id": game}); offers() > 0 {
		t.Errorf("disabled: %d offers", offers())
	}
	if body := s.do("GET", "/v1/games", "").body; strings.Count(body, `"enabled":false`) != 1 {
		t.Errorf("want one disabled game in %s", body)
	}
	s.post("games/enable", object{"game_id": game})
}

func checkRollback(t *testing.T, w *world, s *site) {
	old := w.namespace.Serving().Label()
	serves := func(want string) {
		for call, a := range s.everywhere(dataset.Players[0]) {
			if a.Model != want {
				t.Errorf("%s is from %s, want %s", call, a.Model, want)
			}
		}
	}
	next := w.publish(2)
	serves(next)
	w.editGame("since", func(g *plays.Game) { g.Category = "added since" })
	s.post("models/rollback", object{})
	serves(old)
	same(t, "games added since the model", s.get("recommendations", "player_id", dataset.Players[0], "category", "added since").Games, []string{"since"})
	s.post("models/rollback", object{"version": next})
	serves(next)
}

func checkExperiment(t *testing.T, w *world, s *site) {
	if code, _ := s.do("GET", "/v1/experiment", "").fault(); code != "no_experiment" {
		t.Errorf("got %q, want no_experiment", code)
	}
	w.amend(func(d *edition.Draft) {
		must(t, d.StartExperiment("lift", []edition.Arm{{Name: "control", Model: "popular", Weight: 1}, {Name: "model", Model: "current", Weight: 1}}, time.Now().UnixMilli()))
	})
	w.amend(func(*edition.Draft) {})
	seen := map[string]int{}
	for _, player := range dataset.Players[:12] {
		answers := s.everywhere(player)
		arm, lobby := answers["list"].Arm, answers["lobby"]
		seen[arm]++
		for call, a := range answers {
			if a.Arm != arm {
				t.Errorf("%s of %s names arm %q, and the list %q", call, player, a.Arm, arm)
			}
		}
		if like := s.get("similar", "player_id", player, "game_id", dataset.Games[5]); (like.Source == recommend.Popular) != (arm == "control") {
			t.Errorf("in arm %s, similar games are %s", arm, like.Source)
		}
		if arm == "control" && (lobby.Source != recommend.Popular || lobby.Rows[2].Because != "") {
			t.Errorf("the control got a personal lobby: %+v", lobby)
		}
		w.play(round(player, answers["list"].Games[0]))
	}
	report := decode[struct{ Arms []struct{ Players int } }](t, s.do("GET", "/v1/experiment", ""))
	if len(seen) != 2 || report.Arms[0].Players != seen["control"] || report.Arms[1].Players != seen["model"] {
		t.Errorf("the report has %+v, and the lists %v", report, seen)
	}
	w.amend(func(d *edition.Draft) { must(t, d.StopExperiment(time.Now().UnixMilli())) })
	w.amend(func(*edition.Draft) {})
	if body := s.do("GET", "/v1/experiment", "").body; !strings.Contains(body, `"stopped"`) {
		t.Errorf("after the stop: %s", body)
	}
	if body := s.do("GET", "/v1/status", "").body; !strings.Contains(body, `"demo":false`) {
		t.Errorf("the status is %s", body)
	}
}

// Reads that share a round trip must each get their own player's answer.
func checkConcurrentReads(t *testing.T, _ *world, s *site) {
	var readers sync.WaitGroup
	for _, player := range dataset.Players[:24] {
		want, _, _ := strings.Cut(s.do("GET", path("list", "player_id", player), "").body, `"updated_at"`)
		readers.Go(func() {
			for _, call := range slices.Repeat([]string{"list", "recommendations"}, 5) {
				if r := s.do("GET", path(call, "player_id", player), ""); r.status != http.StatusOK || !strings.HasPrefix(r.body, want) {
					t.Errorf("%s of %s is %s, want %s", call, player, r.body, want)
				}
			}
		})
	}
	readers.Wait()
}

func TestAnUnlistedGameIsNewFromItsThirdPlayer(t *testing.T) {
	w := newWorld(t)
	s := w.serve(web.Flags{})
	w.amend(func(d *edition.Draft) { d.Offers.PartialCatalogue = true })
	var interim train.Interim
	for i, want := range []bool{false, false, true} {
		player := fmt.Sprint("first", i)
		w.play(round(player, "unlisted"), round(player, dataset.Games[0]), round("x", dataset.Games[0])) // which leads the trending row
		_, err := interim.Update(t.Context(), w.namespace)
		must(t, err)
		w.amend(func(d *edition.Draft) { d.Renewed = true })
		rows := 0
		for p := range 200 { // it is on trial, and so reaches only some
			if slices.Contains(s.get("lobby", "player_id", fmt.Sprint("stranger", p), "k", "1").Rows[4].Games, "unlisted") {
				rows++
			}
		}
		if rows > 0 != want || rows > 100 {
			t.Errorf("with %d players, it is in %d of 200 new rows", i+1, rows)
		}
	}
}

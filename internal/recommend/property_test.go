package recommend_test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/rules"
)

// unruled returns the model's own order of all the games that a query allows.
func (w *world) unruled(t *rapid.T, q recommend.Query) []string {
	e := prepare(t, w.model, w.catalogue, rules.Set{OnePerFamily: new(false), SinkAfter: new(0), TryEvery: new(0)})
	q.Size = len(w.model.Games)
	return w.mains(recommend.List(e, w.record, q, now).Games())
}

// A spot is a list or a row, as far as the rules tell them apart.
type spot struct {
	q           recommend.Query
	row, source string
	end         int // the last place that a pin may have
}

func (w *world) holds(r rules.Rule, at spot, usually bool) bool {
	return w.inForce(r.When, at.q) && (slices.Contains(r.Rows, at.row) || len(r.Rows) == 0 && usually)
}

// reordered applies the boosts and the rotation.
func (w *world) reordered(order []string, at spot) []string {
	places := map[string]float32{}
	for i, id := range order {
		was, factor := float32(i+1), 1.0
		if places[id] = was; i >= 256 {
			continue
		}
		for _, b := range w.set.Boosts {
			if w.holds(b.Rule, at, at.source != rules.Fixed) && w.matches(b.Match, id) {
				factor *= float64(float32(b.Factor))
			}
		}
		place, free := was, float32(*w.set.SinkAfter)
		if passes := w.record.Impressions.Passes(player.HashOf(id), now/hour*3600); free > 0 && passes > free && at.source != rules.Fixed {
			place += (was + 3) * (passes - free)
		}
		if place /= float32(min(max(factor, 0.05), 20)); place != was {
			places[id] = min(place, 256) + float32(cmp.Compare(place, was))/64
		}
	}
	return slices.SortedStableFunc(slices.Values(order), func(a, b string) int { return cmp.Compare(places[a], places[b]) })
}

// groupsOf returns the counts that a game adds to, and for each how many it may reach.
func (w *world) groupsOf(id string, at spot) map[string]int {
	g, groups := w.catalogue[id], map[string]int{}
	for _, c := range w.set.Caps {
		name := map[string]string{"provider": g.Provider, "category": g.Category, "": "all"}[c.Per]
		if name != "" && w.holds(c.Rule, at, at.source != rules.Fixed) && w.matches(c.Match, id) {
			groups[c.Name+name] = c.Most
		}
	}
	if g.Family != "" && *w.set.OnePerFamily && at.source != rules.Fixed {
		groups[g.Family] = 1
	}
	return groups
}

// arranged applies all the rules to a source's order, looking at every game for every place.
// Tries are drawn by lot, so it takes those from tried.
func (w *world) arranged(order []string, at spot, size int, tried func(place int, left []string) string) (list []string) {
	left, counts, groups := w.reordered(order, at), map[string]int{}, map[string]map[string]int{}
	for _, id := range left {
		groups[id] = w.groupsOf(id, at)
	}
	take := func(id string) {
		left = slices.DeleteFunc(left, func(other string) bool { return other == id })
		for group := range groups[id] {
			counts[group]++
		}
	}
	var pins []rules.Pin
	for _, p := range slices.SortedStableFunc(slices.Values(w.set.Pins), func(a, b rules.Pin) int { return a.Place - b.Place }) {
		if p.Game = w.main(p.Game); w.pinHolds(p, at) && slices.Contains(left, p.Game) {
			take(p.Game)
			pins = append(pins, p)
		}
	}
	tier := func(id string) (tier int) {
		for group, most := range groups[id] {
			if group == w.catalogue[id].Family {
				tier += counts[group]
			} else {
				tier += 10_000 * (counts[group] / most)
			}
		}
		return tier
	}
	for len(list) < size && len(left)+len(pins) > 0 {
		if len(pins) > 0 && (pins[0].Place <= len(list)+1 || len(left) == 0) {
			list, pins = append(list, pins[0].Game), pins[1:]
			continue
		}
		best, lowest := "", math.MaxInt
		for _, id := range left {
			if t := tier(id); t < lowest {
				best, lowest = id, t
			}
		}
		if id := tried(len(list), left); id != "" && tier(id) == lowest {
			best = id
		}
		take(best)
		list = append(list, best)
	}
	return list
}

// triesOf accepts a game of the list as a try if the rules for tries allow it there.
func (w *world) triesOf(list []string, isTry func(place int) bool) func(int, []string) string {
	last := math.MinInt32
	return func(place int, left []string) string {
		every := *w.set.TryEvery
		if every == 0 || w.record.Impressions.Len() == 0 || place < 2 || place >= len(list) || place < last+every || !isTry(place) ||
			!slices.Contains(left, list[place]) || w.model.PlayersOf(list[place]) >= plays.Established {
			return ""
		}
		last = place
		return list[place]
	}
}

// movesOf checks a list's scores and reasons, and returns what has moved the game in each place.
func (w *world) movesOf(t *rapid.T, list recommend.Listing) []string {
	if !slices.IsSortedFunc(list.Scores, func(a, b float32) int { return cmp.Compare(b, a) }) {
		t.Fatalf("the scores rise: %v", list.Scores)
	}
	var moves []string
	for i, reasons := range recommend.Explain(w.record, list) {
		var sum, size float64
		moves = append(moves, "")
		for _, r := range reasons {
			if sum, size = sum+float64(r.Score), size+math.Abs(float64(r.Score)); recommend.IsMove(&r) {
				moves[i] = r.Term
			}
		}
		if math.Abs(sum-float64(list.Scores[i])) > 2e-3*(1+size) {
			t.Fatalf("the reasons of place %d sum to %v, and its score is %v: %+v", i, sum, list.Scores[i], reasons)
		}
	}
	if len(moves) != len(list.Scores) {
		t.Fatalf("%d of %d games have reasons", len(moves), len(list.Scores))
	}
	return moves
}

func TestAListFollowsEveryRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		for range 3 {
			q := w.drawQuery()
			allowed := w.offerable(q)
			if w.oneIn(4) {
				q.Games = w.someOf(w.model.Games, 200)
				given := w.mains(q.Games)
				maps.DeleteFunc(allowed, func(id string, _ bool) bool { return !slices.Contains(given, id) })
			} else if !q.IncludePlayed {
				maps.DeleteFunc(allowed, func(id string, _ bool) bool { return w.hasPlayed(id) })
			}
			order := w.unruled(t, q)
			if !slices.Equal(slices.Sorted(slices.Values(order)), slices.Sorted(maps.Keys(allowed))) {
				t.Fatalf("%+v has the games %q, and those allowed are %v", q, order, allowed)
			}

			list := recommend.List(w.edition, w.record, q, now)
			got, moves := w.mains(list.Games()), w.movesOf(t, list)
			want := w.arranged(order, spot{q, rules.List, rules.Recommended, math.MaxInt}, q.Size, w.triesOf(got, func(i int) bool { return moves[i] == recommend.TermTry }))
			if !slices.Equal(got, want) || len(got) != min(q.Size, len(allowed)) {
				t.Fatalf("%+v under %+v\n got %q\nwant %q", q, w.set, got, want)
			}
			last := -1
			for i, id := range got {
				if was := slices.Index(order, id); moves[i] == "" && was < last {
					t.Fatalf("%s has fallen behind a game, and neither has a reason for it: %q", id, moves)
				} else if moves[i] == "" {
					last = was
				}
				if len(q.Games) > 0 && !slices.Contains(q.Games, list.Games()[i]) {
					t.Fatalf("%s was not given", list.Games()[i])
				}
			}

			page := q
			page.Offset = w.IntN(q.Size)
			page.Size = 1 + w.IntN(q.Size-page.Offset)
			paged := recommend.List(w.edition, w.record, page, now)
			if want := list.Games()[min(page.Offset, len(got)):min(page.Offset+page.Size, len(got))]; !slices.Equal(paged.Games(), want) {
				t.Fatalf("the page at %d is %q, want %q", page.Offset, paged.Games(), want)
			}
			w.movesOf(t, paged)
		}
	})
}

func (w *world) spotOf(row rules.Row, q recommend.Query) spot {
	return spot{q, row.Name, row.Source, cmp.Or(q.Size, row.Size, 10)}
}

func (w *world) pinHolds(p rules.Pin, at spot) bool {
	return p.Place <= at.end && w.holds(p.Rule, at, at.source == rules.Recommended)
}

// sourceOf returns the games that a row may have, in their order before the rules.
func (w *world) sourceOf(t *rapid.T, row rules.Row, got recommend.Row, q recommend.Query, trending []string) (order []string) {
	allowed := w.offerable(q)
	maps.DeleteFunc(allowed, func(id string, _ bool) bool { return !w.matches(row.Match, id) })
	switch row.Source {
	case rules.Recommended:
		q.IncludePlayed = q.IncludePlayed || row.IncludePlayed
		q.Exclude = slices.DeleteFunc(slices.Clone(w.model.Games), func(id string) bool { return allowed[w.main(id)] })
		order = w.unruled(t, q)
	case rules.BecauseYouPlayed:
		e := prepare(t, w.model, w.catalogue, rules.Set{OnePerFamily: new(false), SinkAfter: new(0)})
		like, _ := recommend.Similar(e, w.record, got.Because, recommend.Query{Player: q.Player, Market: q.Market, Size: len(w.model.Games)}, now)
		order = slices.DeleteFunc(like.Games(), func(id string) bool { return w.hasPlayed(id) && !q.IncludePlayed })
	case rules.Trending:
		order = trending
	case rules.Fixed:
		order = row.Games
	case rules.New:
		order = slices.DeleteFunc(slices.Clone(w.model.Games), func(id string) bool {
			return w.catalogue[id].SameAs != "" || w.catalogue[id].Released <= (now-90*day)/1000
		})
		slices.SortStableFunc(order, func(a, b string) int { return cmp.Compare(w.catalogue[b].Released, w.catalogue[a].Released) })
	}
	for _, p := range w.set.Pins { // a pin can bring a game into a row that no model orders
		if row.Source != rules.Recommended && row.Source != rules.BecauseYouPlayed && w.pinHolds(p, w.spotOf(row, q)) {
			order = append(slices.Clip(order), p.Game)
		}
	}
	return slices.DeleteFunc(w.mains(order), func(id string) bool {
		defer delete(allowed, id)
		return !allowed[id]
	})
}

// keptForLater returns the games that are pinned in one of rows, but not in the first.
func (w *world) keptForLater(rows []rules.Row, q recommend.Query) (kept []string) {
	for _, p := range w.set.Pins {
		if slices.IndexFunc(rows, func(row rules.Row) bool {
			refused := row.Source == rules.Recommended && w.hasPlayed(w.main(p.Game)) && !q.IncludePlayed && !row.IncludePlayed
			return w.pinHolds(p, w.spotOf(row, q)) && w.matches(row.Match, w.main(p.Game)) && !refused && row.Source != rules.BecauseYouPlayed
		}) > 0 {
			kept = append(kept, p.Game)
		}
	}
	return kept
}

func TestEachRowOfALobbyFollowsEveryRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.set.TryEvery = new(0) // a row has no reasons to tell a try by
		w.edition = prepare(t, w.model, w.catalogue, w.set)
		q, trending := w.drawQuery(), w.someOf(w.model.Games, 600)
		q.Size = oneOf(w, []int{0, 0, 3, 40})
		rows := slices.DeleteFunc(slices.Clone(w.set.Rows), func(row rules.Row) bool { return !w.inForce(row.When, q) })
		page := recommend.Lobby(w.edition, w.record, q, trending, now)
		if len(page.Rows) != len(rows) {
			t.Fatalf("%d rows, want %d", len(page.Rows), len(rows))
		}
		own := q
		own.Size = len(w.model.Games)
		for i, row := range rows {
			got, size := page.Rows[i], cmp.Or(q.Size, row.Size, 10)
			var want []string
			if row.Source == rules.ContinuePlaying {
				allowed := w.offerable(q)
				want = slices.DeleteFunc(recommend.Resume(w.edition, w.record, own, now), func(id string) bool {
					return !allowed[id] || !w.hasPlayed(id) || !w.matches(row.Match, id)
				})
				want = want[:min(size, len(want))]
			} else {
				forRow := q
				forRow.Exclude = slices.Concat(q.Exclude, w.keptForLater(rows[i:], q))
				want = w.arranged(w.sourceOf(t, row, got, forRow, trending), w.spotOf(row, q), size, func(int, []string) string { return "" })
			}
			if got.Name != row.Name || !slices.Equal(got.Games, want) {
				t.Fatalf("%+v under %+v\n got %q\nwant %q", row, w.set, got.Games, want)
			}
			q.Exclude = append(slices.Clip(q.Exclude), got.Games...)
		}
	})
}

func TestNoRuleReachesASuppressedPlayer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		player.Apply(w.record, player.Suppress{Until: player.Forever, At: now}, now)
		q := recommend.Query{Player: "p", Games: w.model.Games[:w.IntN(5)]}
		like, _ := recommend.Similar(w.edition, w.record, w.model.Games[0], q, now)
		offered := slices.Concat(recommend.List(w.edition, w.record, q, now).Games(), like.Games(), recommend.Resume(w.edition, w.record, q, now))
		for _, row := range recommend.Lobby(w.edition, w.record, q, w.model.Games, now).Rows {
			offered = append(offered, row.Games...)
		}
		if len(offered) > 0 {
			t.Fatalf("they are offered %q", offered)
		}
	})
}

func TestWhyAgreesWithTheList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		q := w.drawQuery()
		list, allowed, order := recommend.List(w.edition, w.record, q, now), w.offerable(q), w.unruled(t, q)
		moves := w.movesOf(t, list)
		for _, id := range slices.Concat(w.someOf(w.model.Games, 10), order[:min(len(order), 10)]) {
			v, main := recommend.Why(w.edition, w.record, id, q, nil, now), w.main(id)
			var want []string
			switch place := slices.Index(list.Games(), main); {
			case v.Place != place+1 || v.Listed != (place >= 0) || v.Message == "":
			case place >= 0:
				want = []string{cmp.Or(moves[place], "ranked")}
			case !allowed[main]:
				want = []string{"disabled", "not_released", "not_in_market", "blocked_in_market", "filtered", "excluded"}
			case w.hasPlayed(main) && !q.IncludePlayed:
				want = []string{"played"}
			case slices.Index(order, main) >= q.Size:
				want = []string{"outranked"}
			default:
				want = []string{"boost", "cap", "family", "passed_over", "displaced", "pin"}
			}
			if !slices.Contains(want, v.Reason) {
				t.Fatalf("%+v, want one of %q", v, want)
			}
		}
	})
}

func TestPlayUnderEitherNameGivesOneList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		named, joined := new(player.Record), new(player.Record)
		for range w.IntN(30) {
			at := now - w.Int64N(3*day)
			round := player.Round{Game: oneOf(w, w.model.Games[:min(len(w.model.Games), 40)]), Rounds: 1, Millis: 1 + w.Int64N(900_000), Time: at, Stamp: at}
			player.Apply(named, &round, now)
			round.Game = w.main(round.Game)
			player.Apply(joined, &round, now)
		}
		q := w.drawQuery()
		got, want := recommend.List(w.edition, named, q, now), recommend.List(w.edition, joined, q, now)
		if !slices.Equal(got.Games(), want.Games()) || !slices.Equal(got.Scores, want.Scores) {
			t.Fatalf("got %q, want %q", got.Games(), want.Games())
		}
		data := func(r *player.Record, c plays.Catalogue) *plays.Dataset {
			return player.Dataset(map[string]*player.Record{"p": r}, c)
		}
		if got, want := data(named, w.catalogue), data(joined, nil); !slices.Equal(got.Games, want.Games) || !slices.Equal(got.Seconds, want.Seconds) || !slices.Equal(got.Visits, want.Visits) {
			t.Fatalf("training sees %+v, want %+v", got, want)
		}
	})
}

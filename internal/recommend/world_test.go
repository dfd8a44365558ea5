package recommend_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"pgregory.net/rapid"

	"foldin/internal/edition"
	"foldin/internal/model"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/rules"
	"foldin/internal/sim"
)

const (
	now  = 1_800_000_000_000
	hour = 3_600_000
	day  = 24 * hour
)

var (
	markets    = []string{"", "US-NJ", "US-PA", "SE"}
	categories = []string{"slots", "live", "bingo"}
	tags       = []string{"fast", "calm", "new", "dark"}
)

// models has one of each way to rank: by popularity, by whole scores, by pruned candidates, and in time.
var models = sync.OnceValue(func() (all []*model.Model) {
	for _, games := range []int{12, 90, 1000} {
		d := sim.New(sim.Config{Players: 800, Games: games, Seed: 1}).Dataset()
		settings := model.Defaults(model.KindBlend)
		settings.Factors, settings.Iterations = 8, 3
		inTime, err := model.Fit(context.Background(), d, settings, nil)
		if err != nil || inTime.Sequence == nil {
			panic(fmt.Sprint("no model that ranks in time: ", err))
		}
		timeless := *inTime
		timeless.Sequence = nil
		all = append(all, inTime, &timeless, model.Popular(d))
	}
	return all
})

func prepare(t rapid.TB, m *model.Model, catalogue plays.Catalogue, set rules.Set) *recommend.Edition {
	t.Helper()
	c := edition.Content{Catalogue: catalogue, Model: "m", Rules: set}
	e, err := edition.New(now, c, func(string) (*model.Model, error) { return m, nil })
	if err != nil {
		t.Fatal(err)
	}
	return recommend.Prepare(e)
}

// A world is a random catalogue, rules and player. Its draws come from one seed, since
// a thousand games are too many for rapid to draw one by one.
type world struct {
	*rand.Rand
	model     *model.Model
	catalogue plays.Catalogue
	providers []string
	set       rules.Set
	record    *player.Record
	edition   *recommend.Edition
}

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func oneOf[T any](w *world, values []T) T { return values[w.IntN(len(values))] }

func (w *world) someOf(names []string, most int) (some []string) {
	for range 1 + w.IntN(most) {
		some = append(some, oneOf(w, names))
	}
	return some
}

func newWorld(t *rapid.T) *world {
	w := &world{Rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), record: new(player.Record)}
	w.model = oneOf(w, models())
	w.drawCatalogue()
	w.drawRules()
	if err := w.set.Check(); err != nil {
		t.Fatal(err)
	}
	w.edition = prepare(t, w.model, w.catalogue, w.set)
	w.drawPlayer()
	return w
}

func (w *world) drawCatalogue() {
	w.catalogue = plays.Catalogue{}
	for i := range 1 + w.IntN(30) {
		w.providers = append(w.providers, fmt.Sprint("studio ", i))
	}
	games, families := w.model.Games, oneOf(w, []int{0, 2, 10, 300})
	for i, id := range games {
		g := plays.Game{Category: oneOf(w, categories), Tags: w.someOf(tags, 2), Disabled: w.oneIn(20), Released: now/1000 - int64(w.IntN(200))*day/1000 + 5*day/1000}
		if !w.oneIn(50) {
			g.Provider = w.providers[min(w.IntN(len(w.providers)), w.IntN(len(w.providers)))]
		}
		if families > 0 && !w.oneIn(8) {
			g.Family = fmt.Sprint("family ", w.IntN(families))
		}
		if w.oneIn(10) {
			g.Markets = w.someOf(markets[1:], 2)
		}
		if w.oneIn(20) {
			g.BlockedMarkets = []string{oneOf(w, []string{"US", "SE"})}
		}
		if i > 0 && w.oneIn(10) {
			g.SameAs = oneOf(w, games[:i])
		}
		w.catalogue[id] = g
	}
}

func (w *world) drawFilter() (f rules.Filter) {
	if w.oneIn(3) {
		f.Categories = w.someOf(categories, 2)
	}
	if w.oneIn(4) {
		f.Providers = w.someOf(w.providers, 3)
	}
	if w.oneIn(4) {
		f.Tags = w.someOf(tags, 2)
	}
	return f
}

func (w *world) drawMatch() (m rules.Match) {
	for m.MatchesAll() {
		if m.Filter = w.drawFilter(); w.oneIn(4) {
			m.Games = w.someOf(w.model.Games, 40)
		}
	}
	return m
}

func (w *world) drawWhen() (when rules.When) {
	if w.oneIn(5) {
		when.Markets = w.someOf([]string{"US", "US-NJ", "SE"}, 2)
	}
	if w.oneIn(5) {
		when.From = rules.Time(now/1000 - 1 + w.IntN(3))
	} else if w.oneIn(4) {
		when.Until = rules.Time(now/1000 - 1 + w.IntN(3))
	}
	return when
}

func (w *world) drawRules() {
	w.set = rules.Set{Version: rules.Version, OnePerFamily: new(!w.oneIn(4)), SinkAfter: new(w.IntN(4)), TryEvery: new(oneOf(w, []int{0, 5, 10}))}
	places := []string{rules.List}
	for i := range 1 + w.IntN(8) {
		row := rules.Row{Name: fmt.Sprint("row ", i), Size: w.IntN(15), When: w.drawWhen()}
		row.Source = oneOf(w, []string{rules.Recommended, rules.Recommended, rules.ContinuePlaying, rules.BecauseYouPlayed, rules.Trending, rules.New, rules.Fixed})
		if w.oneIn(2) {
			row.Match = w.drawMatch()
		}
		if row.IncludePlayed = row.Source == rules.Recommended && w.oneIn(4); row.Source == rules.Fixed {
			row.Games = w.someOf(w.model.Games, 30)
		}
		if w.set.Rows = append(w.set.Rows, row); row.Source != rules.ContinuePlaying {
			places = append(places, row.Name)
		}
	}
	rule := func() rules.Rule {
		r := rules.Rule{Name: fmt.Sprint("rule ", len(w.set.Rules())), When: w.drawWhen()}
		if w.oneIn(4) {
			r.Rows = w.someOf(places, 2)
		}
		return r
	}
	for range w.IntN(2) * w.IntN(5) {
		w.set.Pins = append(w.set.Pins, rules.Pin{Rule: rule(), Game: oneOf(w, w.model.Games), Place: 1 + w.IntN(12)})
	}
	for range w.IntN(2) * w.IntN(4) {
		w.set.Boosts = append(w.set.Boosts, rules.Boost{Rule: rule(), Match: w.drawMatch(), Factor: oneOf(w, []float64{0.05, 0.5, 1.5, 2, 8, 20})})
	}
	for range w.IntN(2) * w.IntN(4) {
		c := rules.Cap{Rule: rule(), Per: oneOf(w, []string{"provider", "provider", "category", ""}), Most: 1 + w.IntN(4)}
		if c.Per == "" || w.oneIn(4) {
			c.Match = w.drawMatch()
		}
		w.set.Caps = append(w.set.Caps, c)
	}
}

func (w *world) drawPlayer() {
	market := oneOf(w, markets)
	for range w.IntN(4) * w.IntN(8) {
		at := now - 2*day - w.Int64N(30*day)
		player.Apply(w.record, &player.Round{Game: oneOf(w, w.model.Games), Market: market, Rounds: 5, Millis: 300_000, Time: at, Stamp: at}, now)
	}
	for i := range w.IntN(2) * w.IntN(12) {
		at := now - day + int64(i)*hour
		if shown := recommend.List(w.edition, w.record, recommend.Query{Player: "p", Size: 1 + w.IntN(40)}, at).Games(); len(shown) > 0 {
			player.Apply(w.record, &player.Impression{Shown: shown, At: at}, at)
		}
	}
}

func (w *world) drawQuery() recommend.Query {
	q := recommend.Query{Player: "p", Size: oneOf(w, []int{1, 5, 20, 70, 300}), Filter: w.drawFilter(), IncludePlayed: w.oneIn(4)}
	if w.oneIn(4) {
		q.Market = oneOf(w, markets)
	}
	if w.oneIn(3) {
		q.Exclude = w.someOf(w.model.Games, 10)
	}
	return q
}

// What follows says what the docs say, as plainly as it can, and shares no code with the package.

func (w *world) main(id string) string {
	for w.catalogue[id].SameAs != "" {
		id = w.catalogue[id].SameAs
	}
	return id
}

func (w *world) mains(ids []string) (mains []string) {
	for _, id := range ids {
		mains = append(mains, w.main(id))
	}
	return mains
}

func (w *world) market(q recommend.Query) string { return cmp.Or(q.Market, w.record.Market) }

func (w *world) hasPlayed(id string) bool {
	return slices.ContainsFunc(w.record.Streamed, func(p plays.Play) bool { return w.main(p.Game) == id })
}

// offerable returns the main ids that the catalogue and the query allow.
func (w *world) offerable(q recommend.Query) map[string]bool {
	market, allowed := w.market(q), map[string]bool{}
	for id, g := range w.catalogue {
		if g.SameAs == "" && g.Released <= now/1000 && w.matches(rules.Match{Filter: q.Filter}, id) {
			allowed[id] = true
		}
	}
	for id, g := range w.catalogue {
		blocked := len(g.BlockedMarkets) > 0 && (market == "" || market[:2] == g.BlockedMarkets[0])
		if g.Disabled || blocked || len(g.Markets) > 0 && !slices.Contains(g.Markets, market) || slices.Contains(q.Exclude, id) {
			delete(allowed, w.main(id))
		}
	}
	return allowed
}

func (w *world) matches(m rules.Match, id string) bool {
	among := func(names []string, own ...string) bool {
		return len(names) == 0 || slices.ContainsFunc(own, func(name string) bool { return slices.Contains(names, name) })
	}
	g := w.catalogue[id]
	return among(m.Categories, g.Category) && among(m.Providers, g.Provider) && among(m.Tags, g.Tags...) && among(w.mains(m.Games), id)
}

func (w *world) inForce(when rules.When, q recommend.Query) bool {
	market := w.market(q)
	inMarket := len(when.Markets) == 0 || market != "" && (slices.Contains(when.Markets, market) || slices.Contains(when.Markets, market[:2]))
	return inMarket && when.From <= now/1000 && (when.Until == 0 || when.Until > now/1000)
}

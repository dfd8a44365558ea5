package sim

import (
	"cmp"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"foldin/internal/plays"
)

func TestVisitsAddUpToTheHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := New(Config{Players: 10, Games: rapid.IntRange(1, 100).Draw(t, "games"), Seed: rapid.Uint64().Draw(t, "seed")})
		catalogue := p.Catalogue()
		for past := range p.Pasts() {
			var sum plays.History
			for i, v := range past.Visits {
				if v.Rounds < 1 || v.Millis < 1 || v.Last < catalogue[v.Game].Released || v.Last > p.end || i > 0 && v.Last < past.Visits[i-1].Last {
					t.Fatalf("%s has the bad visit %+v", past.Player, v)
				}
				v.First = v.Last
				sum = sum.Add(v)
			}
			if !reflect.DeepEqual(sum, past.History) {
				t.Fatalf("the visits add up to %v, and the history is %v", sum, past.History)
			}
		}
	})
}

// share counts how often something holds.
type share struct{ yes, all float64 }

func (s *share) add(holds bool) {
	if s.all++; holds {
		s.yes++
	}
}

func (s *share) value() float64 { return s.yes / s.all }

func TestPastHasMoodsAndFavourites(t *testing.T) {
	p := New(Config{Players: 1000})
	catalogue := p.Catalogue()
	var within, between, returns, toFavourite, toAny share
	for past := range p.Pasts() {
		favourite := slices.MaxFunc(past.History, func(a, b plays.Play) int { return cmp.Compare(a.Millis, b.Millis) }).Game
		seen := map[string]bool{past.Visits[0].Game: true}
		for i, v := range past.Visits[1:] {
			before := past.Visits[i]
			if same := catalogue[v.Game].Category == catalogue[before.Game].Category; v.Last-before.Last <= longestVisit {
				within.add(same)
			} else {
				between.add(same)
			}
			if returns.add(seen[v.Game]); seen[v.Game] {
				toFavourite.add(v.Game == favourite)
				toAny.add(v.Game == past.History[0].Game)
			}
			seen[v.Game] = true
		}
	}
	if within.all < between.all/2 || within.value() < 0.9 || between.value() > 0.6 {
		t.Errorf("the category stays in %v steps within a session, and %v between two", within, between)
	}
	if returns.value() < 0.6 || returns.value() > 0.8 || toFavourite.value() < 3*toAny.value() {
		t.Errorf("%.2f of visits are returns: %.2f of them to the longest game, and %.2f to another", returns.value(), toFavourite.value(), toAny.value())
	}
}

func TestTastesDriftTowardsTheMainStyle(t *testing.T) {
	p := New(Config{Players: 500})
	m, player := p.newMemory(), 0
	var correlations []float64
	for past := range p.Pasts() {
		who, games := m.recall(player)
		if player++; len(games) < 10 || who.main == who.side {
			continue
		}
		var lean, first []float64
		for i, g := range games {
			lean, first = append(lean, float64(who.main.liking[g.number]-who.side.liking[g.number])), append(first, float64(past.History[i].First))
		}
		correlations = append(correlations, stat.Correlation(lean, first, nil))
	}
	if mean := stat.Mean(correlations, nil); !(mean > 0.2) {
		t.Errorf("a game's leaning to the main style and its first play correlate by %.2f", mean)
	}
}

func TestLiveSessionsHaveMoodsAndFavourites(t *testing.T) {
	p := New(Config{Players: 1})
	m := p.newMemory()
	who, past := m.recall(0)
	past = slices.DeleteFunc(past, func(g pastGame) bool { return !p.games[g.number].offeredIn(who.market) })
	often := slices.MaxFunc(past, func(a, b pastGame) int { return cmp.Compare(a.visits, b.visits) })
	seldom := slices.MinFunc(past, func(a, b pastGame) int { return cmp.Compare(a.visits, b.visits) })
	var within share
	moods, picks := map[int]bool{}, map[int]int{}
	for range 5000 {
		mood := p.mood(&who, past, m.rand)
		game := p.pick(&who, past, mood, m.rand)
		within.add(p.games[game].category == mood)
		moods[mood] = true
		picks[game]++
	}
	if within.value() < 0.85 || len(moods) != len(categories) || picks[often.number] < 2*picks[seldom.number] {
		t.Errorf("%.2f of games are in the mood, of %d moods; the favourite has %d picks, and the least visited game %d",
			within.value(), len(moods), picks[often.number], picks[seldom.number])
	}
}

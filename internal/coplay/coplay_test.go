package coplay

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"foldin/internal/plays"
	"foldin/internal/sim"
)

func table(t *testing.T, d *plays.Dataset, l limits) *Table {
	counts, err := countWithin(t.Context(), d, l)
	if err != nil {
		t.Fatal(err)
	}
	table, err := counts.Table(t.Context(), 0.5)
	if err != nil {
		t.Fatal(err)
	}
	if err := table.Check(); err != nil {
		t.Fatal(err)
	}
	return table
}

func near(got float32, want float64) bool {
	return math.Abs(float64(got)-want) <= 1e-5+math.Abs(want)/200
}

// together returns C from its definition.
func together(d *plays.Dataset) *mat.Dense {
	c := mat.NewDense(len(d.Games), len(d.Games), nil)
	var pairs float64
	for p := range d.Players {
		if games, _ := d.Row(p); len(games) > 1 {
			pairs += float64(len(games))
			for _, j := range games {
				for _, g := range games {
					c.RawRowView(int(j))[g] += 1 / float64(len(games)+20)
				}
			}
		}
	}
	c.Scale(pairs/c.Trace(), c)
	return c
}

func TestTableHoldsRidgeRegressionsAndLifts(t *testing.T) {
	d := sim.New(sim.Config{Players: 500, Games: 30, Pairs: 3000}).Dataset()
	got, c, n := table(t, d, standard), together(d), len(d.Games)
	for g := range n {
		left, right := mat.DenseCopyOf(c), mat.VecDenseCopyOf(c.ColView(g))
		for j := range n { // g may not explain itself
			left.Set(j, g, 0)
			left.Set(g, j, 0)
			left.Set(j, j, c.At(j, j)+0.5*(c.At(j, j)+50))
		}
		right.SetVec(g, 0)
		var links mat.VecDense
		if err := links.SolveVec(left, right); err != nil {
			t.Fatal(err)
		}
		for j := range n {
			rate := float64(got.Rates[g])
			want := ((c.At(j, g)+10*rate)/(c.At(j, j)+10) - rate) / (rate + Floor)
			if j == g {
				want = 0
			}
			if link, lift := got.At(int32(j), int32(g)); !near(link, links.AtVec(j)) || !near(lift, want) {
				t.Fatalf("%d to %d is %g, %g, want %g, %g", j, g, link, lift, links.AtVec(j), want)
			}
		}
	}
}

func TestSparseTableKeepsTheStrongestPairs(t *testing.T) {
	d := sim.New(sim.Config{Players: 2000, Games: 90, Pairs: 20_000}).Dataset()
	dense, n := table(t, d, standard), int32(len(d.Games))
	sparse := table(t, d, limits{head: 100, row: 50, pairs: 10 * int(n)})
	for j := range n {
		var kept, dropped []float32
		for g := range n {
			link, lift := dense.At(j, g)
			s := strength(link, lift*(dense.Rates[g]+Floor))
			if a, b := sparse.At(j, g); a == link && b == lift && g != j {
				kept = append(kept, s)
			} else {
				dropped = append(dropped, s)
			}
		}
		if len(kept) != 10 || slices.Min(kept) < 0.99*slices.Max(dropped) {
			t.Fatalf("row %d kept %v and dropped %v", j, kept, dropped)
		}
	}
}

func TestPlainSumsMatchWholeOnes(t *testing.T) {
	d := sim.New(sim.Config{Players: 500, Games: 90, Pairs: 5000}).Dataset()
	sparse := table(t, d, limits{head: 100, row: 30, pairs: 1 << 20})
	plain, whole, played, weights := sparse.NewSums(), sparse.NewSums(), []int32{3, 89, 0}, []float32{0.5, 2, 1}
	sparse.SumPlain(plain, []int32{7}, []float32{1}) // which must leave no trace
	sparse.SumPlain(plain, played, weights)
	sparse.Sum(whole, played, weights)
	if !slices.Equal(plain.Links, whole.Links) || !slices.Equal(plain.Lifts, whole.Lifts) {
		t.Errorf("got %v, want %v", plain, whole)
	}
}

func TestRareGamesGetTrueLiftsAndLinksOfTheSameSign(t *testing.T) {
	d := sim.New(sim.Config{Players: 2000, Games: 90, Pairs: 20_000}).Dataset()
	dense, sparse := table(t, d, standard), table(t, d, limits{head: 20, row: 15, pairs: 1000_000})
	counts := d.Counts()
	j := int32(slices.Index(counts, slices.Min(counts)))
	row := sparse.Columns[sparse.Start[j]:sparse.Start[j+1]]
	if len(row) != 15 {
		t.Fatalf("the rarest game has %d pairs", len(row))
	}
	for _, g := range row {
		_, want := dense.At(j, g)
		if link, lift := sparse.At(j, g); lift != want || link*lift <= 0 {
			t.Errorf("%d to %d is %g, %g, want the lift %g", j, g, link, lift, want)
		}
	}
}

func TestHugeHistoriesAreSampled(t *testing.T) {
	b := plays.NewBuilder(nil, 0)
	var h plays.History
	for g := range 5000 {
		h = append(h, plays.Play{Game: fmt.Sprintf("%04d", g), Millis: 1})
	}
	b.Add("a", h)
	b.Add("b", h)
	a := newAudience(b.Dataset())
	for _, row := range a.rows {
		if len(slices.Compact(slices.Clone(row))) != longest || row[longest-1] < 4990 {
			t.Errorf("the sample is %v", row)
		}
	}
}

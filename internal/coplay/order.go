package coplay

import (
	"cmp"
	"context"
	"math"
	"slices"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

const (
	window    = 10      // moves, beyond which one game says nothing of another
	fading    = 0.65    // what is left of a pair's weight for each move in between
	fewMoves  = 5       // added to a game's own, so that one chance pair is no certainty
	orderRow  = 96      // pairs in one row of a sparse table
	stepsFrom = 32      // the strongest pairs of a game, through which two steps are taken
	mostMoves = 2 << 20 // that are counted; beyond it, players are left out evenly
)

// Order returns two tables of what is played near what, in time. Their Rates are 0.
//
// In steps, row j has how often g came soon after j, and how often soon before,
// each over the root of the product of the two games' moves. In detours it has how
// strongly g is reached in two such steps: both forward, and either way.
func Order(ctx context.Context, d *plays.Dataset) (steps, detours *Table, err error) {
	games, paths := len(d.Games), newPaths(d)
	keep := min(orderRow, standard.pairs/2/max(games, 1))
	if games <= standard.dense {
		keep = games
	}
	near := eachRow(ctx, games, keep, paths.addRow)
	strong := eachRow(ctx, games, stepsFrom, func(row *rowSums, j int32) {
		for _, e := range near[j] {
			row.add(e.game, e.a, e.b)
		}
	})
	far := eachRow(ctx, games, keep, func(row *rowSums, j int32) {
		for _, first := range strong[j] {
			for _, second := range strong[first.game] {
				row.add(second.game, first.a*second.a, (first.a+first.b)*(second.a+second.b))
			}
		}
	})
	return tableOf(near), tableOf(far), ctx.Err()
}

// paths is the players' moves, end to end, with the places of each game's.
type paths struct {
	moves  []plays.Stop // players are parted by a 0
	places [][]int32
	scales []float32 // by game
}

func newPaths(d *plays.Dataset) *paths {
	p := &paths{moves: []plays.Stop{0}, places: make([][]int32, len(d.Games))}
	var own []plays.Stop
	for player := 0; player < len(d.Players); player += 1 + (len(d.Game)+len(d.Visits))/mostMoves {
		own = slices.CompactFunc(d.Moves(own, player), func(a, b plays.Stop) bool { return a.Game() == b.Game() })
		if len(own) < 2 {
			continue
		}
		for _, move := range own {
			p.places[move.Game()] = append(p.places[move.Game()], int32(len(p.moves)))
			p.moves = append(p.moves, move)
		}
		p.moves = append(p.moves, 0)
	}
	for _, places := range p.places {
		p.scales = append(p.scales, float32(1/math.Sqrt(float64(len(places)+fewMoves))))
	}
	return p
}

// addRow adds what came after and before game j. Two moves at one time have no
// order, and count half each way: their numbers must not pass for one.
func (p *paths) addRow(row *rowSums, j int32) {
	for _, place := range p.places[j] {
		at := p.moves[place].At()
		for _, direction := range [2]int32{1, -1} {
			weight := p.scales[j]
			for i, left := place+direction, window; left > 0 && p.moves[i] != 0; i, left = i+direction, left-1 {
				g := p.moves[i].Game()
				after := float32(1+cmp.Compare(p.moves[i].At(), at)) / 2
				row.add(g, after*weight*p.scales[g], (1-after)*weight*p.scales[g])
				weight *= fading
			}
		}
	}
}

// cell is a game in a row, with its two numbers.
type cell struct {
	game int32
	a, b float32
}

// rowSums is one row while it is added up. No number is below zero.
type rowSums struct {
	cells []cell // by game
	met   []int32
}

func (r *rowSums) add(g int32, a, b float32) {
	c := &r.cells[g]
	if c.game == 0 { // which here only marks the cell as met
		c.game, r.met = 1, append(r.met, g)
	}
	c.a, c.b = c.a+a, c.b+b
}

// eachRow returns the keep strongest cells of each row that fill adds up, without
// the row's own game, in rising order of game.
func eachRow(ctx context.Context, games, keep int, fill func(row *rowSums, j int32)) [][]cell {
	rows := make([][]cell, games)
	kernel.Parallel(games, 16, func() func(from, to int) {
		sums, strengths := rowSums{cells: make([]cell, games)}, make([]float32, kernel.Pad(games))
		var top kernel.Top
		var row []cell
		return func(from, to int) {
			for j := int32(from); j < int32(to) && ctx.Err() == nil; j++ {
				fill(&sums, j)
				row = row[:0]
				for _, g := range sums.met {
					if c := sums.cells[g]; g != j {
						strengths[len(row)], row = 2*c.a+c.b, append(row, cell{g, c.a, c.b})
					}
					sums.cells[g] = cell{}
				}
				sums.met, rows[j] = sums.met[:0], strongest(&top, row, strengths[:len(row)], keep)
				slices.SortFunc(rows[j], func(a, b cell) int { return int(a.game - b.game) })
			}
		}
	})
	return rows
}

func tableOf(rows [][]cell) *Table {
	t := &Table{Rates: make([]float32, len(rows))}
	if len(rows) <= standard.dense {
		t.Pairs = make([]uint32, len(rows)*t.Width())
		for j, row := range rows {
			for _, c := range row {
				t.Pairs[j*t.Width()+int(c.game)] = kernel.Pack(c.a, c.b)
			}
		}
		return t
	}
	t.Start = []int32{0}
	for _, row := range rows {
		for _, c := range row {
			t.Pairs, t.Columns = append(t.Pairs, kernel.Pack(c.a, c.b)), append(t.Columns, c.game)
		}
		t.Start = append(t.Start, int32(len(t.Pairs)))
	}
	return t
}

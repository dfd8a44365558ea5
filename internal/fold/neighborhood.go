package fold

import (
	"foldin/internal/coplay"
	"foldin/internal/kernel"
)

// neighborhood is what the co-play table says of every game, given the played ones.
// Three terms read it.
type neighborhood struct {
	coplay.Sums
	perGame   float32   // 1 over the number of played games
	attention []float32 // how much each played game counts; it averages 1

	// Each played game's link and lift to one game, times its attention.
	pairsOf      int32 // that game, or -1
	links, lifts []float32
}

// sumNeighbors sets the neighborhood. extra is each played game's confidence, less 1.
func (r *Ranker) sumNeighbors(extra []float32) {
	var total float32
	for _, e := range extra {
		total += e
	}
	even, perExtra := float32(1), float32(0)
	if focus := float32(r.model.Settings.Focus); total > 1e-20 {
		even, perExtra = 1-focus, focus*float32(len(extra))/total
	}
	n := &r.neighbors
	n.attention, n.pairsOf = kernel.Resize(n.attention, len(extra)), -1
	for i, e := range extra {
		n.attention[i] = even + perExtra*e
	}
	r.model.CoPlay.Sum(n.Sums, r.rows, n.attention)
	n.perGame = 1 / float32(len(r.rows))
}

// pairs returns each played game's link and lift to g, times its attention.
func (r *Ranker) pairs(g int32) (links, lifts []float32) {
	n := &r.neighbors
	if n.pairsOf != g {
		n.pairsOf, n.links, n.lifts = g, kernel.Resize(n.links, len(r.rows)), kernel.Resize(n.lifts, len(r.rows))
		for i, played := range r.rows {
			link, lift := r.model.CoPlay.At(played, g)
			n.links[i], n.lifts[i] = n.attention[i]*link, n.attention[i]*lift
		}
	}
	return n.links, n.lifts
}

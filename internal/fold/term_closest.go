package fold

import (
	"math"

	"foldin/internal/model"
)

func init() { defineTerm(model.Closest, "closest", func(r *Ranker) term { return closestTerm{r} }) }

// closestTerm is √Σ max(link, 0)² over the played games' links to the game, so
// the few strongest links decide it.
type closestTerm struct{ *Ranker }

func (t closestTerm) value(g int32) float32 {
	return float32(math.Sqrt(float64(t.neighbors.Squares[g])))
}

func (t closestTerm) values(dst []float32, games []int32) {
	for i, g := range games {
		dst[i] = t.value(g)
	}
}

// split gives each played game the share that it has of the sum under the root.
func (t closestTerm) split(parts []float32, g int32) {
	var perSquare float32
	if value := t.value(g); value > 0 {
		perSquare = 1 / value
	}
	links, _ := t.pairs(g)
	for i, link := range links {
		parts[i] = perSquare * link * max(link, 0)
	}
}

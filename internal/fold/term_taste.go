package fold

import (
	"foldin/internal/kernel"
	"foldin/internal/model"
)

func init() { defineTerm(model.Taste, "taste", func(r *Ranker) term { return tasteTerm{r} }) }

// tasteTerm is the product of the player's vector and the game's factors.
type tasteTerm struct{ *Ranker }

func (t tasteTerm) values(dst []float32, games []int32) {
	kernel.Dots(dst, t.model.Factors, games, t.vector())
}

func (t tasteTerm) split(parts []float32, g int32) {
	if t.taste.parts.Rows == 0 {
		t.taste.parts = t.tasteParts()
	}
	for i := range parts {
		parts[i] = kernel.Dot(t.taste.parts.Row(i), t.model.Factors.Row(int(g)))
	}
}

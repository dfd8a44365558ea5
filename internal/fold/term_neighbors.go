package fold

import "foldin/internal/model"

func init() {
	defineTerm(model.Neighbors, "neighbors", func(r *Ranker) term { return neighborsTerm{r} })
}

// neighborsTerm is the sum of the played games' links to the game.
type neighborsTerm struct{ *Ranker }

func (t neighborsTerm) values(dst []float32, games []int32) { pick(dst, t.neighbors.Links, games) }

func (t neighborsTerm) split(parts []float32, g int32) {
	links, _ := t.pairs(g)
	copy(parts, links)
}

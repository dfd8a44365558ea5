package fold

import "foldin/internal/model"

func init() {
	defineTerm(model.Popularity, "popularity", func(r *Ranker) term { return popularityTerm{r} })
}

// popularityTerm is what the game scores for every player: see Model.PopularityTerm.
type popularityTerm struct{ *Ranker }

func (t popularityTerm) values(dst []float32, games []int32) { pick(dst, t.popularity, games) }

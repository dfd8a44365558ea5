package fold

import (
	"math"

	"foldin/internal/kernel"
	"foldin/internal/model"
)

func init() { defineTerm(model.CoPlay, "co-play", func(r *Ranker) term { return coPlayTerm{r} }) }

// coPlayTerm is ln(1 + the mean of the played games' lifts of the game).
type coPlayTerm struct{ *Ranker }

func (t coPlayTerm) values(dst []float32, games []int32) {
	pick(dst, t.neighbors.Lifts, games)
	kernel.Log1p(dst[:len(games)], t.neighbors.perGame)
}

// split gives each played game the share that it has of the sum of lifts. Where
// the lifts cancel out, dividing by their sum would magnify rounding, so it uses
// ln(1 + x) ≈ x instead.
func (t coPlayTerm) split(parts []float32, g int32) {
	_, lifts := t.pairs(g)
	var sum float32
	for _, lift := range lifts {
		sum += lift
	}
	perLift := 1 / float32(len(lifts))
	if math.Abs(float64(sum*perLift)) > 1e-3 {
		var value [1]float32
		t.values(value[:], []int32{g})
		perLift = value[0] / sum
	}
	for i, lift := range lifts {
		parts[i] = perLift * lift
	}
}

// Package likeness says how alike games are by what the catalogue says of them.
//
// A game's labels are its category, its provider and its tags. A label that few
// games have counts for more, and the likeness of two games is the cosine of their
// labels: 1 for the same ones, and 0 if they share none.
package likeness

import (
	"cmp"
	"math"
	"slices"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

// Labels returns a game's labels. The prefixes keep a tag apart from a category of the same name.
func Labels(g plays.Game) (labels []string) {
	if g.Category != "" {
		labels = append(labels, "c:"+g.Category)
	}
	if g.Provider != "" {
		labels = append(labels, "p:"+g.Provider)
	}
	for _, tag := range g.Tags {
		labels = append(labels, "t:"+tag)
	}
	return labels
}

// entry is a label of a game, or a game of a label.
type entry struct {
	number int32
	weight float32
}

// Index holds the labels of numbered games. It is safe for concurrent use.
type Index struct {
	byGame  [][]entry
	leaders [][]entry // by label: its most played games

	// With few labels, vector code on whole rows is quicker than following each game's own.
	dense   kernel.Matrix // games × labels, or empty
	byLabel kernel.Matrix // the same transposed, if the games are few too
}

const fewLabels, fewGames = 128, 768

// NewIndex returns the index of games with the given labels and shares of players.
// Each label's leaders are so many of its most played games.
func NewIndex(labels [][]string, share []float32, leaders int) *Index {
	x := &Index{byGame: make([][]entry, len(labels))}
	numbers, games := map[string]int32{}, []float64{}
	for g, names := range labels {
		for _, name := range names {
			if _, known := numbers[name]; !known {
				numbers[name], games = int32(len(games)), append(games, 0)
			}
			games[numbers[name]]++
			x.byGame[g] = append(x.byGame[g], entry{number: numbers[name]})
		}
	}
	x.leaders = make([][]entry, len(games))
	for g, own := range x.byGame {
		var squares float64
		for i, label := range own {
			rarity := math.Log(1 + float64(len(labels))/games[label.number])
			own[i].weight, squares = float32(rarity), squares+rarity*rarity
		}
		for i, label := range own {
			own[i].weight /= float32(math.Sqrt(squares))
			x.leaders[label.number] = append(x.leaders[label.number], entry{int32(g), own[i].weight})
		}
	}
	for label, all := range x.leaders {
		slices.SortStableFunc(all, func(a, b entry) int { return cmp.Compare(share[b.number], share[a.number]) })
		x.leaders[label] = slices.Clone(all[:min(len(all), leaders)])
	}
	if len(games) > 0 && len(games) <= fewLabels {
		x.dense = kernel.NewMatrix(len(labels), len(games))
		for g, own := range x.byGame {
			for _, label := range own {
				x.dense.Row(g)[label.number] += label.weight
			}
		}
	}
	if x.dense.Rows > 0 && len(labels) <= fewGames {
		x.byLabel = kernel.NewMatrix(len(games), len(labels))
		for g, own := range x.byGame {
			for _, label := range own {
				x.byLabel.Row(int(label.number))[g] += label.weight
			}
		}
	}
	return x
}

// Between returns the likeness of two games.
func (x *Index) Between(a, b int32) (sum float32) {
	for _, ours := range x.byGame[a] {
		for _, theirs := range x.byGame[b] {
			if ours.number == theirs.number {
				sum += ours.weight * theirs.weight
			}
		}
	}
	return sum
}

// Profile is the labels of some games, each game with a weight. It is scratch
// space for one goroutine.
type Profile struct {
	index   *Index
	weights []float32 // by label
	held    []int32   // the labels whose weights are not 0
	scaled  []float32 // by place in held
}

// Profile returns an empty profile.
func (x *Index) Profile() Profile {
	labels := kernel.Pad(len(x.leaders))
	return Profile{index: x, weights: make([]float32, labels), held: make([]int32, 0, labels)}
}

// Reset empties p.
func (p *Profile) Reset() {
	for _, label := range p.held {
		p.weights[label] = 0
	}
	p.held = p.held[:0]
}

// Empty reports whether p has no label.
func (p *Profile) Empty() bool { return len(p.held) == 0 }

// Add adds a game, with a weight above 0.
func (p *Profile) Add(game int32, weight float32) {
	for _, label := range p.index.byGame[game] {
		if p.weights[label.number] == 0 {
			p.held = append(p.held, label.number)
		}
		p.weights[label.number] += weight * label.weight
	}
}

// Set makes p the profile of some games, each with a weight above 0.
func (p *Profile) Set(games []int32, weights []float32) {
	p.Reset()
	if p.index.dense.Rows == 0 || len(games) == 1 {
		for i, g := range games {
			p.Add(g, weights[i])
		}
		return
	}
	kernel.Combine(p.weights, p.index.dense, games, weights)
	held, n := p.held[:len(p.weights)], 0
	for label, weight := range p.weights {
		held[n] = int32(label)
		n += int((-math.Float32bits(weight)) >> 31) // 1 for a weight above 0, with no branch to mispredict
	}
	p.held = held[:n]
}

// Of sets dst[i] to the weighted sum of games[i]'s likeness to the profile's games.
func (p *Profile) Of(dst []float32, games []int32) {
	if p.Empty() {
		clear(dst[:len(games)])
		return
	}
	if p.index.dense.Rows > 0 {
		kernel.Dots(dst, p.index.dense, games, p.weights)
		return
	}
	for i, g := range games {
		var sum float32
		for _, label := range p.index.byGame[g] {
			sum += label.weight * p.weights[label.number]
		}
		dst[i] = sum
	}
}

// Spread adds scale times what Of would give to byGame, which is padded. In a large
// catalogue it counts each label for its leaders alone, which bounds its work.
func (p *Profile) Spread(byGame []float32, scale float32) {
	if p.index.byLabel.Rows > 0 {
		p.scaled = kernel.Resize(p.scaled, len(p.held))
		for i, label := range p.held {
			p.scaled[i] = scale * p.weights[label]
		}
		kernel.Combine(byGame, p.index.byLabel, p.held, p.scaled)
		return
	}
	for _, label := range p.held {
		weight := scale * p.weights[label]
		for _, game := range p.index.leaders[label] {
			byGame[game.number] += weight * game.weight
		}
	}
}

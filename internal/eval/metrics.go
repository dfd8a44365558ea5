package eval

import (
	"fmt"
	"math"
	"slices"

	"foldin/internal/kernel"
)

// Metric is a measure of one player's ranking, between 0 and 1. Below, a hit is
// a hidden game among the first k of the list.
type Metric int

const (
	// AUC is the chance that a hidden game outranks a game that the player
	// never played, over the full ranking; a tie counts half. Games that the
	// training data lacks have no rank, and take no part.
	AUC Metric = iota
	// Precision is hits / k.
	Precision
	// Recall is hits / hidden games.
	Recall
	// MAP5 is the sum of the precision at each hit in the first 5, over min(5, hidden games).
	MAP5
	// MAP10 is the same for the first 10.
	MAP10
	// NDCG is what Case.NDCG gives.
	NDCG
	// ImplicitAUC is the implicit library's AUC: it sees the first k places,
	// takes the rest as random, and counts shown games as misses.
	ImplicitAUC
	// ImplicitPrecision is the implicit library's precision: all players' hits
	// over the sum of their min(k, hidden games).
	ImplicitPrecision
	// Coverage is the share of trained games that are in anybody's first k.
	Coverage

	// Metrics is how many there are.
	Metrics
)

// Name is what a metric is called for lists of k games.
func (m Metric) Name(k int) string {
	switch m {
	case AUC:
		return "auc"
	case MAP5:
		return "map@5"
	case MAP10:
		return "map@10"
	default:
		names := [...]string{
			Precision: "precision", Recall: "recall", NDCG: "ndcg", Coverage: "coverage",
			ImplicitAUC: "implicit_auc", ImplicitPrecision: "implicit_precision",
		}
		return fmt.Sprintf("%s@%d", names[m], k)
	}
}

// outcome is one case's terms in the sums Σx / Σw that give the metrics.
type outcome [Coverage]struct{ x, w float32 }

func (o *outcome) set(m Metric, x, w float64) { o[m].x, o[m].w = float32(x), float32(w) }

// hits appends the places, from 0, that hidden games have in list.
func (c *Case) hits(places []int, list []int32) []int {
	for place, g := range list {
		if _, hit := slices.BinarySearch(c.Hidden, g); hit {
			places = append(places, place)
		}
	}
	return places
}

// within returns the places that are among the first k.
func within(places []int, k int) []int {
	n, _ := slices.BinarySearch(places, k)
	return places[:n]
}

// judgeList sets the metrics that depend only on the places of the hits, in a
// list of the given length drawn from the given number of games.
func (o *outcome) judgeList(places []int, hidden, length, games, k int) {
	hits := within(places, k)
	o.set(Precision, float64(len(hits))/float64(k), 1)
	o.set(Recall, float64(len(hits))/float64(hidden), 1)
	o.set(MAP5, averagePrecision(places, hidden, 5), 1)
	o.set(MAP10, averagePrecision(places, hidden, 10), 1)
	o.set(NDCG, ndcg(hits, hidden, k), 1)
	o.set(ImplicitPrecision, float64(len(hits)), float64(min(k, hidden)))
	if others := games - hidden; others > 0 {
		misses := min(k, length) - len(hits)
		area := float64((len(hits)+hidden)*(others-misses)) / 2
		for i, place := range hits {
			area += float64(misses - (place - i)) // the listed misses below this hit
		}
		o.set(ImplicitAUC, area/float64(hidden*others), 1)
	}
}

func averagePrecision(places []int, hidden, k int) (sum float64) {
	for i, place := range within(places, k) {
		sum += float64(i+1) / float64(place+1)
	}
	return sum / float64(min(k, hidden))
}

func ndcg(places []int, hidden, k int) float64 {
	var gain, ideal float64
	for _, place := range places {
		gain += Discount(place)
	}
	for place := range min(k, hidden) {
		ideal += Discount(place)
	}
	return gain / ideal
}

var firstDiscounts = func() (table [32]float64) {
	for place := range table {
		table[place] = 1 / math.Log2(float64(place+2))
	}
	return table
}()

// Discount is what a right answer is worth to NDCG at a place in a list, counted from 0.
func Discount(place int) float64 {
	if place < len(firstDiscounts) {
		return firstDiscounts[place]
	}
	return 1 / math.Log2(float64(place+2))
}

// NDCG is the normalised discounted cumulative gain of list's first k games,
// with a gain of 1 for each hidden game: Σ 1/log₂(place + 1) over the hits,
// divided by the same sum for a perfect list.
func (c *Case) NDCG(list []int32, k int) float64 {
	var places [16]int
	return ndcg(c.hits(places[:0], list[:min(k, len(list))]), len(c.Hidden)+c.Unseen, k)
}

// chunk is how many players a goroutine takes at a time.
const chunk = 64

// NDCG returns each player's NDCG@k, averaged over the tests. Each goroutine
// gets from newList a function that returns a case's best games in order,
// without the shown ones.
func (s *Split) NDCG(k int, newList func() func(*Case) []int32) []float64 {
	values := make([]float64, s.Players())
	kernel.Parallel(len(values), chunk, func() func(from, to int) {
		list := newList()
		return func(from, to int) {
			for _, t := range s.Tests {
				for i := from; i < to; i++ {
					c := &t.Cases[i]
					values[i] += c.NDCG(list(c), k) / float64(len(s.Tests))
				}
			}
		}
	})
	return values
}

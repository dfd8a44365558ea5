package playtime

import (
	"math"
	"slices"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

const secondsPerHour = 3600

// Data is a matrix of amounts, which stand in the Dataset's Seconds.
type Data struct {
	*plays.Dataset
	PerHour float64 // the amount that makes an hour, or 0 if amounts are not time
}

// InSeconds returns the Data of a dataset of active time.
func InSeconds(d *plays.Dataset) Data { return Data{d, secondsPerHour} }

// prepare returns d without its totals above 80,000 hours. A player or game that
// is left with no pair counts as unknown.
func (d Data) prepare() Data {
	if !slices.ContainsFunc(d.Seconds, d.tooLong) {
		return d
	}
	kept, _ := d.Partition(func(i int) bool { return d.tooLong(d.Seconds[i]) })
	return d.with(kept)
}

func (d Data) tooLong(amount float32) bool { return float64(amount) > d.limit() }

// limit is the largest amount that is believed.
func (d Data) limit() float64 {
	if d.PerHour == 0 {
		return math.MaxFloat32
	}
	return plays.MaxSeconds / secondsPerHour * d.PerHour
}

// with returns other amounts in d's unit.
func (d Data) with(other *plays.Dataset) Data { return Data{other, d.PerHour} }

// history returns the row of the player with that id, which is empty if there is none.
func (d Data) history(player string) (games []int32, amounts []float32) {
	if p, ok := slices.BinarySearch(d.Players, player); ok {
		return d.Row(p)
	}
	return nil, nil
}

// number returns d's number of each game, or unknownGame.
func (d Data) number(games []string) []int32 {
	numbers := make([]int32, len(games))
	for i, game := range games {
		g, ok := slices.BinarySearch(d.Games, game)
		if !ok {
			g = unknownGame
		}
		numbers[i] = int32(g)
	}
	return numbers
}

// mapRows returns d's pairs with the values that fill writes for each player.
// It calls fill from several goroutines.
func mapRows(d *plays.Dataset, fill func(p int, from, to []float32)) *plays.Dataset {
	mapped := *d
	mapped.Seconds = make([]float32, len(d.Seconds))
	kernel.Parallel(len(d.Players), 4096, func() func(first, end int) {
		return func(first, end int) {
			for p := first; p < end; p++ {
				_, from := d.Row(p)
				_, to := mapped.Row(p)
				fill(p, from, to)
			}
		}
	})
	return &mapped
}

// meanOf returns the mean of values, or 0 if there are none.
func meanOf(values []float32) float64 {
	var sum float64
	for _, v := range values {
		sum += float64(v)
	}
	return sum / float64(max(len(values), 1))
}

// moments returns the mean and the population standard deviation of values.
func moments(values []float32) (mean, deviation float64) {
	mean = meanOf(values)
	var squares float64
	for _, v := range values {
		squares += (float64(v) - mean) * (float64(v) - mean)
	}
	return mean, math.Sqrt(squares / float64(max(len(values), 1)))
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// holds reports whether values are exactly n finite numbers.
func holds[T float32 | float64](values []T, n int) bool {
	return len(values) == n && !slices.ContainsFunc(values, func(v T) bool { return !finite(float64(v)) })
}

package plays

import (
	"math"

	"github.com/cespare/xxhash/v2"
)

// Census counts all the players that a Dataset may be a sample of.
type Census struct {
	Players, Pairs int
	ByGame         []int // players
}

// Census returns the counts of the whole that d stands for.
func (d *Dataset) Census() Census {
	if d.Whole != nil {
		return *d.Whole
	}
	return Census{len(d.Players), len(d.Game), d.Counts()}
}

// leastSampled is how many of a game's players a sample has, if the game has that many.
// By lot alone, a large platform's rare games would drop out of its model.
const leastSampled = 10

// Sample has b keep about that share of the players, and count them all. Call it before Add.
// The same players are drawn each time, so that one retrain differs little from the next.
func (b *Builder) Sample(share float64) { b.sampler = &sampler{share: share} }

type sampler struct {
	share     float64
	all       Census // with games as the Builder numbers them
	keptCount []int  // by game
}

// keeps counts a player of the given games, and reports whether they are in the sample.
func (s *sampler) keeps(player string, games []int32) bool {
	// These are the hash's low bits, as a part of the sample is drawn by its high ones.
	keep := float64(uint32(xxhash.Sum64String(player))) < s.share*math.MaxUint32
	s.all.Players, s.all.Pairs = s.all.Players+min(len(games), 1), s.all.Pairs+len(games)
	for _, g := range games {
		for int(g) >= len(s.keptCount) {
			s.all.ByGame, s.keptCount = append(s.all.ByGame, 0), append(s.keptCount, 0)
		}
		s.all.ByGame[g]++
		keep = keep || s.keptCount[g] < leastSampled
	}
	for i := 0; keep && i < len(games); i++ {
		s.keptCount[games[i]]++
	}
	return keep
}

// census returns the counts, with each game under its new number.
func (s *sampler) census(number []int32, games int) *Census {
	whole := Census{s.all.Players, s.all.Pairs, make([]int, games)}
	for g, players := range s.all.ByGame {
		whole.ByGame[number[g]] += players
	}
	return &whole
}

package crm

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"foldin/internal/kernel"
	"foldin/internal/likeness"
	"foldin/internal/plays"
)

// A list compares games for one player, and its scores say nothing of which players will come at
// all. So an audience has a score of its own, from the histories and the catalogue alone:
//
//	activity × likeness × co-play² × (rarity × √earliness)
//
// Activity is the sum over the player's games of 1/(1 + age in weeks). Each other factor is a
// lift: the mean of a value over the player's games, divided by its mean over everybody's.
// The last two apply only to a game that has few players yet.
const (
	activityDays = 7
	undatedDays  = 90 // the age of a play that has no time
	priorGames   = 5  // average games that are added to each history, so that a short one has lifts near 1
	priorPlayers = 20 // likewise for a game's players, in co-play
	earlyDays    = plays.NewFor / secondsInDay
	secondsInDay = 24 * 60 * 60
)

// A crowd is every player's games.
type crowd struct {
	labels  [][]string       // by game
	numbers map[string]int32 // of the games
	now     int64            // Unix seconds
	members []member
}

// A member is a player with some play.
type member struct {
	id       string
	pairs    []pair
	eligible bool
	score    float64
}

// A pair is a game that a player has played.
type pair struct {
	game        int32
	first, last uint16 // days since 1970, or 0 if unknown
}

func newCrowd(games plays.Catalogue, now int64) *crowd {
	c := &crowd{numbers: make(map[string]int32, len(games)), now: now}
	for g, id := range slices.Sorted(maps.Keys(games)) {
		c.numbers[id], c.labels = int32(g), append(c.labels, likeness.Labels(games[id]))
	}
	return c
}

// memberOf is safe for concurrent use.
func (c *crowd) memberOf(id string, h plays.History) member {
	day := func(seconds int64) uint16 { return uint16(max(min(seconds, c.now), 0) / secondsInDay) }
	m := member{id: id, pairs: make([]pair, 0, len(h))}
	for i := range h {
		if g, known := c.numbers[h[i].Game]; known && h[i].Seconds(1) > 0 {
			m.pairs = append(m.pairs, pair{g, day(cmp.Or(h[i].First, h[i].Last)), day(h[i].Last)})
		}
	}
	return m
}

func (m *member) hasPlayed(game int32) bool {
	return slices.ContainsFunc(m.pairs, func(p pair) bool { return p.game == game })
}

// score gives each member their score for a game. The scores' mean is 1.
func (c *crowd) score(game string) {
	g, facts := c.numbers[game], c.survey()
	c.setActivity(facts.today)
	c.liftBy(c.likenessTo(g), 1)
	if facts.players[g] > 0 {
		c.liftBy(c.coPlayWith(g), 2)
	}
	if facts.players[g] < plays.Established {
		rarity := make([]float32, len(c.labels))
		for j, n := range facts.players {
			rarity[j] = float32(1 / math.Sqrt(float64(max(n, 1))))
		}
		c.liftBy(rarity, 1)
		c.lift(facts.earlyPlays, 0.5)
	}
	var sum float64
	for i := range c.members {
		sum += c.members[i].score
	}
	for i := range c.members {
		c.members[i].score *= float64(len(c.members)) / sum
	}
}

// gameFacts is what the crowd as a whole shows. Its days are those of pairs.
type gameFacts struct {
	players      []int    // by game
	launch       []uint16 // by game: the day of its first play
	start, today uint16   // of the earliest and the latest play, so that an old file scores as it did when it was new
}

func (c *crowd) survey() *gameFacts {
	f := &gameFacts{players: make([]int, len(c.labels)), launch: slices.Repeat([]uint16{math.MaxUint16}, len(c.labels))}
	for i := range c.members {
		for _, p := range c.members[i].pairs {
			if f.players[p.game]++; p.first != 0 {
				f.launch[p.game], f.today = min(f.launch[p.game], p.first), max(f.today, p.last)
			}
		}
	}
	f.start = slices.Min(f.launch)
	return f
}

// earlyPlays counts the games that were taken up while they were new. One that was played in
// the first days of the data may have been old by then.
func (f *gameFacts) earlyPlays(pairs []pair) (n float64) {
	for _, p := range pairs {
		if launch := int(f.launch[p.game]); p.first != 0 && int(p.first) < launch+earlyDays && launch > int(f.start)+earlyDays {
			n++
		}
	}
	return n
}

// setActivity counts a game half by its first play and half by its last.
func (c *crowd) setActivity(today uint16) {
	weights := make([]float64, int(today)+1) // by day
	for day := range weights {
		weights[day] = 0.5 / (1 + float64(int(today)-day)/activityDays)
	}
	weights[0] = 0.5 / (1 + float64(undatedDays)/activityDays)
	for i := range c.members {
		m := &c.members[i]
		m.score = 0
		for _, p := range m.pairs {
			m.score += weights[min(p.first, today)] + weights[min(p.last, today)]
		}
	}
}

// likenessTo returns the cosine of each game's category, provider and tags with those of g.
func (c *crowd) likenessTo(g int32) []float32 {
	index, values := likeness.NewIndex(c.labels, make([]float32, len(c.labels)), 0), make([]float32, len(c.labels))
	for j := range values {
		values[j] = index.Between(g, int32(j))
	}
	return values
}

// coPlayWith returns the share of each game's players who have played g. A player weighs less
// the more games they have, or the few who try everything would decide it.
func (c *crowd) coPlayWith(g int32) []float32 {
	both, all := make([]float64, len(c.labels)), make([]float64, len(c.labels))
	var weights, sumBoth, sumAll float64
	for i := range c.members {
		m := &c.members[i]
		weight, shared := 1/float64(len(m.pairs)+20), 0.0
		if weights += weight; m.hasPlayed(g) {
			shared = weight
		}
		for _, p := range m.pairs {
			both[p.game], all[p.game] = both[p.game]+shared, all[p.game]+weight
		}
		sumBoth, sumAll = sumBoth+shared*float64(len(m.pairs)), sumAll+weight*float64(len(m.pairs))
	}
	usual, prior := sumBoth/sumAll, priorPlayers*weights/float64(len(c.members))
	shares := make([]float32, len(c.labels))
	for j := range shares {
		shares[j] = float32((both[j] + prior*usual) / (all[j] + prior))
	}
	shares[g] = float32(usual)
	return shares
}

// liftBy is lift for a value that each game has.
func (c *crowd) liftBy(values []float32, power float64) {
	c.lift(func(pairs []pair) (sum float64) {
		for _, p := range pairs {
			sum += float64(values[p.game])
		}
		return sum
	}, power)
}

// lift multiplies each score by a power of the member's lift in a value, of which sum gives
// the total over some games. A value that is 0 for everybody changes nothing.
func (c *crowd) lift(sum func([]pair) float64, power float64) {
	sums := make([]float64, len(c.members))
	kernel.Parallel(len(sums), pageSize, func() func(from, to int) {
		return func(from, to int) {
			for i := from; i < to; i++ {
				sums[i] = sum(c.members[i].pairs)
			}
		}
	})
	var total, pairs float64
	for i := range sums {
		total, pairs = total+sums[i], pairs+float64(len(c.members[i].pairs))
	}
	for i := 0; i < len(sums) && total > 0; i++ {
		m := &c.members[i]
		m.score *= math.Pow((sums[i]*pairs/total+priorGames)/float64(len(m.pairs)+priorGames), power)
	}
}

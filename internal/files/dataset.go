package files

import (
	"cmp"
	"maps"
	"slices"

	"foldin/internal/plays"
)

// Dataset returns the matrix of active time. Its catalogue is a copy of c, in
// which the file's categories fill the gaps.
func (t *Totals) Dataset(c plays.Catalogue) *plays.Dataset {
	d := t.matrix(c, plays.Total.Seconds)
	if len(d.Seconds) == 0 || slices.Min(d.Seconds) > 0 && c.Aliases() == nil {
		return d
	}
	// Some pair counts as unplayed, and perhaps a player or a game with it, or two ids are one game.
	b := plays.NewBuilder(d.Catalogue, t.stats.Pairs)
	var (
		h      plays.History
		visits plays.Visits
	)
	for i, player := range t.players {
		h, visits = t.History(i, h), t.Visits(i, visits)
		b.Add(player, h, visits...)
	}
	return b.Dataset()
}

// matrix has a value for every pair. Pairs are numbered and counted already,
// so that all cores can fill it at once.
func (t *Totals) matrix(c plays.Catalogue, value func(total plays.Total, speed float64) float64) *plays.Dataset {
	d := &plays.Dataset{
		Players: slices.Clone(t.players), Games: slices.Clone(t.games), Catalogue: plays.Catalogue{},
		Start: make([]int, len(t.players)+1), Game: make([]int32, t.stats.Pairs),
		Seconds: make([]float32, t.stats.Pairs), First: make([]uint32, t.stats.Pairs), Last: make([]uint32, t.stats.Pairs),
		VisitStart: make([]int, len(t.players)+1),
	}
	maps.Copy(d.Catalogue, c)
	for id, name := range t.categories {
		if g, listed := d.Catalogue[id]; g.Category == "" {
			g.Category, g.Unlisted = name, g.Unlisted || !listed
			d.Catalogue[id] = g
		}
	}
	speedOf := d.Catalogue.Speeds()
	for _, id := range t.games {
		d.Speeds = append(d.Speeds, speedOf(id))
	}
	for p, h := range t.histories {
		d.Start[p+1] = d.Start[p] + h.games
	}
	visits := make([][]plays.Stop, workerCount())
	inParallel(len(visits), func(worker int) {
		visits[worker] = t.fill(d, len(t.players)*worker/len(visits), len(t.players)*(worker+1)/len(visits), value)
	})
	d.Visits = slices.Concat(visits...)
	for p := range t.players {
		d.VisitStart[p+1] += d.VisitStart[p]
	}
	return d
}

// fill sets the pairs of the players from one number up to another, and returns
// their visits. It leaves how many player p has in d.VisitStart[p+1].
func (t *Totals) fill(d *plays.Dataset, from, to int, value func(plays.Total, float64) float64) (visits []plays.Stop) {
	var (
		e     entry
		stops []plays.Stop
		tail  plays.Visits
	)
	for p := from; p < to; p++ {
		stops = stops[:0]
		for i, packed := d.Start[p], t.histories[p].entries; len(packed) > 0; i++ {
			packed = e.read(packed)
			if stops = e.appendStop(stops); i < d.Start[p+1] {
				d.Game[i], d.Seconds[i] = int32(e.game), float32(value(e.total(t.countBare).Standing(), d.Speeds[e.game]))
				d.First[i], d.Last[i] = min(cmp.Or(e.first, e.last), e.last), e.last
			}
		}
		if len(stops) > 0 && visits == nil {
			visits = make([]plays.Stop, 0, min(d.Start[to]-d.Start[p], (to-p)*plays.MaxVisits)) // a guess
		}
		tail = t.tail(stops, tail)
		d.VisitStart[p+1] = len(tail)
		next := 0
		for _, v := range tail { // both are in order, so one pass finds each visit's stop
			for stops[next].At() != v.At || t.games[stops[next].Game()] != v.Game {
				next++
			}
			visits = append(visits, stops[next])
		}
	}
	return visits
}

package experiment

import (
	"cmp"
	"slices"

	"foldin/internal/player"
)

// Row is what one arm's players were shown in one row of the lobby, whether they played or not.
type Row struct {
	Name        string    `json:"row"`
	Players     int       `json:"players"`
	Impressions int64     `json:"impressions"`
	Hits        int64     `json:"hits"`               // first plays of a game that the row had shown
	HitRate     *Estimate `json:"hit_rate,omitempty"` // hits for each impression

	sample sample
}

// rowCounts is one arm's rows, by name.
type rowCounts map[string]*Row

// add takes in one player.
func (c rowCounts) add(plays []player.RowPlay) {
	for _, p := range plays {
		if p.Impressions == 0 { // it was shown before the experiment
			continue
		}
		if c[p.Name] == nil {
			c[p.Name] = &Row{Name: p.Name}
		}
		row := c[p.Name]
		row.Players, row.Impressions, row.Hits = row.Players+1, row.Impressions+p.Impressions, row.Hits+p.Hits
		row.sample.Add(float64(p.Hits), float64(p.Impressions))
	}
}

// rows returns them in order of name.
func (c rowCounts) rows() (rows []Row) {
	for _, row := range c {
		row.sample.share = row.Hits <= row.Impressions // one impression can lead to several first plays
		row.HitRate = row.sample.estimate()
		rows = append(rows, *row)
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Name, b.Name) })
	return rows
}

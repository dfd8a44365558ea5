package edition

import (
	"slices"

	"foldin/internal/invalid"
	"foldin/internal/model"
)

// Draft is the next edition, while it is being changed. Every change may be made
// twice without harm, as happens when the reply to storing it is lost.
type Draft struct {
	Content
	Added   []*model.Model // to be stored with it
	Renewed bool           // make a new edition even if nothing else changes, so that lists are made again
	Decides bool           // it has taken an Entry
}

// Publish keeps m and, unless it is staged, serves it.
func (d *Draft) Publish(m *model.Model, staged bool) {
	if d.Added = append(d.Added, m); d.find(m.Version) < 0 {
		d.Models = append(d.Models, ModelEntry{Version: m.Version, Settings: m.Settings, Info: m.Info, Staged: true})
	}
	if !staged {
		d.serve(d.find(m.Version))
	}
}

// Serve makes a kept model the current one, as a rollback does.
func (d *Draft) Serve(version string) error {
	i := d.find(version)
	if i < 0 {
		return invalid.Errorf("no model %q is kept: see foldin model list", version)
	}
	d.serve(i)
	return nil
}

func (d *Draft) serve(i int) {
	m := &d.Models[i]
	if m.Staged {
		m.Staged, m.Replaced = false, d.Model
	}
	if d.Model != m.Version {
		d.Model, d.Interim, d.InterimBasis = m.Version, "", ""
	}
}

// SetInterim serves m in place of the current model, until the next one.
func (d *Draft) SetInterim(m *model.Model, basis string) {
	switch {
	case d.find(m.Version) >= 0:
		d.Interim, d.InterimBasis = "", ""
	case d.Interim != m.Version:
		d.Interim, d.InterimBasis, d.Added = m.Version, basis, append(d.Added, m)
	}
}

const keptModels = 7

// Finish completes the draft once it has been changed: it drops old models that
// nothing uses, and notes the markets of the catalogue and the rules.
func (d *Draft) Finish() {
	used := []string{d.Model, d.Before(d.Model)}
	if d.Experiment.Running() {
		for _, arm := range d.Experiment.Arms {
			used = append(used, d.modelOf(arm))
		}
	}
	for _, m := range slices.Clone(d.Models[:max(0, len(d.Models)-keptModels)]) {
		if !slices.Contains(used, m.Version) {
			d.drop(m.Version)
		}
	}
	for _, game := range d.Catalogue {
		for _, market := range slices.Concat(game.Markets, game.BlockedMarkets) {
			d.Markets = withMarket(d.Markets, market)
		}
	}
	for _, rule := range d.Rules.Rules() {
		for _, market := range rule.Markets {
			d.Markets = withMarket(d.Markets, market)
		}
	}
}

// withMarket returns a sorted list with a market in it, and leaves the given one as it is.
func withMarket(markets []string, market string) []string {
	if i, found := slices.BinarySearch(markets, market); !found {
		return slices.Insert(slices.Clip(markets), i, market)
	}
	return markets
}

// drop forgets a model, and closes the gap in the line of those that replaced each other.
func (d *Draft) drop(version string) {
	at := d.find(version)
	for i := range d.Models {
		if d.Models[i].Replaced == version {
			d.Models[i].Replaced = d.Models[at].Replaced
		}
	}
	d.Models = slices.Delete(d.Models, at, at+1)
}

package namespace

import (
	"context"
	"maps"
	"slices"

	"foldin/internal/player"
	"foldin/internal/store"
)

// Impress commits impressions that have passed Normalise, with their players' new lists.
func (n *Namespace) Impress(ctx context.Context, impressions []player.Impression) error {
	if err := n.upgrade(ctx); err != nil {
		return err
	}
	byPlayer := map[string][]player.Impression{}
	for _, e := range impressions {
		byPlayer[e.Player] = append(byPlayer[e.Player], e)
	}
	var changes []*change
	newChange := func(bucket int, players []string) *store.Change {
		c := n.newChange(bucket, players, func(_ int, u *recordUpdate) (changed bool) {
			for _, e := range byPlayer[u.id] {
				changed = u.see(&e) || changed
			}
			return changed
		})
		n.holdForDecisions(&c.Change)
		changes = append(changes, c)
		return &c.Change
	}
	err := n.newWriter(0).Write(ctx, n.byBucket(slices.Collect(maps.Keys(byPlayer)), newChange))
	for _, c := range changes {
		if c.Committed() {
			n.exposure.add(c.exposures)
		}
	}
	return err
}

// see applies one impression, and reports whether the record has changed.
//
// A record comes with a stored list, which a lobby prefers to the default list of the market
// that it knows the player to be in. So where that list would be the default market's, an
// impression with no market makes no record.
func (u *recordUpdate) see(impression *player.Impression) (changed bool) {
	e := *impression
	if e.Aliases = u.edition.Aliases; u.edition.Experiment.Running() {
		e.Experiment = u.edition.Experiment.Started
	}
	stranger := !u.found && u.Market == "" && e.Market == "" && u.edition.Offers.DefaultMarket != ""
	changed = !stranger && u.apply(&e)
	if stranger || changed && !u.Suppressed(u.now) {
		// An id that is no game of ours would only fill the counts.
		games := slices.DeleteFunc(e.Games(), func(game string) bool { return !u.edition.Knows(game) })
		u.exposures = append(u.exposures, exposure{at: e.When(u.now), row: e.RowName(), games: games})
	}
	return changed
}

// creditRow says in a first play's measurement whether the game had really been shown, if
// the player's lobby sends impressions. Otherwise their list stands in for that.
func (u *recordUpdate) creditRow(m *player.Measurement) {
	if !u.Impressions.AreSent(m.At / 1000) {
		return
	}
	game := u.edition.Aliases.Main(m.FirstPlay.Game)
	if m.Row, m.FirstPlay.Listed = u.Impressions.ShownIn(game, m.At/1000); m.FirstPlay.Listed {
		u.exposures = append(u.exposures, exposure{at: m.At, row: m.Row, games: []string{game}, hit: true})
	}
}

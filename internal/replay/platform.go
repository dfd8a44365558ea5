package replay

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"foldin/internal/edition"
	"foldin/internal/launch"
	"foldin/internal/model"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/trend"
)

// Platform is a namespace in memory. It changes records with player.Apply, editions
// with edition.Draft and package launch, and ranks with recommend.List, just as the
// programs do. So the same events give the same totals and the same lists.
//
// Its clock is its caller's: each now is in Unix milliseconds.
type Platform struct {
	records      map[string]*player.Record
	seen         edition.SeenGames
	firstPlayers launch.FirstPlayers
	models       map[string]*model.Model
	edition      *recommend.Edition

	trends   *trend.Counts
	trendsOf *model.Model // the trained model whose counts they go on from
	sharedAt int64        // when the edition last took them up
}

// trendsEvery is in milliseconds. A consumer shares trends several times a second,
// which would be most of a replay's work, and they hardly move in so short a time.
const trendsEvery = 10 * 60 * 1000

// NewPlatform returns a platform with no players and no model.
func NewPlatform(catalogue plays.Catalogue, now int64) (*Platform, error) {
	p := &Platform{records: map[string]*player.Record{}, seen: edition.SeenGames{}, models: map[string]*model.Model{}}
	content := edition.Content{Catalogue: plays.Catalogue{}}
	maps.Copy(content.Catalogue, catalogue)
	return p, p.serve(content, now)
}

// Edition returns the current edition.
func (p *Platform) Edition() *recommend.Edition { return p.edition }

// Record returns a player's record, which is empty if they have not been seen.
func (p *Platform) Record(id string) *player.Record {
	if p.records[id] == nil {
		p.records[id] = new(player.Record)
	}
	return p.records[id]
}

// Count applies a round, and notes what it shows of its game.
func (p *Platform) Count(round *player.Round, now int64) player.Facts {
	if round.OnlyMarket() {
		return player.Apply(p.Record(round.Player), round, now)
	}
	p.seen.Add(round.Game, p.edition.Sighting(round, now))
	facts := player.Apply(p.Record(round.Player), round, now)
	p.edition.JoinFacts(p.Record(round.Player), round, &facts)
	if facts.Outcome == player.Applied && !round.Voided && p.edition.Launching(round.Game) {
		p.firstPlayers.Add(round.Game, round.Player)
	}
	if facts.Outcome == player.Applied && !round.Voided && p.edition.Game(round.Game).IsUnknown() {
		p.seen.AddMarket(round.Game, cmp.Or(round.Market, p.Record(round.Player).Market))
	}
	p.trends.Add(p.edition.Aliases.Main(round.Game), recommend.TrendTime(&facts, now))
	if now >= p.sharedAt+trendsEvery {
		p.ShareTrends(now)
	}
	return facts
}

// ShareTrends has lists ranked by the first plays that have been counted so far.
func (p *Platform) ShareTrends(now int64) {
	if p.edition.FollowsTrends() {
		p.edition, p.sharedAt = p.edition.WithTrends(p.trends), now
	}
}

// Act applies an operator's action to a player.
func (p *Platform) Act(id string, action player.Event, now int64) {
	player.Apply(p.Record(id), action, now)
	if _, erased := action.(player.Erase); erased {
		p.firstPlayers.Remove(id)
	}
}

// Show applies an impression.
func (p *Platform) Show(impression player.Impression, now int64) {
	impression.Aliases = p.edition.Aliases
	player.Apply(p.Record(impression.Player), &impression, now)
}

// List returns the list that a query's player would be given.
func (p *Platform) List(q recommend.Query, now int64) recommend.Listing {
	return recommend.List(p.edition, p.Record(q.Player), q, now)
}

// Resume returns the player's own games, as a lobby would offer them.
func (p *Platform) Resume(q recommend.Query, now int64) []string {
	return recommend.Resume(p.edition, p.Record(q.Player), q, now)
}

// Amend serves the edition that edit makes of the current one.
func (p *Platform) Amend(now int64, edit func(*edition.Draft) error) error {
	encoded, err := p.edition.Encode()
	if err != nil {
		return err
	}
	var d edition.Draft
	if d.Content, err = edition.Decode(encoded, edition.Format); err != nil { // a copy, as editions never change
		return err
	}
	d.Seen = maps.Clone(p.seen)
	if err := edit(&d); err != nil {
		return err
	}
	d.Finish()
	for _, m := range d.Added {
		p.models[m.Version] = m
	}
	kept := d.Versions()
	maps.DeleteFunc(p.models, func(version string, _ *model.Model) bool { return !slices.Contains(kept, version) })
	return p.serve(d.Content, now)
}

func (p *Platform) serve(c edition.Content, now int64) error {
	e, err := edition.New(now, c, func(version string) (*model.Model, error) { return p.models[version], nil })
	if err != nil {
		return err
	}
	if p.edition = recommend.Prepare(e); p.trends == nil || e.Trained != p.trendsOf {
		p.trends, p.trendsOf = p.edition.SeedTrends(), e.Trained
	} else if p.edition.FollowsTrends() {
		p.edition = p.edition.WithTrends(p.trends)
	}
	return nil
}

// Publish serves a trained model, as a retrain does.
func (p *Platform) Publish(ctx context.Context, m *model.Model, now int64) error {
	amend, err := launch.Publish(ctx, m, p.evidence(), p, now/1000)
	if err != nil {
		return err
	}
	return p.Amend(now, amend)
}

// PlaceNewGames does what a consumer does between retrains.
func (p *Platform) PlaceNewGames(ctx context.Context, now int64) error {
	amend, err := launch.Next(ctx, p.edition.Edition, p.evidence(), p, now/1000)
	if err != nil || amend == nil {
		return err
	}
	return p.Amend(now, amend)
}

func (p *Platform) evidence() launch.Evidence {
	return launch.Evidence{Games: p.seen.Complete(p.edition.Catalogue), FirstPlayers: p.firstPlayers.Of(p.edition.Launching)}
}

// Histories returns players' histories.
func (p *Platform) Histories(_ context.Context, players []string) (map[string]plays.History, error) {
	histories := make(map[string]plays.History, len(players))
	for _, id := range players {
		histories[id] = p.Record(id).History(nil)
	}
	return histories, nil
}

// Sample returns all totals: they are in memory already.
func (p *Platform) Sample(context.Context, int) (*plays.Dataset, error) { return p.Dataset(), nil }

// Dataset returns every player's totals.
func (p *Platform) Dataset() *plays.Dataset {
	return player.Dataset(p.records, p.seen.Complete(p.edition.Catalogue))
}

package train

import (
	"context"
	"encoding/json"
	"math/bits"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/store"
)

// popularSample is how many players are enough to tell what is popular.
const popularSample = 50_000

// Interim keeps the served model up with games that the trained one lacks, and
// serves plain popularity where none has been trained. Each change costs a
// refresh of all lists, so it makes one only when the games have changed, a
// launch has begun or ended, or the evidence has doubled. The zero value is ready for use.
type Interim struct {
	edition   int64
	dates     int
	novelties [2]int64
}

// Update reports whether it changed the served model. Refresh brings stored lists in line.
func (in *Interim) Update(ctx context.Context, s *store.Store) (changed bool, err error) {
	e, err := s.Edition(ctx)
	if err != nil {
		return false, err
	}
	now, due := Interim{edition: e.Number, dates: datesPassed(e.Games)}, releaseDue(e)
	if now.novelties, err = s.Novelties(ctx); err != nil || now == *in && e.Trained != nil && !due {
		return false, err
	}
	evidence, err := gather(ctx, s, e)
	if err != nil {
		return false, err
	}
	if basis := evidence.digest(); basis != e.InterimBasis || due {
		m, err := evidence.model(ctx, s, e)
		if err == nil {
			err = serveInterim(ctx, s, e, m, basis, due)
		}
		if err != nil {
			return false, err
		}
	}
	*in = now
	return s.Serving().Interim != e.Interim || due, nil
}

// datesPassed counts the beginnings and the ends of launches so far.
func datesPassed(games plays.Catalogue) (dates int) {
	now := time.Now().Unix()
	for _, g := range games {
		if g.NewAt(now) {
			dates++
		} else if g.Launch() != 0 && g.Launch() <= now {
			dates += 2
		}
	}
	return dates
}

// releaseDue reports whether a game has been released since e was made. Lists
// lack it until the next edition, even if the model stays the same.
func releaseDue(e *store.Edition) bool {
	const skew = 5 // seconds, so that the date has passed on every consumer's clock
	now := time.Now().Unix()
	for _, g := range e.Catalogue {
		if date := g.Released + skew; e.Number/1000 < date && date <= now {
			return true
		}
	}
	return false
}

// evidence is what an interim model is made from.
type evidence struct {
	games   plays.Catalogue
	players map[string][]string // the first of each new game
	volume  int                 // with no trained model: doublings of the events and players
}

func gather(ctx context.Context, s *store.Store, e *store.Edition) (v evidence, err error) {
	if v.games, err = s.Games(ctx, e.Catalogue); err != nil {
		return v, err
	}
	if e.Trained != nil {
		v.players, err = s.FirstPlayers(ctx, e)
		return v, err
	}
	counts, players, err := s.Counts(ctx)
	v.volume = bits.Len64(uint64(counts.Events)) + bits.Len64(uint64(players))
	return v, err
}

// digest is stored with the model, so that consumers agree on when another is due.
func (v evidence) digest() string {
	doublings := map[string]int{"": v.volume}
	for game, ids := range v.players {
		// Each of the first few counts, as any may be the one that shows the game to be real.
		doublings[game] = min(len(ids), 2*plays.FewestFirst) + bits.Len(uint(len(ids)))
	}
	text, _ := json.Marshal([]any{v.games, doublings, datesPassed(v.games)}) // they always marshal, with sorted keys
	return strconv.FormatUint(xxhash.Sum64(text), 16)
}

func (v evidence) model(ctx context.Context, s *store.Store, e *store.Edition) (*model.Model, error) {
	if e.Trained == nil {
		d, _, err := s.Sample(ctx, popularSample, nil)
		if err != nil {
			return nil, err
		}
		return popular(d), nil
	}
	histories, err := s.Histories(ctx, v.players)
	if err != nil {
		return nil, err
	}
	return learn.NewGames(e.Trained, v.games, histories, time.Now().Unix()), nil
}

func popular(d *plays.Dataset) *model.Model {
	return learn.NewGames(model.Popular(d), d.Catalogue, nil, time.Now().Unix())
}

// serveInterim gives way to a model that was published since e.
func serveInterim(ctx context.Context, s *store.Store, e *store.Edition, m *model.Model, basis string, renew bool) error {
	return s.Amend(ctx, func(d *store.Draft) error {
		if renew {
			d.Renew()
		}
		if d.Model == e.Model && len(m.Games) > 0 {
			d.SetInterim(m, basis)
		}
		return nil
	})
}

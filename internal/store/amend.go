package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/model"
	"foldin/internal/plays"
)

// Draft is the next edition, while it is being changed.
type Draft struct {
	State
	Catalogue plays.Catalogue

	number           int64  // of the edition that it started as
	state, catalogue string // as stored then
	above            int64  // a number that the new edition must exceed
	added            []*model.Model
}

const modelField = "model:"

// The edition is one hash, so a model and the word to serve it arrive together.
var amendScript = redis.NewScript(`
if (redis.call('HGET', KEYS[1], 'number') or '0') ~= ARGV[1] then return 0 end
local removed = tonumber(ARGV[2])
redis.call('HSET', KEYS[1], unpack(ARGV, 3 + removed))
if removed > 0 then redis.call('HDEL', KEYS[1], unpack(ARGV, 3, 2 + removed)) end
return 1`)

// Amend stores the edition that edit makes of the current one, unless it is the
// same. It calls edit again if another amendment came first, or if a reply was
// lost, so editing twice must do no harm. Refresh brings stored lists in line.
func (s *Store) Amend(ctx context.Context, edit func(*Draft) error) error {
	for {
		d, err := s.readDraft(ctx)
		if err != nil {
			return s.fail("reading the edition", err)
		}
		kept := d.versions()
		if err := edit(d); err != nil {
			return err
		}
		d.tidy()
		state, err := json.Marshal(d.State)
		if err != nil {
			return err
		}
		catalogue, err := json.Marshal(d.Catalogue)
		if err != nil {
			return err
		}
		if string(state) == d.state && string(catalogue) == d.catalogue && d.number >= d.above && len(d.added) == 0 {
			break
		}
		wanted := d.versions()
		args := []any{d.number, 0}
		for _, version := range kept {
			if !slices.Contains(wanted, version) {
				args = append(args, modelField+version)
			}
		}
		args[1] = len(args) - 2
		args = append(args, "number", max(d.number+1, d.above+1, time.Now().UnixMilli()),
			"format", layoutFormat, "buckets", s.buckets, "state", state, "catalogue", catalogue)
		for _, m := range d.added {
			args = append(args, modelField+m.Version, m.Encode())
		}
		if stored, err := amendScript.Run(ctx, s.redis, []string{s.key("edition")}, args...).Bool(); err != nil {
			return s.fail("storing the edition", err)
		} else if stored {
			break
		}
	}
	_, err := s.Edition(ctx)
	return err
}

// catchUp loads an edition that a bucket fenced at number accepts. If there is
// none, the edition's own master went back in time, and it is numbered anew.
func (s *Store) catchUp(ctx context.Context, number int64) error {
	if e, err := s.Edition(ctx); err != nil || e.Number >= number {
		return err
	}
	return s.Amend(ctx, func(d *Draft) error {
		d.above = number
		return nil
	})
}

func (s *State) versions() []string {
	versions := []string{s.Interim}
	for _, m := range s.Models {
		versions = append(versions, m.Version)
	}
	return versions
}

const keptModels = 7

// tidy drops old models that nothing uses, and notes the catalogue's markets.
func (d *Draft) tidy() {
	used := []string{d.Model, d.before(d.Model)}
	if d.Experiment.Running() {
		for _, arm := range d.Experiment.Arms {
			used = append(used, d.resolve(arm.Model))
		}
	}
	old := max(0, len(d.Models)-keptModels)
	for _, m := range slices.Clone(d.Models[:old]) {
		if !slices.Contains(used, m.Version) {
			d.drop(m.Version)
		}
	}

	for _, game := range d.Catalogue {
		for _, market := range game.Markets {
			if i, found := slices.BinarySearch(d.Markets, market); !found {
				d.Markets = slices.Insert(d.Markets, i, market)
			}
		}
	}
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

// ModelEntry describes a kept model. The JSON names are a stored format.
type ModelEntry struct {
	Version  string         `json:"version"`
	Settings model.Settings `json:"settings"`
	Info     model.Info     `json:"info"`
	Staged   bool           `json:"staged,omitempty"`   // kept for an experiment, and never served outside one
	Replaced string         `json:"replaced,omitempty"` // the version that was current when this was first served
}

// Publish keeps m and, unless it is staged, serves it.
func (d *Draft) Publish(m *model.Model, staged bool) {
	if d.added = append(d.added, m); d.find(m.Version) < 0 {
		d.Models = append(d.Models, ModelEntry{Version: m.Version, Settings: m.Settings, Info: m.Info, Staged: true})
	}
	if !staged {
		d.serve(m.Version)
	}
}

func (d *Draft) serve(version string) {
	if m := &d.Models[d.find(version)]; m.Staged {
		m.Staged, m.Replaced = false, d.Model
	}
	if d.Model != version {
		d.Model, d.Interim, d.InterimBasis = version, "", ""
	}
}

// SetInterim serves m in place of the current model, until the next one.
func (d *Draft) SetInterim(m *model.Model, basis string) {
	switch {
	case d.find(m.Version) >= 0:
		d.Interim, d.InterimBasis = "", ""
	case d.Interim != m.Version:
		d.Interim, d.InterimBasis, d.added = m.Version, basis, append(d.added, m)
	}
}

// Rollback serves a kept model again: the given version or, if that is "", the
// one that the current replaced. It returns the version.
func (s *Store) Rollback(ctx context.Context, version string) (string, error) {
	e, err := s.Edition(ctx)
	if err != nil {
		return "", err
	}
	if version == "" {
		if version = e.before(e.Model); version == "" {
			return "", invalid("there is no earlier model to go back to")
		}
	}
	return version, s.Amend(ctx, func(d *Draft) error {
		if d.find(version) < 0 {
			return invalid("no model %q is kept: see foldin model list", version)
		}
		_, damage, err := s.readModel(ctx, version)
		if damage != nil {
			return damage
		}
		d.serve(version)
		return s.fail("reading the model", err)
	})
}

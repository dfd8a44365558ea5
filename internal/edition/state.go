package edition

import (
	"slices"
	"time"

	"foldin/internal/model"
	"foldin/internal/rules"
)

// State is the operator's and the nightly job's choices. The JSON names are a
// stored format.
type State struct {
	Model  string       `json:"model,omitempty"`  // the version to serve
	Models []ModelEntry `json:"models,omitempty"` // every one kept, oldest first

	// Interim is served in Model's place until the next one: it is Model with
	// games launched since, or plain popularity where there is no Model.
	Interim      string `json:"interim,omitempty"`
	InterimBasis string `json:"interim_basis,omitempty"` // a digest of what it was made from
	// TrialPlayers is about how many players each unknown game has had, which may be more than Model knows of.
	TrialPlayers map[string]int `json:"trial_players,omitempty"`

	LedgerWindow time.Duration `json:"ledger_window,omitempty"` // 0 is ledger.DefaultWindow

	Offers        Offers      `json:"offers,omitzero"`
	Rules         rules.Set   `json:"rules,omitzero"`
	ListSize      int         `json:"list_size,omitempty"`
	IncludePlayed bool        `json:"include_played,omitempty"`
	ExcludePlayed bool        `json:"exclude_played,omitempty"` // IncludePlayed is false by choice, and not by default
	Markets       []string    `json:"markets,omitempty"`        // all that have ever had a default list
	Experiment    *Experiment `json:"experiment,omitempty"`

	Decided   map[string]int64 `json:"decided,omitempty"`    // the time of each Entry, by key
	DecidedIn int64            `json:"decided_in,omitempty"` // the number of the last edition that took one
}

// ModelEntry describes a kept model. The JSON names are a stored format.
type ModelEntry struct {
	Version  string         `json:"version"`
	Settings model.Settings `json:"settings"`
	Info     model.Info     `json:"info"`
	Staged   bool           `json:"staged,omitempty"`   // kept for an experiment, and never served outside one
	Replaced string         `json:"replaced,omitempty"` // the version that was current when this was first served
}

// Versions returns the models that must be stored for s.
func (s *State) Versions() []string {
	var versions []string
	for _, m := range s.Models {
		versions = append(versions, m.Version)
	}
	if s.Interim != "" {
		versions = append(versions, s.Interim)
	}
	return versions
}

// Before returns the kept model that version replaced, or "".
func (s *State) Before(version string) string {
	if i := s.find(version); i >= 0 && s.find(s.Models[i].Replaced) >= 0 {
		return s.Models[i].Replaced
	}
	return ""
}

// RolledBack reports whether m was served, and an operator has gone back from it.
func (s *State) RolledBack(m ModelEntry) bool {
	version := s.Model
	for version != "" && version != m.Version {
		version = s.Before(version)
	}
	return version == "" && !m.Staged
}

func (s *State) find(version string) int {
	return slices.IndexFunc(s.Models, func(m ModelEntry) bool { return m.Version == version })
}

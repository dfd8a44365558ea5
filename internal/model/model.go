// Package model holds the model that is served, which is immutable, versioned and
// checksummed, and defines each kind of model: see Kind.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"foldin/internal/bpr"
	"foldin/internal/coplay"
	"foldin/internal/kernel"
	"foldin/internal/plays"
)

// Model is everything that ranking needs. Nothing changes it once it is built.
type Model struct {
	Version  string
	Kind     string
	Games    []string // the Info.Games trained ones, sorted, and then any added since, sorted
	Settings Settings
	Info     Info

	Confidence plays.Confidence
	Speeds     []float64 // seconds per round of each game
	Share      []float32 // of players who have played each game

	// These cover the trained games.
	Factors kernel.Matrix // games × factors; those of ALS are whitened
	BPR     *bpr.Model    // of that kind only; it shares Factors
	CoPlay  *coplay.Table // of a blend only

	Sequence *Sequence // of a blend whose data had times

	Launches []Launch // in rising order of game
}

// Info says where a model came from.
type Info struct {
	TrainedAt time.Time `json:"trained_at"`
	Players   int       `json:"players"`
	Games     int       `json:"games"`
	Pairs     int       `json:"pairs"`
	// Sampled is how many of the players it was fitted to, or 0 if it was fitted to all.
	Sampled int `json:"sampled_players,omitempty"`
	// Scores is NDCG@10 on held-out players, by the keys below. It is empty if
	// too few could be held out, or the candidate could not be fitted.
	Scores map[string]float64 `json:"scores,omitempty"`
	// Refused is set on a model that was published in place of a refused candidate.
	// It gives the gate's reason.
	Refused string `json:"refused,omitempty"`
}

// The keys of Info.Scores.
const (
	ScoreCandidate = "candidate" // with the weights that the search chose
	ScorePublished = "published" // with the weights that are served, which were also fitted on these players
	ScorePopular   = "popular"
	ScoreCurrent   = "current" // the current model's settings

	// ScoreNext goes before any of those, for the score on the next game that a player took up.
	ScoreNext = "next_"
)

// Launch describes a game that training saw little or nothing of, as a mix of
// trained games, its peers. The JSON names are a stored format.
type Launch struct {
	Game  int32     `json:"game"`
	Peers []int32   `json:"peers"` // closest first
	Mix   []float32 `json:"mix"`   // their shares, which sum to 1
	// Boost is from 0 to 1. Above 0, the game scores at least that share of its
	// peers' mean score.
	Boost float32 `json:"reach"`
	// HasReliablePeers says that the game's players or its labels chose the
	// peers, and not popularity alone. Only then does playing it count as playing
	// the closest peer.
	HasReliablePeers bool `json:"telling"`
}

// Mean returns the mean of the peers' scores, given every game's.
func (l *Launch) Mean(scores []float32) (mean float32) {
	for i, peer := range l.Peers {
		mean += l.Mix[i] * scores[peer]
	}
	return mean
}

// WeightsAt returns the weights of the terms for a history of that many games.
// They are all 0 for a model that is not personal.
func (m *Model) WeightsAt(games int) (weights [Terms]float32) {
	if at := KindNamed(m.Kind).weights; at != nil {
		return at(&m.Settings, games)
	}
	return weights
}

// PopularityTerm sets dst, which is zeroed and padded for the kernels, to each
// trained game's Popularity term. It leaves dst alone for a kind without that term.
func (m *Model) PopularityTerm(dst []float32) {
	if fill := KindNamed(m.Kind).popularity; fill != nil {
		fill(m, dst)
	}
}

// Learned reports whether training saw the game. It is false for one added since.
func (m *Model) Learned(game string) bool {
	_, found := slices.BinarySearch(m.Games[:m.Info.Games], game)
	return found
}

// PlayersOf returns how many players a game has: those trained on or, for one
// added since, its first ones, up to Info.Players.
func (m *Model) PlayersOf(game string) int {
	g, learned := slices.BinarySearch(m.Games[:m.Info.Games], game)
	if !learned {
		added, found := slices.BinarySearch(m.Games[m.Info.Games:], game)
		if g = m.Info.Games + added; !found {
			return 0
		}
	}
	return int(math.Round(float64(m.Share[g]) * float64(m.Info.Players)))
}

// Check says why m cannot be served, if it cannot. The kernels check no
// bounds, so a model with a wrong length or index would make them read stray memory.
func (m *Model) Check() error {
	if err := m.Settings.Check(); err != nil {
		return err
	}
	trained := m.Info.Games
	switch {
	case m.Kind != m.Settings.Kind:
		return fmt.Errorf("its kind is %q, but its settings are for %q", m.Kind, m.Settings.Kind)
	case trained < 0 || trained > len(m.Games) || len(m.Speeds) != len(m.Games) || len(m.Share) != len(m.Games):
		return errors.New("its lists of games differ in length")
	case !slices.IsSorted(m.Games[:trained]) || len(slices.Compact(slices.Sorted(slices.Values(m.Games)))) < len(m.Games):
		return errors.New("its games are repeated or out of order")
	case !within(m.Speeds, 0, math.MaxFloat64) || !within(m.Share, 0, 1):
		return errors.New("its speeds or shares are not finite, or out of range")
	case len(m.Launches) > 0 && !KindNamed(m.Kind).Personal():
		return errors.New("it has launches, but no personal scores for them to follow")
	}
	return errors.Join(m.checkParts(), m.checkLaunches())
}

// checkParts checks that m holds sound parts of its own kind, and no others.
// Ranking goes by the parts that it finds.
func (m *Model) checkParts() error {
	own := KindNamed(m.Kind).parts
	for _, kind := range Kinds {
		for _, part := range kind.parts {
			if held := part.heldBy(m); held != slices.Contains(own, part) && (held || !part.optional) {
				return fmt.Errorf("it is of the kind %s, and wrongly has or lacks the %s", m.Kind, part.name)
			}
		}
	}
	for _, part := range own {
		if !part.heldBy(m) {
			continue
		}
		if err := part.check(m); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) checkLaunches() error {
	last := int32(-1)
	for _, l := range m.Launches {
		if l.Game <= last || int(l.Game) >= len(m.Games) || len(l.Peers) == 0 || len(l.Mix) != len(l.Peers) ||
			!within(l.Peers, 0, int32(m.Info.Games)-1) || !within(l.Mix, 0, 1) || !within([]float32{l.Boost}, 0, 1) {
			return fmt.Errorf("its launch of game %d is out of range", l.Game)
		}
		last = l.Game
	}
	return nil
}

// within reports whether all values lie from low to high, which NaN does not.
func within[T int32 | float32 | float64](values []T, low, high T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return cmp.Less(v, low) || v > high }) // NaN is less than all
}

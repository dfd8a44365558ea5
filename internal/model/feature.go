package model

import "foldin/internal/network"

// Feature is one thing that ranking in time knows of a player and a game.
type Feature int

// The features, which package fold works out. Their order is that of the stored weights.
const (
	// The terms of the same names, in the same order.
	FeatureTaste Feature = iota
	FeatureNeighbors
	FeatureClosest
	FeatureCoPlay
	FeaturePopularity

	// Of the game alone.
	FeatureShare // of players; it tells rare games apart, which popularity does not
	FeatureTrendDay
	FeatureTrendWeek
	FeatureTrendMonth

	// Of the player alone. They let the network weigh the others by the occasion.
	FeatureLength     // of the history
	FeaturePause      // between the last two visits
	FeatureMainstream // the recent games' mean FeatureShare
	FeatureFashion    // their mean FeatureTrendWeek

	// Of the recent games, or of the last one alone.
	FeatureRecentTaste  // the fold-in with recency in its confidences
	FeatureLastTaste    // the cosine between factors
	FeatureRecentAfter  // how often the game came soon after them
	FeatureRecentBefore // or soon before
	FeatureRecentAround // or is two such steps away
	FeatureRecentOnward // or two steps after

	// Likeness by the catalogue: to all played games, the recent ones and the last.
	FeatureLikeAll
	FeatureLikeRecent
	FeatureLikeLast

	// The habits: the player's own play of the game. They are 0 for a game that is new to them.
	FeaturePlayed
	FeatureJustPlayed
	FeatureTimeShare     // of their active time
	FeaturePace          // the same, but by the day since they took each game up
	FeatureKnown         // days since they took it up
	FeatureVisits        // among their latest
	FeatureLatestVisits  // the same, fading with each later visit
	FeatureLatelyVisited // the same, fading with time
	FeatureMovesAgo      // how few moves ago the last visit was
	FeatureHoursAgo      // and how few hours
	FeatureOwnStep       // how often they went to it from the game just played
	FeatureOwnHour       // visits at the time of day that comes next
	FeatureOwnWeekday    // visits at the time of week that comes next

	Features // how many there are
)

// Stage is the weights that rank one sort of list in time.
type Stage struct {
	Shortlist []float32       `json:"shortlist"` // by feature: the sum that picks the games for the network
	Network   network.Network `json:"network"`
}

// Stages are the weights of ranking in time. The JSON names are a stored format.
type Stages struct {
	New Stage `json:"new"` // for lists of games that the player has not played
	Any Stage `json:"any"` // for lists that allow played games
}

// For returns the stage for lists that allow played games, or for those that do not.
func (s *Stages) For(played bool) *Stage {
	if played {
		return &s.Any
	}
	return &s.New
}

// DefaultStage serves where there are too few moves to learn from, and is what
// learning starts from and is drawn back to.
func DefaultStage() Stage {
	weights := [Features]float32{
		FeatureClosest: 2, FeatureCoPlay: 0.5, FeaturePopularity: 0.2, FeatureShare: 0.2,
		FeatureTrendDay: 0.1, FeatureTrendWeek: 0.3, FeatureRecentAfter: 1.3, FeatureRecentBefore: 0.5,
		FeatureRecentAround: 0.3, FeatureLikeRecent: 2,
		FeaturePlayed: 1, FeatureJustPlayed: -4, FeatureTimeShare: 0.5, FeatureLatestVisits: 1, FeatureOwnStep: 0.5,
	}
	shortlist := weights
	weights[FeatureTaste], weights[FeatureRecentTaste], weights[FeatureLikeLast] = 0.5, 0.5, 1
	return Stage{Shortlist: shortlist[:], Network: network.Network{Linear: weights[:]}}
}

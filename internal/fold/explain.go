package fold

import (
	"cmp"
	"iter"
	"slices"

	"foldin/internal/model"
	"foldin/internal/plays"
)

// The names of reasons, beside those that TermName gives.
const (
	TermPlayed = "played" // all that one played game adds
	TermNew    = "new"    // what a launch takes from its peers' scores
	TermTrend  = "trend"  // what the game's recent first plays add
)

// Reason is one part of a score.
type Reason struct {
	Term  string
	Game  string // of TermPlayed
	Rule  string // the name of the rule that moved the game, which only package recommend sets
	Score float32
	Parts [allTerms]float32 // of TermPlayed: Score, by the model.Term that it comes through
}

// Explain yields the place of each game of a list that Rank gave for this history and
// these visits, with the parts of its score, in no set order and valid until the next.
// They sum to its score, to rounding. It leaves the Ranker's last List valid.
func (r *Ranker) Explain(h plays.History, list List, visits ...plays.Visit) iter.Seq2[int, []Reason] {
	return func(yield func(int, []Reason) bool) {
		t := r.Timeline(h, visits...)
		e := explanation{Ranker: r, reasons: make([]Reason, 0, int(model.Terms)+len(t.Games))}
		of := e.of
		switch {
		case !list.Personal:
		case r.ranksInTime(t):
			r.inTime.read(t, list.Basis.includePlayed, list.Basis.trends)
			of = (&explanationInTime{explanation: &e}).of
		case r.gather(t.Games, t.Seconds):
			r.foldIn(1)
		}
		if e.hasEvidence = list.Personal && len(r.rows) > 0; e.hasEvidence {
			e.sources, e.parts = r.sources(), make([]float32, len(r.rows))
		}
		for i, g := range list.Games {
			if !yield(i, of(g, list.Scores[i])) {
				return
			}
		}
	}
}

// sources names the played game behind each row of the evidence.
func (r *Ranker) sources() []string {
	names := make([]string, len(r.rows))
	for _, g := range r.timeline.Games {
		row := r.rowOf(g)
		if i, found := slices.BinarySearch(r.rows, row); found && (names[i] == "" || row == g) {
			names[i] = r.model.Games[g]
		}
	}
	return names
}

// explanation is the scratch space of Explain.
type explanation struct {
	*Ranker
	hasEvidence bool
	sources     []string  // by row of the evidence
	parts       []float32 // by row of the evidence
	reasons     []Reason
	game        [1]int32
}

// of returns the reasons for game g's score. What its terms leave unexplained
// comes from its peers.
func (e *explanation) of(g int32, score float32) []Reason {
	e.reasons = e.reasons[:0]
	if !e.hasEvidence {
		return append(e.reasons, Reason{Term: TermName(model.Popularity), Score: score})
	}
	if g < e.trained {
		e.addTerms(g)
	}
	rest := score
	for i := range e.reasons {
		rest -= e.reasons[i].Score
	}
	if g >= e.trained || e.launched(g) && rest > 1e-4*max(score, 1) {
		e.reasons = append(e.reasons, Reason{Term: TermNew, Score: rest})
	}
	return e.reasons
}

func (e *Engine) launched(g int32) bool {
	_, found := slices.BinarySearchFunc(e.model.Launches, g, func(l model.Launch, g int32) int { return cmp.Compare(l.Game, g) })
	return found
}

// addTerms adds a reason for each played game, and one for each term that is the
// same whichever were played.
func (e *explanation) addTerms(g int32) {
	for _, game := range e.sources {
		e.reasons = append(e.reasons, Reason{Term: TermPlayed, Game: game})
	}
	for t, weight := range e.weights() {
		if weight == 0 {
			continue
		}
		if played, ok := e.terms[t].(playedTerm); ok {
			played.split(e.parts, g)
			for i, part := range e.parts {
				e.reasons[i].Parts[t] = weight * part
				e.reasons[i].Score += weight * part
			}
			continue
		}
		e.game[0] = g
		if e.terms[t].values(e.termValues[:1], e.game[:]); e.termValues[0] != 0 {
			e.reasons = append(e.reasons, Reason{Term: TermName(model.Term(t)), Score: weight * e.termValues[0]})
		}
	}
}

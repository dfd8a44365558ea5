package player

import "slices"

// FirstPlay is a player's first play of a game, and what the lists held until then.
type FirstPlay struct {
	Game         string
	Listed       bool // the player was shown the game or, with no impressions, their own list had it
	InPopular    bool // the popular list would have had it
	InExperiment bool // it is counted in the record's Experiment

	hitRow int // 1 + the place in the record's Impressions of the row that counts it as a hit, or 0
}

// keptFirstPlays is how many first plays are remembered, for a void to take back.
const keptFirstPlays = 8

// ExperimentPlay is what one player did during an experiment.
type ExperimentPlay struct {
	Started          int64 // the experiment's start, which is its identity
	FirstPlays, Hits int64
	Millis           int64 // of active time
	First, Last      int64 // Unix milliseconds of their rounds
}

// Measurement is what the live measure and a running experiment take from a round
// that has been applied. It changes no total and no list.
type Measurement struct {
	FirstPlay *FirstPlay // nil if the round was none
	Row       string     // that had shown the game of FirstPlay, if an impression says so

	Experiment int64 // the start of the experiment that the round belongs to, or 0
	At, Millis int64 // the round's time, and the active time that it added; negative for a void
	Voided     bool
}

func (e *Measurement) apply(r *Record, _ int64) Facts {
	if e.Experiment != 0 {
		r.addExperimentPlay(e)
	}
	if e.FirstPlay != nil {
		first := *e.FirstPlay
		if first.InExperiment = e.Experiment != 0; first.InExperiment {
			r.Experiment.countFirstPlay(first, 1)
		}
		if m := &r.Impressions; first.InExperiment && e.Row != "" {
			row := m.placeOfRow(e.Row)
			m.rowIn(e.Experiment, row).Hits++
			first.hitRow = row + 1
		}
		r.firstPlays = append(slices.Delete(r.firstPlays, 0, max(0, len(r.firstPlays)+1-keptFirstPlays)), first)
	}
	return Facts{Outcome: Applied}
}

func (r *Record) addExperimentPlay(e *Measurement) {
	x := &r.Experiment
	if x.Started != e.Experiment {
		*x = ExperimentPlay{Started: e.Experiment}
		for i := range r.firstPlays {
			r.firstPlays[i].InExperiment, r.firstPlays[i].hitRow = false, 0
		}
	}
	if e.Voided {
		x.Millis = max(0, x.Millis+e.Millis)
		return
	}
	if x.First == 0 || e.At < x.First {
		x.First = e.At
	}
	x.Millis, x.Last = x.Millis+e.Millis, max(x.Last, e.At)
}

func (x *ExperimentPlay) countFirstPlay(p FirstPlay, n int64) {
	if x.FirstPlays += n; p.Listed {
		x.Hits += n
	}
}

// withdrawFirstPlay takes back the measurement of a game whose rounds have all
// been voided, so that the player's real first play of it counts, and counts once.
func (r *Record) withdrawFirstPlay(game string) *FirstPlay {
	i := slices.IndexFunc(r.firstPlays, func(p FirstPlay) bool { return p.Game == game })
	if i < 0 {
		return nil
	}
	withdrawn := r.firstPlays[i]
	if r.firstPlays = slices.Delete(r.firstPlays, i, i+1); withdrawn.InExperiment {
		r.Experiment.countFirstPlay(withdrawn, -1)
		r.Impressions.withdrawHit(r.Experiment.Started, withdrawn.hitRow-1)
	}
	return &withdrawn
}

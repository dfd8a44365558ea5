package recommend

// Rotation sinks a game that the player has been shown again and again, and has not played.
// Passes fade (see player.Impressions), so the game comes back in time.
type rotation struct {
	games  []int32   // that sink, once for each name that they were shown under
	excess []float32 // by game: its passes beyond those that cost nothing
}

const (
	// sinkOffset makes the top places sink too, which multiplying alone would hardly move.
	sinkOffset = 3
	// rotationStep is the seconds for which passes stand still, so that a list does not change with every call.
	rotationStep = 60 * 60
)

var passedOver = &mover{term: TermPassedOver}

// rotationTime returns the Unix seconds that passes are counted at.
func (s *scratch) rotationTime() int64 { return s.now / 1000 / rotationStep * rotationStep }

func (s *scratch) findPassedOver() {
	r, free := &s.rotation, float32(*s.e.rules.SinkAfter)
	for _, g := range r.games {
		r.excess[g] = 0
	}
	if r.games = r.games[:0]; free == 0 || s.record.Impressions.Len() == 0 {
		return
	}
	if r.excess == nil {
		r.excess = make([]float32, len(s.ids))
	}
	for shown := range s.record.Impressions.PassedOver(free, s.rotationTime()) {
		g, known := s.byHash[shown.Hash]
		if !known {
			continue
		}
		if i, played := s.history.Find(s.ids[g]); !played || s.history[i].Last < shown.At {
			r.games, r.excess[g] = append(r.games, g), max(r.excess[g], shown.Passes-free)
		}
	}
}

// sink returns the place that a game sinks to.
func (r *rotation) sink(g int32, place float32) float32 {
	return place + (place+sinkOffset)*r.excess[g]
}

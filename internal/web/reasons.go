package web

import (
	"iter"
	"math"

	"github.com/go-faster/jx"

	"foldin/internal/fold"
	"foldin/internal/recommend"
)

const (
	mostReasons = 10
	termOther   = "other" // the sum of the parts that are too small to name
)

// appendReasons writes each game's largest reasons, and the sum of the rest.
func appendReasons(dst []byte, games iter.Seq2[int, []fold.Reason]) []byte {
	var w jx.Encoder
	w.SetBytes(dst)
	w.ArrStart()
	for _, reasons := range games {
		w.ArrStart()
		for _, r := range largest(reasons) {
			w.ObjStart()
			w.FieldStart("term")
			w.Str(r.Term)
			if r.Game != "" {
				w.FieldStart("game_id")
				w.Str(r.Game)
			}
			if r.Rule != "" {
				w.FieldStart("rule")
				w.Str(r.Rule)
			}
			w.FieldStart("score")
			w.Float32(r.Score)
			w.ObjEnd()
		}
		w.ArrEnd()
	}
	w.ArrEnd()
	return w.Bytes()
}

// largest keeps, in place, the reasons that weigh most for or against, and sums the rest.
// What has moved the game comes first, however little it weighs.
func largest(reasons []fold.Reason) []fold.Reason {
	kept := min(len(reasons), mostReasons)
	first := 0
	if last := len(reasons) - 1; last >= 0 && recommend.IsMove(&reasons[last]) {
		reasons[0], reasons[last], first = reasons[last], reasons[0], 1
	}
	for i := first; i < kept; i++ {
		best, size := i, 0.0
		for j := i; j < len(reasons); j++ {
			if s := math.Abs(float64(reasons[j].Score)); s > size {
				best, size = j, s
			}
		}
		reasons[i], reasons[best] = reasons[best], reasons[i]
	}
	if kept == len(reasons) {
		return reasons
	}
	var rest float64
	for i := kept; i < len(reasons); i++ {
		rest += float64(reasons[i].Score)
	}
	return append(reasons[:kept], fold.Reason{Term: termOther, Score: float32(rest)})
}

package recommend

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"foldin/internal/edition"
	"foldin/internal/events"
)

// AppendJSON appends the list as lobbies read it, updated at time now.
func (l Listing) AppendJSON(dst []byte, now int64) []byte {
	dst = append(dst, `{"games":[`...)
	for i, g := range l.games {
		if i > 0 {
			dst = append(dst, ',')
		}
		if len(l.names) > 0 {
			dst = append(dst, quote(l.names[i])...)
		} else {
			dst = append(dst, l.ranker.quoted[g]...)
		}
	}
	dst = append(dst, `],"scores":[`...)
	for i, score := range l.Scores {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendScore(dst, score)
	}
	dst = append(append(append(dst, `],"source":"`...), l.Source...), '"')
	dst = append(append(dst, l.ranker.trailer...), `,"updated_at":"`...)
	return append(events.AppendTime(dst, now), `"}`...)
}

// MayHold returns a test that is true of every list from AppendJSON that has one of games. It is
// also true where a game's id is another text of the list, such as "popular".
func MayHold(games []string) func(list string) bool {
	quoted := make([]string, len(games))
	for i, id := range games {
		quoted[i] = quote(id)
	}
	return func(list string) bool {
		return slices.ContainsFunc(quoted, func(id string) bool { return strings.Contains(list, id) })
	}
}

// appendScore writes four decimals, or six for a score too small for that. It is several times
// faster than the shortest form, and keeps a usual list within one of Redis's sizes of allocation.
func appendScore(dst []byte, score float32) []byte {
	if score <= -0.5e-6 {
		dst = append(dst, '-')
	}
	size := math.Abs(float64(score))
	if size < 0.01 {
		n := int64(math.Round(size * 1e6))
		return appendDigitPairs(append(dst, "0."...), n/1e4, n/100%100, n%100)
	}
	n := int64(math.Round(size * 1e4))
	return appendDigitPairs(append(strconv.AppendInt(dst, n/1e4, 10), '.'), n/100%100, n%100)
}

func appendDigitPairs(dst []byte, pairs ...int64) []byte {
	for _, pair := range pairs {
		dst = append(dst, '0'+byte(pair)/10, '0'+byte(pair)%10)
	}
	return dst
}

func trailerOf(r edition.Ranking) string {
	trailer := `,"model":` + quote(r.Label)
	if r.Arm != "" {
		trailer += `,"arm":` + quote(r.Arm)
	}
	return trailer
}

func quote(text string) string {
	var w jx.Writer
	w.Str(text)
	return string(w.Buf)
}

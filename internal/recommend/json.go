package recommend

import (
	"math"
	"strconv"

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

// appendScore writes six decimals, several times faster than the shortest form.
func appendScore(dst []byte, score float32) []byte {
	millionths := int64(math.Round(float64(score) * 1e6))
	if millionths < 0 {
		dst, millionths = append(dst, '-'), -millionths
	}
	if millionths < 1e6 {
		dst = append(dst, '0')
	} else {
		dst = strconv.AppendInt(dst, millionths/1e6, 10)
	}
	a, b, c := byte(millionths/1e4%100), byte(millionths/100%100), byte(millionths%100)
	return append(dst, '.', '0'+a/10, '0'+a%10, '0'+b/10, '0'+b%10, '0'+c/10, '0'+c%10)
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

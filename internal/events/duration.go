package events

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseSeconds reads a number of seconds, or a duration as ISO 8601 or Go writes it:
// 3.5, PT3.5S, P1DT2H or 1m30s. It returns NaN for anything else.
func ParseSeconds(text string) float64 {
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n
	}
	var days uint64
	if rest, iso := strings.CutPrefix(text, "P"); iso {
		date, clock, timed := strings.Cut(rest, "T")
		if date != "" || !timed { // months and years have no fixed length
			count, inDays := strings.CutSuffix(date, "D")
			var err error
			if days, err = strconv.ParseUint(count, 10, 32); err != nil || !inDays {
				return math.NaN()
			}
		}
		if text = "0s"; timed {
			text = strings.ToLower(strings.ReplaceAll(clock, ",", "."))
		}
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return math.NaN()
	}
	return float64(days)*24*60*60 + d.Seconds()
}

package events

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

var errTime = errors.New("is not a time: write it like 2027-01-02T20:15:04Z, or as a Unix time")

// Spellings of RFC 3339 that databases and spreadsheets write. A time without
// a zone is UTC.
var layouts = []string{
	"2006-01-02T15:04:05", "2006-01-02", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04", "2006-01-02T15:04Z07:00", time.RFC3339,
}

// A Unix time's unit is told by its size: any time from 1973 to the year 5138 has 9 to 11
// digits in seconds, 12 to 14 in milliseconds, and so on to nanoseconds. A smaller
// number is something else, such as the date 20270104 or a duration.
const (
	leastMillis = 1e11
	lastMillis  = 1e14
)

// ParseTime reads RFC 3339, or a Unix time in seconds, milliseconds, microseconds or
// nanoseconds, into Unix milliseconds. The number 0 and times before 1970, such as the
// zero time of Go and .NET, mean none and give 0. An error's message reads on from the field's name.
func ParseTime(text string) (int64, error) {
	if len(text) < len(time.DateOnly) || text[4] != '-' {
		return parseUnix(text)
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		text = strings.TrimSuffix(strings.ToUpper(text), " UTC")
		text = strings.ReplaceAll(strings.Replace(text, " ", "T", 1), " ", "")
		for i := 0; err != nil && i < len(layouts); i++ {
			t, err = time.Parse(layouts[i], text)
		}
	}
	if err != nil {
		return 0, errTime
	}
	return max(t.UnixMilli(), 0), nil
}

func parseUnix(text string) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= leastMillis {
		for n >= lastMillis { // in whole numbers, as a float would round nanoseconds into the next millisecond
			n /= 1000
		}
		return n, nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if n < leastMillis {
		n *= 1000
	}
	for finer := 0; n >= lastMillis && finer < 2; finer++ {
		n /= 1000
	}
	if err != nil || n != 0 && !(n >= leastMillis && n < lastMillis) {
		return 0, errTime
	}
	return int64(math.Round(n)), nil
}

// clockSkew is how far another machine's clock may run ahead and still be believed.
const clockSkew = 5 * time.Minute

// InFuture reports whether a time comes from a wrong clock. Both are Unix milliseconds.
func InFuture(millis, now int64) bool { return millis > now+clockSkew.Milliseconds() }

// AppendTime appends Unix milliseconds as RFC 3339 in UTC.
func AppendTime(dst []byte, millis int64) []byte {
	return time.UnixMilli(millis).UTC().AppendFormat(dst, "2006-01-02T15:04:05.000Z")
}

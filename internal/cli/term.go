package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// Term is a length of time that may have calendar months and years, as a self-exclusion has.
type Term struct {
	years, months int
	rest          time.Duration
}

var (
	termParts = regexp.MustCompile(`^(?:(\d{1,3})y)?(?:(\d{1,4})mo)?(.*)$`)
	// An m is minutes only after hours, or before seconds.
	bareM = regexp.MustCompile(`^((?:[\d.]+[ywd])*[\d.]+)m((?:[\d.]+[ywdh].*)?)$`)
)

// UnmarshalText reads a term such as 72h, 7d, 6mo or 1y. It refuses an m that could be
// months, as six minutes in place of six months would leave a player unprotected.
func (t *Term) UnmarshalText(text []byte) (err error) {
	spelled := strings.ToLower(string(text))
	if m := bareM.FindStringSubmatch(spelled); m != nil {
		return fmt.Errorf("%q could be months or minutes: write %smo%s or %[2]smin%[3]s", text, m[1], m[2])
	}
	parts := termParts.FindStringSubmatch(spelled)
	if *t = (Term{}); parts != nil {
		t.years, _ = strconv.Atoi(parts[1]) // absent is 0
		t.months, _ = strconv.Atoi(parts[2])
		if parts[3] != "" {
			t.rest, err = str2duration.ParseDuration(strings.Replace(parts[3], "min", "m", 1))
		}
	}
	if parts == nil || spelled == "" || err != nil {
		return fmt.Errorf("%q is not a length such as 30min, 72h, 7d, 6mo or 1y", text)
	}
	return nil
}

// Before returns the start of the term that ends at end. If its month lacks end's day, it
// starts on that month's last, so that the term is never short.
func (t Term) Before(end time.Time) time.Time {
	end = end.UTC()
	start := end.AddDate(-t.years, -t.months, 0)
	if start.Day() != end.Day() { // it has run over into the next month
		start = start.AddDate(0, 0, -start.Day())
	}
	return start.Add(-t.rest)
}

// After returns the end of the term that begins at start. If its month lacks start's day,
// it runs over into the next, so that the term is never short.
func (t Term) After(start time.Time) time.Time {
	return start.UTC().AddDate(t.years, t.months, 0).Add(t.rest)
}

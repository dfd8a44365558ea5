package files

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"foldin/internal/events"
)

// dates reads the times of one file: those that an event may carry, and the
// local spellings that people and spreadsheets write.
type dates struct {
	order   string // dmy, mdy, or empty if nothing has shown it
	serial  bool   // numbers are a spreadsheet's days since 30 December 1899
	compact bool   // numbers are YYYYMMDD, perhaps with hhmmss
}

// localDate is a weekday, three parts, a clock and a zone, in upper case.
var localDate = regexp.MustCompile(`^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? +)?` +
	`(\d{1,4}|[A-Z]{3,9})(?:ST|ND|RD|TH)?([-/. ]+)(\d{1,2}|[A-Z]{3,9})(?:ST|ND|RD|TH)?[-/., ]+(\d{1,4})\.?` +
	`(?:[T, ]+(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?[ \x{a0}\x{202f}]?([AP]M)? ?(?:UTC|GMT|Z)?([-+]\d\d(?::?\d\d)?)?)?$`)

var errNotDate = errors.New("is not a date; write it as 2027-01-31, as 2027-01-31T20:15:04Z or in Unix seconds")

// newDates takes the order of day and month from flag, or else from the first
// date in sample that can have only one. Numbers are Unix times, unless all of
// sample's would then fall on one day of 1970 or all spell dates.
func newDates(flag string, sample []string) (dates, error) {
	d := dates{order: strings.ToLower(flag)}
	if d.order != "" && d.order != "dmy" && d.order != "mdy" {
		return d, fmt.Errorf("--date-order %q: give dmy or mdy", flag)
	}
	all := func(parse func(string) (int64, error)) bool {
		return len(sample) > 0 && !slices.ContainsFunc(sample, func(text string) bool {
			_, err := parse(text)
			return err != nil
		})
	}
	d.serial, d.compact = all(parseSerial), all(parseCompact)
	for i := 0; i < len(sample) && d.order == ""; i++ {
		if _, err := events.ParseTime(sample[i]); err == nil {
			continue
		}
		_, dayFirst := dates{order: "dmy"}.parseLocal(sample[i])
		_, monthFirst := dates{order: "mdy"}.parseLocal(sample[i])
		if dayFirst == nil && monthFirst != nil {
			d.order = "dmy"
		} else if dayFirst != nil && monthFirst == nil {
			d.order = "mdy"
		}
	}
	return d, nil
}

// parseMillis is parse for Unix milliseconds. Only the spellings of events keep fractions of a second.
func (d dates) parseMillis(text string) (int64, error) {
	if len(text) > len("1700000000") && !d.serial && !d.compact {
		if millis, err := events.ParseTime(text); err == nil {
			return millis, nil
		}
	}
	seconds, err := d.parse(text)
	return seconds * 1000, err
}

// parse returns Unix seconds. A time without a zone is in UTC.
func (d dates) parse(text string) (int64, error) {
	switch {
	case d.serial:
		return parseSerial(text)
	case d.compact:
		return parseCompact(text)
	case len(text) == 10 && text[0] == '1': // Unix seconds from 2001 to 2033, without a detour through floats
		if n, err := strconv.Atoi(text); err == nil {
			return int64(n), nil
		}
	}
	if millis, err := events.ParseTime(text); err == nil {
		return millis / 1000, nil
	}
	if at, err := parseCompact(text); err == nil {
		return at, nil
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n < 1e8 { // data sets that count seconds from their own start
		return int64(n), nil
	}
	return d.parseLocal(text)
}

func parseSerial(text string) (int64, error) {
	const unixEpoch, year1990, year2100 = 25569, 32874, 73051
	days, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !(days >= year1990 && days < year2100) {
		return 0, errors.New("is not a spreadsheet's day number, as the dates above it are; write all dates one way")
	}
	return int64(math.Round((days - unixEpoch) * 24 * 3600)), nil
}

func parseCompact(text string) (int64, error) {
	layout := "20060102150405"
	if len(text) == 8 {
		layout = layout[:8]
	}
	t, err := time.Parse(layout, text)
	if err != nil || t.Year() < 1990 || t.Year() >= 2100 {
		return 0, errors.New("is not YYYYMMDD, as the dates above it are; write all dates one way")
	}
	return t.Unix(), nil
}

// parseLocal respells a date as RFC 3339, and reads that.
func (d dates) parseLocal(text string) (int64, error) {
	m := localDate.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if m == nil {
		return 0, errNotDate
	}
	year, month, day, err := d.arrange(m[1], m[3], m[4], m[2])
	if err != nil {
		return 0, err
	}
	hour, _ := strconv.Atoi(m[5]) // absent is midnight
	if half := m[8]; half != "" && hour <= 12 {
		if hour %= 12; half == "PM" {
			hour += 12
		}
	}
	zone := "Z"
	if offset := m[9]; offset != "" {
		zone = offset[:3] + ":" + cmp.Or(strings.TrimPrefix(offset[3:], ":"), "00")
	}
	millis, err := events.ParseTime(fmt.Sprintf("%s-%02s-%02sT%02d:%02s:%02s%s", year, month, day, hour, m[6], m[7], zone))
	if err != nil && d.order != "" {
		return 0, fmt.Errorf("is not a date in the order %s of this file; write all dates one way, or set --date-order", d.order)
	} else if err != nil {
		return 0, errNotDate
	}
	return millis / 1000, nil
}

// arrange decides which of a date's three parts is which.
func (d dates) arrange(a, b, c, separator string) (year, month, day string, err error) {
	switch {
	case len(a) == 4 && a[0] <= '9':
		year, month, day = a, b, c
	case a[0] > '9':
		year, month, day = c, a, b
	case b[0] > '9':
		year, month, day = c, b, a
	case len(c) == 2 && separator == "-":
		return "", "", "", errors.New("could start or end with its year; write the year in four digits")
	case d.order == "mdy":
		year, month, day = c, a, b
	case d.order == "dmy" || separator[0] == '.' || strings.TrimLeft(a, "0") == strings.TrimLeft(b, "0"):
		year, month, day = c, b, a
	default:
		return "", "", "", errors.New("could have its day or its month first; add --date-order dmy or --date-order mdy")
	}
	for m := time.January; m <= time.December; m++ {
		if strings.HasPrefix(strings.ToUpper(m.String()), month) {
			month = strconv.Itoa(int(m))
		}
	}
	if len(year) == 2 && year >= "70" {
		year = "19" + year
	} else if len(year) == 2 {
		year = "20" + year
	}
	return year, month, day, nil
}

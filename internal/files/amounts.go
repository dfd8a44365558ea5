package files

import (
	"fmt"
	"regexp"
	"slices"
)

// amountHeading matches the headingKey of a column that may say how much was played.
var amountHeading = regexp.MustCompile(`duration|playtime|gametime|time(played|spent)|elapsed|second|minute|hour|millis|^time$|^(secs?|mins?|hrs?|ms|n|count)$|` +
	`(secs|mins|hrs|rounds|spins|plays|hands|bets|(round|spin|play|hand|bet)count)$`)

// learnAmounts decides what a row with no amount is. As in an event it is one round,
// unless the file's other rows show that something is missing: they sum up minutes or
// hours, or CSV has a cell for the amount and leaves it empty.
//
// A file with no amount at all is refused if a column that is not read may be one.
func (t *table) learnAmounts(sample chunk) error {
	r, hasAmount := t.newRow(), false
	_ = r.scan(sample, func(r *row) error { // a bad row is reported when its turn comes
		_, given := r.firstFilled(amountFields)
		hasAmount, t.needsAmount = hasAmount || given || r.has(roundID), t.needsAmount || filled(r.cell(minutes)) || filled(r.cell(hours))
		return nil
	})
	for _, f := range append(slices.Clip(amountFields), roundID) {
		if i := t.column[f]; i >= 0 && (t.kind != jsonLines || i >= t.width || r.json.named != nil && r.json.named[i]) {
			hasAmount, t.needsAmount = true, t.needsAmount || t.kind == delimited && i < t.width && f != roundID
		}
	}
	for _, name := range slices.Sorted(slices.Values(r.unread())) {
		if !hasAmount && amountHeading.MatchString(headingKey(name)) {
			return fmt.Errorf("%s has no column called rounds or seconds or minutes or hours, so each row would be one round, but %s may say how much was played; "+
				"name it, as in --column seconds=NAME or --column timestamp=NAME, or add --compute rounds=1", t.name, quote(name))
		}
	}
	return nil
}

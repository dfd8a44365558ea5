package plays

import (
	"fmt"
	"math"
)

// AmountError says which amount of an event is wrong.
type AmountError struct {
	Field   string // rounds or seconds
	Problem string // reads on from the field's name
}

func (e *AmountError) Error() string { return e.Field + " " + e.Problem }

// TotalOf returns the total of an event's amounts, of which nil is absent: one
// round by default, and untimed without seconds. Zero rounds are allowed, and what
// they mean is the caller's choice. An error is an *AmountError.
func TotalOf(rounds, seconds *float64) (Total, error) {
	t := Total{Rounds: 1}
	if rounds != nil {
		if err := checkAmount("rounds", *rounds, MaxRounds); err != nil {
			return Total{}, err
		}
		if t.Rounds = int64(*rounds); float64(t.Rounds) != *rounds {
			return Total{}, &AmountError{"rounds", "is not a whole number"}
		}
	}
	if seconds == nil {
		t.Untimed = t.Rounds
		return t, nil
	}
	if err := checkAmount("seconds", *seconds, MaxSeconds); err != nil {
		return Total{}, err
	}
	t.Millis = int64(math.Round(*seconds * 1000))
	return t, nil
}

func checkAmount(field string, n, most float64) error {
	if n >= 0 && n <= most { // false for NaN
		return nil
	}
	return &AmountError{field, fmt.Sprintf("is %g, and not a number from 0 to %.0f", n, most)}
}

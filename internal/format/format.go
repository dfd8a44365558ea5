// Package format names the two ways in which stored data can fail to open.
package format

import (
	"errors"
	"fmt"
)

// ErrDamaged marks stored data that no release could read.
var ErrDamaged = errors.New("damaged")

// LaterError refuses data that a later release stored. Such data is not damaged:
// it must be neither skipped nor written over, so the program stops.
type LaterError struct {
	What         string // such as "the namespace"
	Found, Known int    // format numbers
	Detail       string // what is not understood, where the numbers are the same
}

func (e *LaterError) Error() string {
	if e.Detail != "" {
		return fmt.Sprintf("%s is in a later version of format %d than this release reads (%s): upgrade Foldin", e.What, e.Found, e.Detail)
	}
	return fmt.Sprintf("%s has format %d, and this release reads up to format %d: upgrade Foldin", e.What, e.Found, e.Known)
}

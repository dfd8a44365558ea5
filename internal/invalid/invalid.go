// Package invalid marks requests that are at fault themselves, so that the HTTP
// API can tell them from a failure of a server.
package invalid

import (
	"errors"
	"fmt"
)

// Err matches every error that Errorf makes.
var Err = errors.New("invalid request")

type requestError struct{ error }

func (requestError) Is(target error) bool { return target == Err }

// Errorf is fmt.Errorf for a request that cannot be granted as it stands.
func Errorf(format string, args ...any) error { return requestError{fmt.Errorf(format, args...)} }

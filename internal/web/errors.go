package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"foldin/internal/format"
	"foldin/internal/invalid"
)

// An apiError is an error as the API sends it.
type apiError struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *apiError) Error() string { return r.Message }

func fail(status int, code, format string, args ...any) error {
	return &apiError{status, code, fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return fail(http.StatusBadRequest, "invalid", format, args...)
}

// refuse sends err, and returns its status.
func refuse(w http.ResponseWriter, err error) int {
	r, ok := errors.AsType[*apiError](err)
	switch {
	case ok:
	case errors.Is(err, invalid.Err):
		r = &apiError{http.StatusBadRequest, "invalid", err.Error()}
	case errors.Is(err, format.ErrDamaged):
		r = &apiError{http.StatusInternalServerError, "damaged", err.Error()}
	default:
		r = &apiError{http.StatusServiceUnavailable, "unavailable", err.Error()}
	}
	if r.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	body, _ := json.Marshal(map[string]any{"error": r}) // strings always marshal
	send(w, r.status, body)
	return r.status
}

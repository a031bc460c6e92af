package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/recall"
)

// ErrStopping is an Owner's answer to work that it has not begun, or that is
// safe to ask for again. It becomes a 503, and the client turns to the next owner.
var ErrStopping = errors.New("somora is stopping; try again")

// Error is a failure with its HTTP status, on both sides of the wire.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

func errorf(status int, format string, args ...any) error {
	return &Error{status, fmt.Sprintf(format, args...)}
}

// A route computes the JSON reply to a request.
type route func(*http.Request) (any, error)

func (h route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := h(r)
	if err != nil {
		fail(w, err)
		return
	}
	reply(w, http.StatusOK, body)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the caller has gone
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if known, ok := errors.AsType[*Error](err); ok {
		status = known.Status
	} else if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		status = http.StatusRequestEntityTooLarge
		err = fmt.Errorf("the request is over %d MB; put long text in a note and link to it", MaxBody>>20)
	}
	switch {
	case errors.Is(err, ErrStopping):
		status = http.StatusServiceUnavailable
	case errors.Is(err, recall.ErrBadQuery), errors.Is(err, inbox.ErrRefused):
		status = http.StatusBadRequest
	case errors.Is(err, recall.ErrNotFound):
		status = http.StatusNotFound
	}
	reply(w, status, Error{Message: err.Error()})
}

func readJSON(r *http.Request, into any) error {
	body, err := io.ReadAll(r.Body)
	if err != nil || len(body) == 0 {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return errorf(http.StatusBadRequest, "the body is not the JSON object that this route takes: %v", err)
	}
	return nil
}

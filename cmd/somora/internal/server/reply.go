package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/builder"
	"github.com/somora/somora/agents/mail"
	"github.com/somora/somora/agents/mate"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/dreams"
	"github.com/somora/somora/dreams/rem"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/wiki/migrate"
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

// statuses gives the packages' errors their HTTP status. Any other is a 500.
var statuses = map[error]int{
	agents.ErrBadCall:      http.StatusBadRequest,
	agents.ErrNoAgent:      http.StatusNotFound,
	attach.ErrUnfit:        http.StatusBadRequest,
	builder.ErrRefused:     http.StatusBadRequest,
	mail.ErrRefused:        http.StatusBadRequest,
	mate.ErrRefused:        http.StatusBadRequest,
	task.ErrRefused:        http.StatusBadRequest,
	task.ErrClaimed:        http.StatusConflict,
	task.ErrUnknown:        http.StatusNotFound,
	dreams.ErrBusy:         http.StatusConflict,
	dreams.ErrUnknown:      http.StatusNotFound,
	rem.ErrRefused:         http.StatusBadRequest,
	inbox.ErrStopped:       http.StatusConflict,
	inbox.ErrUnknownJob:    http.StatusNotFound,
	persona.ErrExists:      http.StatusConflict,
	persona.ErrInvalid:     http.StatusBadRequest,
	persona.ErrStale:       http.StatusConflict,
	session.ErrExists:      http.StatusConflict,
	session.ErrName:        http.StatusBadRequest,
	ErrPaused:              http.StatusConflict,
	vault.ErrReadOnly:      http.StatusConflict,
	ErrStopping:            http.StatusServiceUnavailable,
	inbox.ErrClosed:        http.StatusServiceUnavailable,
	inbox.ErrRefused:       http.StatusBadRequest,
	migrate.ErrBusy:        http.StatusConflict,
	migrate.ErrRefused:     http.StatusBadRequest,
	migrate.ErrUnknown:     http.StatusNotFound,
	recall.ErrBadQuery:     http.StatusBadRequest,
	recall.ErrNotFound:     http.StatusNotFound,
	review.ErrRefused:      http.StatusBadRequest,
	review.ErrUnknown:      http.StatusNotFound,
	team.ErrRefused:        http.StatusConflict,
	vault.ErrAlreadyUndone: http.StatusConflict,
	vault.ErrAmbiguousRun:  http.StatusBadRequest,
	vault.ErrUnknownRun:    http.StatusNotFound,
}

// accepted is a route's result for work that goes on after the reply: a 202.
type accepted struct{ body any }

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the caller has gone
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	for kind, code := range statuses {
		if errors.Is(err, kind) {
			status = code
		}
	}
	if known, ok := errors.AsType[*Error](err); ok {
		status = known.Status
	} else if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		status = http.StatusRequestEntityTooLarge
		err = fmt.Errorf("the request is over %d MB; put it in the vault and link to it", large.Limit>>20)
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

// withBody gives a JSON route its request's body. An empty body is a zero T.
func withBody[T any](serve func(*http.Request, T) (any, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		var body T
		if err := readJSON(r, &body); err != nil {
			return nil, err
		}
		return serve(r, body)
	}
}

// orEmpty makes a list that JSON shows as [], never as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Stopping refuses a request with [ErrStopping].
func Stopping(w http.ResponseWriter) { fail(w, ErrStopping) }

package server

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/attach"
	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/gate"
	"github.com/somora/somora/agents/persona"
	"github.com/somora/somora/agents/session"
	"github.com/somora/somora/agents/task"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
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
	Message string `json:"error"`
	Status  int    `json:"status"` // which an event of a stream has nowhere else
}

func (e *Error) Error() string { return e.Message }

func errorf(status int, format string, args ...any) error {
	return &Error{fmt.Sprintf(format, args...), status}
}

// statuses gives the packages' errors their HTTP status. The first that fits counts.
var statuses = []struct {
	status int
	causes []error
}{
	{http.StatusTooManyRequests, []error{gate.ErrCap}},
	{http.StatusForbidden, []error{gate.ErrPrivate, tool.ErrPrivate}},
	{http.StatusPreconditionFailed, []error{gate.ErrNoModel}},
	{http.StatusFailedDependency, []error{vault.ErrUnavailable}},
	{http.StatusNotFound, []error{
		agents.ErrNoAgent, dreams.ErrUnknown, inbox.ErrUnknownJob, migrate.ErrUnknown, recall.ErrNotFound, review.ErrUnknown,
		task.ErrUnknown, vault.ErrUnknownRun,
	}},
	{http.StatusConflict, []error{
		ErrPaused, dreams.ErrBusy, inbox.ErrStopped, migrate.ErrBusy, persona.ErrExists, persona.ErrStale,
		session.ErrExists, task.ErrClaimed, team.ErrRefused, vault.ErrAlreadyUndone, vault.ErrReadOnly,
	}},
	{http.StatusBadRequest, []error{
		agents.ErrBadCall, attach.ErrUnfit, inbox.ErrRefused,
		migrate.ErrRefused, persona.ErrInvalid, recall.ErrBadQuery, rem.ErrRefused, review.ErrRefused, session.ErrName,
		tool.ErrRefused, vault.ErrAmbiguousRun,
	}},
	{http.StatusServiceUnavailable, []error{ErrStopping, inbox.ErrClosed}},
}

// StatusOf returns the HTTP status of any error, also of one that a client got.
func StatusOf(err error) int {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Status
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge
	}
	if _, ok := errors.AsType[*gate.Hold](err); ok {
		return http.StatusTooManyRequests
	}
	for _, kind := range statuses {
		if slices.ContainsFunc(kind.causes, func(cause error) bool { return errors.Is(err, cause) }) {
			return kind.status
		}
	}
	if _, ok := errors.AsType[*engine.Error](err); ok {
		return http.StatusBadGateway
	}
	return http.StatusInternalServerError
}

// Failure returns an error as a caller is told it.
func Failure(err error) *Error {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &Error{fmt.Sprintf("the request is over %d MB; put it in the vault and link to it", large.Limit>>20), StatusOf(err)}
	}
	return &Error{err.Error(), StatusOf(err)}
}

package cli

import (
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"syscall"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/daemon"
	"github.com/somora/somora/cmd/somora/internal/server"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitConfig      = 3
	exitNotFound    = 4
	exitHeld        = 5
	exitNoService   = 6
	exitProvider    = 7
	exitConflict    = 8
	exitInterrupted = 130
	exitClosedPipe  = 141
)

const exitCodes = `Exit codes: 1 failed, 2 wrong usage, 3 not set up, 4 not found, 5 refused by a cap
or for privacy, 6 the service does not answer, 7 the provider failed, 8 not now.`

// usageError is a mistake in how a command was called.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

var errNotRunning = errors.New("the service is not running; `somora service logs` may say why, and `somora service start` starts it")

func exitCode(err error) int {
	if _, ok := errors.AsType[config.Error](err); ok || errors.Is(err, daemon.ErrNotInstalled) {
		return exitConfig
	}
	if errors.Is(err, client.ErrSilent) || errors.Is(err, errNotRunning) {
		return exitNoService
	}
	switch server.StatusOf(err) {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusRequestHeaderFieldsTooLarge:
		return exitUsage
	case http.StatusPreconditionFailed:
		return exitConfig
	case http.StatusNotFound:
		return exitNotFound
	case http.StatusTooManyRequests, http.StatusForbidden:
		return exitHeld
	case http.StatusServiceUnavailable:
		return exitNoService
	case http.StatusBadGateway:
		return exitProvider
	case http.StatusConflict, http.StatusFailedDependency:
		return exitConflict
	}
	return exitFailed
}

// closedPipe tells whether the reader of the output has gone, as `head` does.
func closedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // Windows has these for it
	return errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}

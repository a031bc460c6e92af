// Package logs keeps the service's log: JSON lines in the home's logs/ folder,
// of a bounded size, that hold no key and no text of a note.
//
// Callers log names, paths and errors, never text. Errors can still quote some,
// so each value is cut to its first line, a provider's own words are left out,
// and every known key is hidden.
package logs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/somora/somora/agents/engine"
	"github.com/somora/somora/agents/tool"
)

const (
	fileMB   = 2
	backups  = 2
	maxValue = 600 // characters
	maxStack = 8000
	maxCrash = 1 << 20 // bytes
)

// File returns the path of the current log.
func File(home string) string { return filepath.Join(home, "logs", "somora.log") }

// Open returns a logger that writes to the file, and to also unless that is nil.
func Open(home string, secrets tool.Secrets, also slog.Handler) (*slog.Logger, io.Closer) {
	// It makes the folder with its first line, and closes the file to other users.
	file := &lumberjack.Logger{Filename: File(home), MaxSize: fileMB, MaxBackups: backups}
	var to slog.Handler = slog.NewJSONHandler(file, nil)
	if also != nil {
		to = slog.NewMultiHandler(to, also)
	}
	return slog.New(outages{scrubber{to, secrets}, new(sync.Map)}), file
}

// KeepCrashes has the trace of a crash added to logs/crash.log, for a service
// whose standard error leads nowhere.
func KeepCrashes(home string) error {
	path, flags := filepath.Join(home, "logs", "crash.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxCrash {
		flags |= os.O_TRUNC
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(debug.SetCrashOutput(file, debug.CrashOptions{}), file.Close())
}

type scrubber struct {
	slog.Handler
	secrets tool.Secrets
}

func (s scrubber) Handle(ctx context.Context, r slog.Record) error {
	s = s.fixed()
	clean := slog.NewRecord(r.Time, r.Level, s.line(r.Message), r.PC)
	for attr := range r.Attrs {
		clean.AddAttrs(s.attr(attr))
	}
	return s.Handler.Handle(ctx, clean)
}

// fixed asks for the secrets once.
func (s scrubber) fixed() scrubber {
	now := s.secrets()
	return scrubber{s.Handler, func() []string { return now }}
}

func (s scrubber) WithAttrs(attrs []slog.Attr) slog.Handler {
	clean := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		clean[i] = s.attr(attr)
	}
	return scrubber{s.Handler.WithAttrs(clean), s.secrets}
}

func (s scrubber) WithGroup(name string) slog.Handler {
	return scrubber{s.Handler.WithGroup(name), s.secrets}
}

func (s scrubber) attr(a slog.Attr) slog.Attr {
	value := a.Value.Resolve()
	if kind := value.Kind(); kind != slog.KindString && kind != slog.KindAny && kind != slog.KindGroup {
		return slog.Attr{Key: a.Key, Value: value}
	}
	if a.Key == "stack" {
		return slog.String(a.Key, fmt.Sprintf("%.*s", maxStack, s.secrets.Hide(value.String())))
	}
	if err, ok := value.Any().(error); ok {
		if failure, ok := errors.AsType[*engine.Error](err); ok { // a server may echo the prompt
			return slog.String(a.Key, s.line(fmt.Sprintf("provider %q failed (%s); %s", failure.Provider, failure.Kind, failure.Remedy)))
		}
	}
	return slog.String(a.Key, s.line(value.String()))
}

func (s scrubber) line(text string) string {
	first, _, _ := strings.Cut(s.secrets.Hide(text), "\n")
	return fmt.Sprintf("%.*s", maxValue, first)
}

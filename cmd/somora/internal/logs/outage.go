package logs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/somora/somora/vault"
)

// remindAfter is how often an outage is logged while it lasts.
const remindAfter = 10 * time.Minute

// outages tells of a disk that is full, read-only or away in one line, where
// each part would tell of it with each write that it tries.
type outages struct {
	slog.Handler
	told *sync.Map // the time, by kind
}

func (o outages) Handle(ctx context.Context, r slog.Record) error {
	for attr := range r.Attrs {
		err, _ := attr.Value.Any().(error)
		kind := vault.Outage(err)
		if kind == "" {
			continue
		}
		if last, ok := o.told.LoadOrStore(kind, r.Time); ok && (r.Time.Sub(last.(time.Time)) < remindAfter || !o.told.CompareAndSwap(kind, last, r.Time)) {
			return nil
		}
		r = slog.NewRecord(r.Time, slog.LevelWarn, kind+"; work waits, and goes on by itself", r.PC)
		r.Add("cause", err)
		break
	}
	return o.Handler.Handle(ctx, r)
}

func (o outages) WithAttrs(attrs []slog.Attr) slog.Handler {
	return outages{o.Handler.WithAttrs(attrs), o.told}
}

func (o outages) WithGroup(name string) slog.Handler {
	return outages{o.Handler.WithGroup(name), o.told}
}

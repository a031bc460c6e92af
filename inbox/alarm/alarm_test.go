package alarm

import (
	"context"
	"testing"
	"time"
)

func TestUntil(t *testing.T) {
	at := time.Now().Add(30 * time.Millisecond).Round(0)
	if Until(t.Context(), at); time.Now().Before(at) {
		t.Error("it rang early")
	}
	Until(t.Context(), at.Add(-time.Hour))

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if Until(ctx, at.AddDate(900, 0, 0)); ctx.Err() == nil {
		t.Error("it rang centuries early")
	}
}

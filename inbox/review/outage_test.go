package review_test

import (
	"context"
	"testing"
	"time"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
)

func TestATickOutlastsAnOutage(t *testing.T) {
	run(t, func(r *rig) {
		back := time.Now().Add(time.Hour)
		r.applyWith(func(context.Context, review.Tick) (string, error) {
			if time.Now().Before(back) {
				return "", vault.ErrUnavailable
			}
			return "stored at last", nil
		})
		r.propose(review.Finding{Kind: "safe", Key: "a", Title: "About a"})
		r.tick("About a", "x")
		r.pass(time.Hour + time.Minute)
		r.has(done, "stored at last")
	})
}

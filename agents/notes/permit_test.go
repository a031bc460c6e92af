package notes

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
)

func TestAPermissionIsWithdrawnAfterADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v, err := vault.Open(vault.Config{Root: t.TempDir(), Home: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		defer v.Close()
		board, err := review.Open(review.Options{Vault: v})
		if err != nil {
			t.Fatal(err)
		}
		n := New(Options{Vault: v, Review: board, Watched: true, Job: func(string) (inbox.Work, bool) { return inbox.Work{Origin: inbox.OriginRoutine}, true }})
		asked := time.Now()
		err = n.approve(t.Context(), &agents.Scene{Turn: &tool.Turn{Agent: "ann"}}, agents.Question{ID: "q", Tool: "exec"})
		if !errors.Is(err, errSilence) || time.Since(asked) != 24*time.Hour {
			t.Fatalf("after %s: %v", time.Since(asked), err)
		}
		if item := board.List(true)[0].Items[0]; item.State != review.Withdrawn || item.Outcome != english.timedOut {
			t.Errorf("the finding is %+v", item)
		}
		if _, err := n.allow(t.Context(), review.Tick{Finding: review.Finding{Key: "q"}}); !errors.Is(err, review.ErrMoot) {
			t.Errorf("a late tick gives %v", err)
		}
	})
}

package tools

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
)

func openTools(t *testing.T) (*tools, *review.Board) {
	v, err := vault.Open(vault.Config{Root: t.TempDir(), Home: t.TempDir(), AgentsDir: "agents", WikiDir: "somora"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Close)
	board, err := review.Open(review.Options{Vault: v})
	if err != nil {
		t.Fatal(err)
	}
	return &tools{Options: Options{Review: board, Kinds: []string{"memory"}}}, board
}

func TestADismissalKeepsItsReason(t *testing.T) {
	all, board := openTools(t)
	board.Register("memory", review.Kind{})
	ids, err := board.Propose(review.Series{Name: "Memories"}, review.Finding{Kind: "memory", Title: "A fact"})
	if err != nil {
		t.Fatal(err)
	}
	var in dismissInput
	call := `{"dream_id":"` + strings.TrimSuffix(ids[0], "-1") + `","finding_id":1,"reason":"it is on the page","resolved_manually":true}`
	if err := json.Unmarshal([]byte(call), &in); err != nil || in.Finding != "1" {
		t.Fatal(in, err)
	}
	if _, err := all.dismiss(t.Context(), &tool.Turn{Words: "hello"}, in); err == nil {
		t.Error("dismissed without the user's word")
	}
	result, err := all.dismiss(t.Context(), &tool.Turn{Words: "dismiss " + ids[0]}, in)
	if err != nil || !strings.Contains(result.Text, "[dismissed] A fact resolved manually: it is on the page") {
		t.Errorf("%q, %v", result.Text, err)
	}
}

func TestToolsReachNeitherOtherBoxesNorPrivateOnes(t *testing.T) {
	all, board := openTools(t)
	for kind, private := range map[string]bool{"permission": false, "memory": true} {
		board.Register(kind, review.Kind{Apply: func(context.Context, review.Tick) (string, error) {
			t.Errorf("a %s was applied", kind)
			return "", nil
		}})
		ids, err := board.Propose(review.Series{Name: kind, Private: private}, review.Finding{Kind: kind, Title: "HIDDEN"})
		if err != nil {
			t.Fatal(err)
		}
		turn := &tool.Turn{Words: "apply " + ids[0]}
		if _, err := all.apply(t.Context(), turn, idInput{Dream: ids[0]}); err == nil || errors.Is(err, tool.ErrPrivate) != private {
			t.Errorf("%s: %v", kind, err)
		}
		if listed, _ := all.list(t.Context(), turn, listInput{}); strings.Contains(listed.Text, "HIDDEN") {
			t.Errorf("%s is listed", kind)
		}
	}
}

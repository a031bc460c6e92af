package e2e

import (
	"bufio"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

func TestActivityTellsOfTurnsButNotOfAnswers(t *testing.T) {
	r := rig.New(t)
	r.Model(func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Text: "SAID"} })
	r.Start()
	reply := request(t, r, http.MethodGet, "/activity/stream", "")
	defer func() { _ = reply.Body.Close() }()
	r.Run("run", "--agent", "writer", "hello")
	var kinds []string
	for lines := bufio.NewScanner(reply.Body); lines.Scan() && !strings.Contains(lines.Text(), `"phase":"end"`); {
		if kind, ok := strings.CutPrefix(lines.Text(), "event: "); ok && kind != "heartbeat" {
			kinds = append(kinds, kind)
		}
	}
	if !slices.Equal(kinds, []string{"turn_queued", "turn_started", "agent", "agent"}) {
		t.Error(kinds)
	}
	r.Stop()
}

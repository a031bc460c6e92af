package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

func TestAHeldDropThatIsTakenBackLeavesNothingInTheHome(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	model := enginetest.Func(func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Text: "Notes."} })
	t.Cleanup(model.Close)
	r.Configure(fmt.Sprintf("spend: {dailyTokens: 120000}\ndefaultModel: m\nproviders: {far: {engine: openai-compatible, baseUrl: %q, models: [{id: m, contextWindow: 32000}]}}", model.URL))
	const drop = "agents/writer/inbox/long.txt"
	r.Write(drop, strings.Repeat("A line of a long report.\n", 20000))
	r.Start()
	kept := func() bool { found, _ := filepath.Glob(filepath.Join(r.Home, "reading", "*")); return len(found) > 0 }
	awaitText(r, statusNote, ", until ")
	if !kept() {
		t.Fatal("the notes on the first part were not kept")
	}
	r.Must(os.Remove(r.Path(drop)))
	r.Await("they are gone", func() bool { return !kept() })
	awaitText(r, statusNote, "0 running, 0 waiting, 0 failed")
}

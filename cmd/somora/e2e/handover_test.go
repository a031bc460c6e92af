package e2e

import (
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// midTurn returns a service whose model is stuck on a request in Slow.md, with a
// second one waiting behind it.
func midTurn(t *testing.T) (*rig.Rig, *rig.Tally) {
	r, calls := rig.New(t), &rig.Tally{}
	r.Model(func(enginetest.Request) enginetest.Reply {
		return enginetest.Reply{Text: "Answered.", Stall: calls.Add("any") == 1}
	})
	r.Start()
	r.Write("Slow.md", "@writer first >>\n\n@writer second >>\n")
	awaitText(r, statusNote, "1 running, 1 waiting")
	r.Await("both show that they are under way", func() bool { return !strings.Contains(r.Read("Slow.md"), ">>") })
	return r, calls
}

func TestAPauseEndsTheTurnAndKeepsTheQueue(t *testing.T) {
	t.Parallel()
	r, calls := midTurn(t)
	r.Write(statusNote, strings.Replace(r.Read(statusNote), "paused: false", "paused: true", 1))
	awaitText(r, statusNote, "0 running, 1 waiting, 1 failed")
	if calls.Of("any") != 1 || !strings.Contains(r.Read("Slow.md"), "stopped before") {
		t.Errorf("after %d calls:\n%s", calls.Of("any"), r.Read("Slow.md"))
	}
	r.Write(statusNote, strings.Replace(r.Read(statusNote), "paused: true", "paused: false", 1))
	awaitText(r, "Slow.md", "second\n> [!somora] writer\n> Answered.")
}

func TestAFormerHostDropsWhatItsSuccessorHasAnswered(t *testing.T) {
	t.Parallel()
	r, calls := midTurn(t)
	files := func() string { return versions(r, "*.md") + versions(r, statusNote) + versions(r, "agents/writer/*/*") }
	before := files()
	r.Write("agents/Host.md", "---\nhost: attic\nclaim: 0123456789abcdef/2/1789200000000\n---\n")
	r.Await("it only searches", func() bool { return idle(r) })
	if after := files(); after != before {
		t.Errorf("it wrote on its way out:\n%s\nbecame\n%s", before, after)
	}

	const answered = "@writer first\n> [!somora] writer\n> From the attic.\n\n@writer second\n> [!somora] writer\n> From the attic.\n"
	r.Write("Slow.md", answered)
	r.Run("service", "takeover", "--yes")
	r.Write("Next.md", "@writer third >>\n")
	awaitText(r, "Next.md", "Answered.")
	r.Stop()
	if calls.Of("any") != 2 || r.Read("Slow.md") != answered {
		t.Errorf("after %d calls:\n%s", calls.Of("any"), r.Read("Slow.md"))
	}
}

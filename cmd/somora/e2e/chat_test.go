package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// TestChatInATerminal reads the scrollback of a small tmux window.
func TestChatInATerminal(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil && os.Getenv("SOMORA_TEST_REAL") != "1" {
		t.Skip("tmux is not installed")
	}
	r := rig.New(t)
	r.Write("agents/al/AGENTS.md", "You are Al.")
	r.Model(func(req enginetest.Request) enginetest.Reply {
		switch req.N {
		case 0:
			return enginetest.Call("exec", map[string]string{"command": "echo permitted"})
		case 1:
			return enginetest.Reply{Text: "```\n" + strings.Repeat("a row\n", 50) + "```\n\nFinished."}
		case 2:
			return enginetest.Reply{Text: "Half an answer", Stall: true}
		}
		return enginetest.Reply{Text: "Back again."}
	})
	r.Configure("shell: {agents: [al]}")
	r.Start()

	dir, err := os.MkdirTemp("", "tmux") // the path of a socket must be short
	r.Must(err)
	chat := r.Command("chat", "--agent", "al")
	tmux := func(args ...string) string {
		cmd := exec.Command("tmux", slices.Concat([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(dir, "s")}, args)...) //nolint:noctx // it also runs after the test's context has ended
		cmd.Env = append(slices.Clone(chat.Env), "PATH="+os.Getenv("PATH"))
		out, _ := cmd.CombinedOutput() // what is awaited shows whether it worked
		return string(out)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(tmux("capture-pane", "-p", "-S", "-"))
		}
		tmux("kill-server")
		r.Must(os.RemoveAll(dir))
	})
	shown := func() string { return tmux("capture-pane", "-p", "-S", "-") }
	await := func(text string) { r.Await(text, func() bool { return strings.Contains(shown(), text) }) }
	enter := func(text, then string) {
		tmux("send-keys", text, "Enter")
		await(then)
	}
	tmux(append([]string{"new", "-d", "-x", "40", "-y", "14"}, chat.Args...)...)
	await("al · main")
	enter("go on", "Allow exec?")
	enter("y", "Finished.")
	enter("more", "Half an answer")
	r.Kill()
	await("cut this turn")
	enter("there?", "Back again.")
	for text, want := range map[string]int{"a row": 50, "✓ exec": 1, "› go on": 1, "Half an answer": 1, "Finished.": 1} {
		if got := strings.Count(shown(), text); got != want {
			t.Errorf("%q stands %d times, want %d", text, got, want)
		}
	}
	tmux("send-keys", "C-d")
	r.Await("the chat to end", func() bool { return !strings.Contains(shown(), "Finished.") })
}

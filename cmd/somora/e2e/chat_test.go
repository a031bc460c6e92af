package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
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
	model := r.Model(func(req enginetest.Request) enginetest.Reply {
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
			t.Log(tmux("capture-pane", "-p", "-S", "-", "-t", "chat:"))
		}
		tmux("kill-server")
		r.Must(os.RemoveAll(dir))
	})
	shown := func() string { return tmux("capture-pane", "-p", "-S", "-", "-t", "chat:") }
	await := func(text string) { r.Await(text, func() bool { return strings.Contains(shown(), text) }) }
	enter := func(text, then string) {
		tmux("send-keys", "-t", "chat:", text, "Enter")
		await(then)
	}
	// The service runs in tmux too, where it has a PATH for the shell.
	serve := func(name string) {
		tmux("new", "-d", "-s", name, chat.Path, "serve")
		r.Await("the service", func() bool { return strings.Contains(tmux("capture-pane", "-p", "-S", "-", "-t", name+":"), "Serving") })
	}
	serve("first")
	tmux(append([]string{"new", "-d", "-s", "chat", "-x", "40", "-y", "14"}, chat.Args...)...)
	await("al · main")
	enter("go on", "Allow exec?")
	tmux("send-keys", "-t", "chat:", "in green", "C-s")
	await("steering")
	enter("y", "Finished.")
	if told := model.Requests()[1].Body; !strings.Contains(told, "in green") {
		t.Errorf("the turn was not steered: %s", told)
	}
	enter("more", "Half an answer")
	pid, err := strconv.Atoi(strings.TrimSpace(tmux("display", "-p", "-t", "first:", "#{pane_pid}")))
	r.Must(err)
	service, err := os.FindProcess(pid)
	r.Must(err)
	r.Must(service.Kill())
	await("cut this turn")
	serve("second")
	enter("there?", "Back again.")
	for text, want := range map[string]int{"a row": 50, "✓ exec": 1, "› go on": 1, "Half an answer": 1, "Finished.": 1, "› in green": 1} {
		if got := strings.Count(shown(), text); got != want {
			t.Errorf("%q stands %d times, want %d, in\n%s", text, got, want, shown())
		}
	}
	tmux("send-keys", "-t", "chat:", "C-d")
	r.Await("the chat to end", func() bool { return !strings.Contains(shown(), "Finished.") })
	tmux("send-keys", "-t", "second:", "C-c")
	r.Await("the service to end", func() bool { return !strings.Contains(tmux("ls"), "second:") })
}

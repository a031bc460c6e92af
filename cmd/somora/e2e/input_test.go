//go:build unix

package e2e

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

func TestRunWaitsForASlowPipe(t *testing.T) {
	r := rig.New(t)
	model := r.Model(func(enginetest.Request) enginetest.Reply { return enginetest.Reply{Text: "Noted."} })
	cmd := r.Command("run", "sum this up")
	input, err := cmd.StdinPipe()
	r.Must(err)
	stderr, err := cmd.StderrPipe()
	r.Must(err)
	r.Must(cmd.Start())
	for lines := bufio.NewScanner(stderr); !strings.Contains(lines.Text(), "Waiting for standard input"); {
		if !lines.Scan() {
			t.Fatal("the command ended without its input")
		}
	}
	_, err = io.WriteString(input, "The late report.")
	r.Must(err)
	r.Must(input.Close())
	r.Must(cmd.Wait())
	if body := model.Requests()[0].Body; !strings.Contains(body, "The late report.") {
		t.Errorf("the model did not get the input: %s", body)
	}
}

func TestRunDoesNotWaitForASilentSocket(t *testing.T) {
	r := rig.New(t)
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	r.Must(err)
	ours, theirs := os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs")
	cmd := r.Command("run", "--agent", "recall", "boiler")
	cmd.Stdin = theirs
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "is left out") {
		t.Errorf("%v: %s", err, out)
	}
	r.Must(ours.Close())
	r.Must(theirs.Close())
}

package engine

import (
	"context"
	"os/exec"
	"strconv"
)

// killTreeOnCancel also ends what the program started, such as the real binary
// behind an npm wrapper.
func killTreeOnCancel(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		return exec.CommandContext(context.Background(), "taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}

//go:build !windows

package engine

import (
	"os/exec"
	"syscall"
)

// killTreeOnCancel also ends what the program started, such as the real binary
// behind an npm wrapper.
func killTreeOnCancel(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// start gives the program a session, so it has a process group of its own and
// cannot prompt on the user's terminal.
func start(cmd *exec.Cmd) (end func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }, cmd.Start()
}

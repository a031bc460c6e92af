//go:build unix

package child

import (
	"os/exec"
	"strconv"
	"syscall"
)

// start gives the program a session, so it has a process group of its own and
// cannot prompt on the user's terminal.
func start(cmd *exec.Cmd) (end func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dismiss := guard(cmd.Process.Pid)
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		dismiss()
	}, nil
}

// guard ends a process group if somora dies without doing so: a shell waits on
// a pipe that only somora holds open. Without a shell there is no guard.
func guard(group int) (dismiss func()) {
	cmd := exec.Command("/bin/sh", "-c", `read line; kill -s KILL -- "-$0"`, strconv.Itoa(group)) //nolint:noctx // dismiss ends it
	cmd.Env, cmd.Dir, cmd.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setsid: true}
	if _, err := cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		return func() {}
	}
	return func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
}

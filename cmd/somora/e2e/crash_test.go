package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/e2e/rig"
)

func TestACrashLeavesNothingRunning(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for a POSIX shell")
	}
	r := rig.New(t)
	r.Env = append(r.Env, "PATH="+os.Getenv("PATH"))
	r.Write("agents/al/AGENTS.md", "You are Al.")
	model := r.Model(func(req enginetest.Request) enginetest.Reply {
		if req.N == 0 {
			return enginetest.Call("exec", map[string]any{"command": "sleep 600 & echo $! > pid; wait", "background": true})
		}
		return enginetest.Reply{Text: "Noted.", Stall: req.N == 1}
	})
	r.Configure("shell: {agents: [al]}\npermissions: {mode: auto}")
	r.Start()
	r.Write("Ask.md", "@al go >>\n")
	var pid int64
	r.Await("the job", func() bool {
		text, _ := os.ReadFile(filepath.Join(r.Home, "workspace", "pid")) // until it is there
		pid, _ = strconv.ParseInt(strings.TrimSpace(string(text)), 10, 32)
		return pid != 0 && len(model.Requests()) == 2
	})
	r.Kill()
	r.Await("the job's end", func() bool {
		state, err := (&process.Process{Pid: int32(pid)}).Status()
		return err != nil || state[0] == process.Zombie
	})
	if status := r.Run("status"); !strings.Contains(status, "0 running, 0 waiting, 1 failed") {
		t.Error(status)
	}
	r.Start()
	r.Await("the agent to be told", func() bool {
		all := model.Requests()
		return strings.Contains(all[len(all)-1].Body, "has ended: somora was cut off")
	})
	r.Await("the record to go", func() bool {
		left, _ := os.ReadDir(filepath.Join(r.Home, "commands"))
		return len(left) == 0
	})
	r.Stop()
}

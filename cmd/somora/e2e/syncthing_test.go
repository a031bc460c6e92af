package e2e

import (
	"fmt"
	"html"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somora/somora/cmd/somora/e2e/rig"
)

// syncthingConfig shares one folder with one peer on loopback. Everything that
// would reach further is off.
const syncthingConfig = `<configuration version="36">
<folder id="vault" path="%[1]s" type="sendreceive" rescanIntervalS="1" fsWatcherEnabled="false" ignorePerms="true">
	<device id="%[2]s"/><device id="%[3]s"/><pullerPauseS>1</pullerPauseS><maxConflicts>-1</maxConflicts><minDiskFree unit="%%">0</minDiskFree>
</folder>
<device id="%[2]s"><address>tcp://%[4]s</address></device>
<device id="%[3]s"><address>tcp://%[5]s</address></device>
<gui enabled="false"><address>127.0.0.1:0</address></gui>
<options>
	<listenAddress>tcp://%[4]s</listenAddress>
	<globalAnnounceEnabled>false</globalAnnounceEnabled><localAnnounceEnabled>false</localAnnounceEnabled>
	<relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled><stunKeepaliveStartS>0</stunKeepaliveStartS>
	<autoUpgradeIntervalH>0</autoUpgradeIntervalH><urAccepted>-1</urAccepted><crashReportingEnabled>false</crashReportingEnabled>
	<startBrowser>false</startBrowser><reconnectionIntervalS>5</reconnectionIntervalS><setLowPriority>false</setLowPriority>
</options>
</configuration>`

// notesOnly is what Obsidian Sync carries by default, as a .stignore.
const notesOnly = "*.jsonl\n*.yaml\n*.txt\n*.json\n"

// A link is two Syncthings that keep two vaults in step.
type link struct {
	t       *testing.T
	rigs    [2]*rig.Rig
	homes   [2]string
	running []*exec.Cmd
}

func (l *link) command(side int, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.t.Context(), "syncthing", append(args, "--home", l.homes[side])...)
	// Without STMONITORED it would run as two processes.
	cmd.Env = []string{"HOME=" + l.homes[side], "STMONITORED=1", "STNOUPGRADE=1", "STNODEFAULTFOLDER=1", "STHASHING=standard"}
	return cmd
}

func newLink(t *testing.T, a, b *rig.Rig, ignore string) *link {
	if os.Getenv("SOMORA_TEST_REAL") != "1" {
		t.Skip("needs Syncthing; set SOMORA_TEST_REAL=1")
	}
	l := &link{t: t, rigs: [2]*rig.Rig{a, b}, homes: [2]string{t.TempDir(), t.TempDir()}}
	var ids, addresses [2]string
	for side := range 2 {
		a.Must(l.command(side, "generate", "--skip-port-probing").Run())
		id, err := l.command(side, "serve", "--device-id").Output()
		a.Must(err)
		free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		a.Must(err)
		ids[side], addresses[side] = strings.TrimSpace(string(id)), free.Addr().String()
		a.Must(free.Close())
	}
	for side, r := range l.rigs {
		config := fmt.Sprintf(syncthingConfig, html.EscapeString(r.Vault), ids[side], ids[1-side], addresses[side], addresses[1-side])
		r.Must(os.WriteFile(filepath.Join(l.homes[side], "config.xml"), []byte(config), 0o600))
		r.Write(".stignore", ignore)
		r.Must(os.Mkdir(r.Path(".stfolder"), 0o750))
	}
	t.Cleanup(func() {
		for _, cmd := range l.running {
			_ = cmd.Wait() // the test's context has killed it
		}
		if t.Failed() {
			log, _ := os.ReadFile(filepath.Join(l.homes[0], "out"))
			t.Logf("Syncthing said:\n%s", log)
		}
	})
	return l
}

// start starts one after the other, so that the second finds the first at once.
func (l *link) start() {
	for side, r := range l.rigs {
		name := filepath.Join(l.homes[side], "out")
		out, err := os.Create(name)
		r.Must(err)
		cmd := l.command(side, "serve", "--no-browser", "--no-restart")
		cmd.Stdout, cmd.Stderr = out, out
		r.Must(cmd.Start())
		r.Must(out.Close())
		l.running = append(l.running, cmd)
		r.Await("Syncthing listens", func() bool {
			said, _ := os.ReadFile(name)
			return strings.Contains(string(said), "TCP listener")
		})
	}
}

package daemon

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const awkward = `My 100% <$HOME> & ü`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setUp returns a service whose manager is a script, and the file of its calls.
func setUp(t *testing.T, goos, script string) (s *Service, program, calls string) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins for the managers are shell scripts")
	}
	dir := filepath.Join(t.TempDir(), awkward)
	check(t, os.Mkdir(dir, 0o700))
	program, calls = filepath.Join(dir, "somora"), filepath.Join(dir, "calls")
	for _, name := range []string{"somora", "systemctl", "launchctl", "schtasks"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho \"$*\" >>\"$HOME/calls\"\n"+script), 0o700))
	}
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("PATH", dir)
	s, err := forSystem(goos, filepath.Join(dir, ".somora"))
	check(t, err)
	return s, program, calls
}

func read(t *testing.T, file string) string {
	data, err := os.ReadFile(file)
	check(t, err)
	return string(data)
}

func TestALifeOnEachSystem(t *testing.T) {
	for goos, want := range map[string]string{
		"linux":   "--user daemon-reload;--user enable somora.service;--user restart somora.service;--user stop somora.service;--user start somora.service;--user disable --now somora.service;",
		"darwin":  "unload FILE;load -w FILE;unload FILE;load FILE;start somora;unload FILE;",
		"windows": "/End /TN somora;/Create /F /TN somora /XML FILE;/Run /TN somora;/End /TN somora;/Run /TN somora;/End /TN somora;/Delete /F /TN somora;",
	} {
		t.Run(goos, func(t *testing.T) {
			s, _, calls := setUp(t, goos, "")
			check(t, s.Install(t.Context(), "/bin/somora"))
			check(t, s.Stop(t.Context()))
			check(t, s.Start(t.Context()))
			check(t, s.Uninstall(t.Context()))
			if got := strings.NewReplacer(s.File(), "FILE", "\n", ";").Replace(read(t, calls)); got != want || s.Installed() {
				t.Errorf("calls are %s", got)
			}
		})
	}
}

func TestARefusedInstallLeavesNothing(t *testing.T) {
	s, program, _ := setUp(t, "linux", "echo 'Failed to connect to bus: No medium found' >&2; exit 1")
	if err := s.Install(t.Context(), program); err == nil || !strings.Contains(err.Error(), "enable-linger") || s.Installed() {
		t.Errorf("Install = %v, installed: %t", err, s.Installed())
	}
}

func TestPathsStayWholeInXML(t *testing.T) {
	s := &Service{Name: "somora", Home: `C:\` + awkward + `\`}
	plist, err := launchd{}.define(s, "/bin/"+awkward)
	check(t, err)
	var agent struct {
		Args []string `xml:"dict>array>string"`
	}
	if check(t, xml.Unmarshal(plist, &agent)); !slices.Equal(agent.Args, []string{"/bin/" + awkward, "service", "run", "--home", s.Home}) {
		t.Errorf("launchd gets %q", agent.Args)
	}

	wide, err := scheduler{}.define(s, `C:\Program Files\somora.exe`)
	check(t, err)
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().String(string(wide))
	check(t, err)
	var task struct {
		Args string `xml:"Actions>Exec>Arguments"`
	}
	check(t, xml.Unmarshal([]byte(strings.Replace(text, "UTF-16", "UTF-8", 1)), &task))
	if want := `--headless "C:\Program Files\somora.exe" "service" "run" "--home" "C:\` + awkward + `\\"`; task.Args != want {
		t.Errorf("the Task Scheduler gets %s", task.Args)
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if os.Getenv("SOMORA_TEST_REAL") != "1" || runtime.GOOS != "linux" {
		t.Skip("needs systemd-analyze; set SOMORA_TEST_REAL=1 on Linux")
	}
	analyze, err := exec.LookPath("systemd-analyze")
	check(t, err)
	s, program, _ := setUp(t, "linux", "")
	s.Home = filepath.Join(s.Home, `"%h" \n`)
	check(t, s.Install(t.Context(), program))
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	verify := func() (string, error) {
		said, err := exec.CommandContext(t.Context(), analyze, "--user", "verify", s.File()).CombinedOutput()
		return string(said), err
	}
	if said, err := verify(); err != nil || strings.Contains(said, "somora") {
		t.Errorf("verify: %v\n%s\n%s", err, said, read(t, s.File()))
	}
	// It names the program as it has read it.
	check(t, os.Remove(program))
	if said, _ := verify(); !strings.Contains(said, program) {
		t.Errorf("verify should miss %s:\n%s", program, said)
	}
}

func TestKeysComeBackAsTheyWereAndStayPrivate(t *testing.T) {
	const key = "a b\"c$d\ne=f"
	home := t.TempDir()
	t.Setenv("SOME_KEY", key)
	t.Setenv("OTHER_KEY", "not named")
	check(t, SaveEnvironment(home, []string{"SOME_KEY"}, true))
	check(t, os.Unsetenv("SOME_KEY"))
	check(t, SaveEnvironment(home, []string{"SOME_KEY"}, false))
	check(t, LoadEnvironment(home, true))
	file := filepath.Join(home, EnvironmentFile)
	info, err := os.Stat(file)
	check(t, err)
	if os.Getenv("SOME_KEY") != key || strings.Contains(read(t, file), "OTHER_KEY") || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("%v:\n%s", info.Mode(), read(t, file))
	}
	check(t, os.WriteFile(file, []byte("\ufeffexport A='1'\r\n\r\nB = two words\r\n"), 0o600))
	if saved, err := Environment(home); err != nil || saved["A"] != "1" || saved["B"] != "two words" {
		t.Errorf("as typed: %q, %v", saved, err)
	}
}

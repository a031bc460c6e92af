package daemon

import (
	"encoding/xml"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// The definitions are written here because kardianos/service gets a user's
// service wrong on each system: its unit is wanted by multi-user.target, which a
// user's systemd never reaches, and leaves % unescaped; its agent is restarted
// even after a clean exit; and on Windows it needs an administrator and a password.

const description = "somora: agents and memory for an Obsidian vault"

type systemd struct{ user string }

func (d systemd) file(s *Service) string {
	config := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(d.user, ".config")
	}
	return filepath.Join(config, "systemd", "user", s.Name+".service")
}

func (systemd) define(s *Service, program string) ([]byte, error) {
	if strings.ContainsAny(program, `"'\`) {
		return nil, fmt.Errorf("systemd runs no program whose path holds a quote or a backslash, as %s does; move it", program)
	}
	// Variables are expanded in arguments, but not in the program's path.
	command := []string{`"` + strings.ReplaceAll(program, "%", "%%") + `"`}
	for _, arg := range s.arguments() {
		command = append(command, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$").Replace(arg)+`"`)
	}
	// With KillMode=mixed, the commands of a turn get its last seconds too.
	return fmt.Appendf(nil, `[Unit]
Description=%s

[Service]
ExecStart=%s
Restart=on-failure
RestartSec=30
KillMode=mixed
TimeoutStopSec=30

[Install]
WantedBy=default.target
`, description, strings.Join(command, " ")), nil
}

func systemctl(args ...string) step { return must(append([]string{"systemctl", "--user"}, args...)...) }

func (systemd) install(s *Service) []step {
	return []step{systemctl("daemon-reload"), systemctl("enable", s.Name+".service"), systemctl("restart", s.Name+".service")}
}

func (systemd) uninstall(s *Service) []step {
	return []step{systemctl("disable", "--now", s.Name+".service")}
}
func (systemd) start(s *Service) []step { return []step{systemctl("start", s.Name+".service")} }
func (systemd) stop(s *Service) []step  { return []step{systemctl("stop", s.Name+".service")} }

type launchd struct{ user string }

func (l launchd) file(s *Service) string {
	return filepath.Join(l.user, "Library", "LaunchAgents", s.Name+".plist")
}

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a builder never fails
	return b.String()
}

func (launchd) define(s *Service, program string) ([]byte, error) {
	var args strings.Builder
	for _, arg := range append([]string{program}, s.arguments()...) {
		args.WriteString("\t\t<string>" + escape(arg) + "</string>\n")
	}
	return fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ThrottleInterval</key><integer>30</integer>
	<key>ExitTimeOut</key><integer>30</integer>
</dict>
</plist>
`, s.Name, &args), nil
}

// load and unload find the user's domain themselves, and wait for the job.
func (l launchd) install(s *Service) []step {
	return append(l.stop(s), must("launchctl", "load", "-w", s.File()))
}
func (l launchd) uninstall(s *Service) []step { return l.stop(s) }
func (launchd) stop(s *Service) []step        { return []step{try("launchctl", "unload", s.File())} }

func (launchd) start(s *Service) []step {
	return []step{try("launchctl", "load", s.File()), must("launchctl", "start", s.Name)}
}

// scheduler is the Windows Task Scheduler.
type scheduler struct{}

func (scheduler) file(s *Service) string { return filepath.Join(s.Home, "service.xml") }

func (scheduler) define(s *Service, program string) ([]byte, error) {
	if strings.Count(program+s.Home, "%") > 1 {
		return nil, fmt.Errorf("the Task Scheduler would take the %% signs in %s and %s for a variable; rename the folder", program, s.Home)
	}
	account, err := user.Current()
	if err != nil {
		return nil, err
	}
	command := []string{"--headless"} // a console that has no window
	for _, arg := range append([]string{program}, s.arguments()...) {
		// No path holds a quote, but a backslash at its end would escape ours.
		command = append(command, `"`+arg+arg[len(strings.TrimRight(arg, `\`)):]+`"`)
	}
	// The defaults would stop the task on battery and after three days.
	return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>%s</Description></RegistrationInfo>
  <Triggers><LogonTrigger><Enabled>true</Enabled><UserId>%[2]s</UserId></LogonTrigger></Triggers>
  <Principals><Principal id="Author"><UserId>%[2]s</UserId><LogonType>InteractiveToken</LogonType><RunLevel>LeastPrivilege</RunLevel></Principal></Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure><Interval>PT1M</Interval><Count>255</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Author"><Exec><Command>conhost.exe</Command><Arguments>%s</Arguments></Exec></Actions>
</Task>
`, description, escape(account.Username), escape(strings.Join(command, " "))))
}

func (t scheduler) install(s *Service) []step {
	return append(t.stop(s), must("schtasks", "/Create", "/F", "/TN", s.Name, "/XML", s.File()), must("schtasks", "/Run", "/TN", s.Name))
}

func (t scheduler) uninstall(s *Service) []step {
	return append(t.stop(s), must("schtasks", "/Delete", "/F", "/TN", s.Name))
}
func (scheduler) start(s *Service) []step { return []step{must("schtasks", "/Run", "/TN", s.Name)} }
func (scheduler) stop(s *Service) []step  { return []step{try("schtasks", "/End", "/TN", s.Name)} }

// Package daemon has the system run somora for one user: as a systemd user unit,
// a launchd agent, or a Windows task at logon. None needs an administrator.
//
// What the system is given holds two paths and nothing else. Keys stay in the
// home, in a file that only the user can read; see [SaveEnvironment].
//
// Each home has a service of its own. A service that fails is started again; one
// that ends cleanly, as when a `somora serve` in a terminal takes over, is not.
package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// ErrNotInstalled is the error for a service that the system does not know.
var ErrNotInstalled = errors.New("the service is not installed; run `somora service install`")

// A Service is somora for one home, as the system knows it.
type Service struct {
	Name, Home string
	system     system
}

// A system is a service manager. Its funcs return the commands to run.
type system interface {
	file(s *Service) string
	define(s *Service, program string) ([]byte, error)
	install(s *Service) []step
	uninstall(s *Service) []step
	start(s *Service) []step
	stop(s *Service) []step
}

// A step is a command of the manager's.
type step struct {
	args     []string
	optional bool // it fails if there is nothing to do
}

func must(args ...string) step { return step{args, false} }
func try(args ...string) step  { return step{args, true} }

// For returns the service of a home on this system.
func For(home string) (*Service, error) { return forSystem(runtime.GOOS, home) }

func forSystem(goos, home string) (*Service, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	s := &Service{Name: "somora", Home: home}
	if home != filepath.Join(user, ".somora") {
		s.Name += fmt.Sprintf("-%.3x", sha256.Sum256([]byte(home)))
	}
	switch goos {
	case "linux":
		s.system = systemd{user}
	case "darwin":
		s.system = launchd{user}
	case "windows":
		s.system = scheduler{}
	default:
		return nil, fmt.Errorf("somora knows no service manager for %s; have yours run `somora serve`", goos)
	}
	return s, nil
}

// File returns the path of the service's definition.
func (s *Service) File() string { return s.system.file(s) }

// Installed reports whether there is a definition.
func (s *Service) Installed() bool {
	_, err := os.Stat(s.File())
	return err == nil
}

// arguments are what the system starts the program with.
func (s *Service) arguments() []string { return []string{"service", "run", "--home", s.Home} }

// Install has the system run program now and at each login, in place of any
// earlier definition. If the system refuses a first one, none is left behind.
func (s *Service) Install(ctx context.Context, program string) error {
	if strings.ContainsFunc(program+s.Home, unicode.IsControl) {
		return fmt.Errorf("a service cannot be given the paths %q and %q, which hold a control character; rename the folder", program, s.Home)
	}
	definition, err := s.system.define(s, program)
	if err != nil {
		return err
	}
	first := !s.Installed()
	if err := vault.WriteRecord(s.File(), definition, 0o644); err != nil {
		return err
	}
	if err = run(ctx, s.system.install(s)); err != nil && first {
		_ = run(ctx, s.system.uninstall(s)) // it fails for the same cause, or leaves nothing
		err = errors.Join(err, os.Remove(s.File()))
	}
	return err
}

// Uninstall stops the service and removes its definition. The home stays.
func (s *Service) Uninstall(ctx context.Context) error {
	if err := s.do(ctx, s.system.uninstall); err != nil {
		return err
	}
	return os.Remove(s.File())
}

// Start starts the service, unless it runs.
func (s *Service) Start(ctx context.Context) error { return s.do(ctx, s.system.start) }

// Stop stops the service until it is started, or until the next login.
func (s *Service) Stop(ctx context.Context) error { return s.do(ctx, s.system.stop) }

func (s *Service) do(ctx context.Context, steps func(*Service) []step) error {
	if !s.Installed() {
		return ErrNotInstalled
	}
	return run(ctx, steps(s))
}

func run(ctx context.Context, steps []step) error {
	for _, one := range steps {
		said, err := exec.CommandContext(ctx, one.args[0], one.args[1:]...).CombinedOutput()
		switch text := note.OneLine(string(said)); {
		case err == nil || one.optional:
		case errors.Is(err, exec.ErrNotFound):
			return fmt.Errorf("this system has no %s; have its own service manager run `somora serve`", one.args[0])
		case strings.Contains(text, "connect to") && strings.Contains(text, "bus"):
			return fmt.Errorf("systemd runs no services for this user (%s); log in as the user, not through su or sudo, or run `loginctl enable-linger`", text)
		default:
			return fmt.Errorf("`%s` failed (%w): %s", strings.Join(one.args, " "), err, text)
		}
	}
	return nil
}

// Program returns the path of this program. It prefers the name by which it was
// called, since a package manager keeps that link across versions.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	called, _ := exec.LookPath(os.Args[0]) // then it is not the same file
	a, errA := os.Stat(self)
	if b, errB := os.Stat(called); errA == nil && errB == nil && os.SameFile(a, b) {
		return filepath.Abs(called)
	}
	return self, nil
}

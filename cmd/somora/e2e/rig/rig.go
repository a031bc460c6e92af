// Package rig runs the somora binary for end-to-end tests, with a vault and a
// home of its own, none of the user's variables, and a scripted model on loopback.
//
// A package that uses it calls [Main] from its TestMain.
package rig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
)

// patience is how long a condition may take on a loaded machine.
const patience = time.Minute

var binary string

// Main builds the program, unless SOMORA_TEST_BINARY names it, and runs the tests.
func Main(m *testing.M) int {
	if binary = os.Getenv("SOMORA_TEST_BINARY"); binary != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "somora-e2e")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "somora.exe") // a name that runs on every system
	build := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "github.com/somora/somora/cmd/somora")
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build somora: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// A Rig is one vault and home. Its methods end the test when they fail.
type Rig struct {
	Vault, Home string
	Env         []string // further variables for the program

	tb      testing.TB
	service *exec.Cmd
}

// New makes an empty vault, and a config that needs no download and no fixed port.
func New(tb testing.TB) *Rig {
	tb.Helper()
	r := &Rig{Vault: tb.TempDir(), Home: tb.TempDir(), tb: tb}
	r.Configure(fmt.Sprintf("obsidian: {vault: %q}\nserver: {port: 0}\nmemory: {embedding: {model: none}}", r.Vault))
	tb.Cleanup(func() {
		if r.Kill(); tb.Failed() {
			log, _ := os.ReadFile(filepath.Join(r.Home, "serve.out"))
			tb.Logf("the end of the service's output:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return r
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

func (r *Rig) appending(name string) *os.File {
	f, err := os.OpenFile(filepath.Join(r.Home, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	r.Must(err)
	return f
}

// Configure adds top-level keys to config.yaml.
func (r *Rig) Configure(yaml string) {
	f := r.appending("config.yaml")
	_, err := f.WriteString(yaml + "\n")
	r.Must(err)
	r.Must(f.Close())
}

// Model starts a scripted local model, and makes it the default one.
func (r *Rig) Model(answer func(enginetest.Request) enginetest.Reply) *enginetest.Server {
	model := enginetest.Func(answer)
	r.tb.Cleanup(model.Close)
	r.Configure(fmt.Sprintf("defaultModel: small\nproviders:\n  near: {engine: openai-compatible, baseUrl: %q, local: true, models: [{id: small, contextWindow: 200000}]}", model.URL))
	return model
}

// Command returns the program with arguments, ready to run in this home.
func (r *Rig) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.tb.Context(), binary, args...)
	cmd.Env = []string{"SOMORA_HOME=" + r.Home, "HOME=" + r.Home, "USERPROFILE=" + r.Home, "SOMORA_LOCAL_SERVERS=", "LANG=en_US.UTF-8"}
	cmd.Env = append(cmd.Env, r.Env...)
	return cmd
}

// Run runs a command that must succeed, and returns its standard output.
func (r *Rig) Run(args ...string) string {
	r.tb.Helper()
	var stderr bytes.Buffer
	cmd := r.Command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.tb.Fatalf("somora %q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// Start starts the service, and returns once it listens.
func (r *Rig) Start() {
	r.tb.Helper()
	address := filepath.Join(r.Home, "server.url")
	r.Must(os.RemoveAll(address))
	log := r.appending("serve.out")
	r.service = r.Command("serve")
	r.service.Stdout, r.service.Stderr = log, log
	r.Must(r.service.Start())
	r.Must(log.Close())
	r.Await("the service listens", func() bool { _, err := os.Stat(address); return err == nil })
}

// Kill ends the service at once, as kill -9 does.
func (r *Rig) Kill() {
	if r.service != nil && r.service.Process != nil {
		_ = r.service.Process.Kill() // it may have ended already
		_ = r.service.Wait()         // which reports the kill
	}
	r.service = nil
}

// Stop has the service shut down. Windows has no signal for that, so there it is killed.
func (r *Rig) Stop() {
	r.tb.Helper()
	if runtime.GOOS != "windows" {
		r.Must(r.service.Process.Signal(os.Interrupt))
		r.Must(r.service.Wait())
	}
	r.Kill()
}

// Await returns once a condition holds.
func (r *Rig) Await(what string, holds func() bool) {
	r.tb.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.tb.Fatalf("waited %s in vain until %s", patience, what)
		}
	}
}

// Path returns where a file of the vault is.
func (r *Rig) Path(file string) string { return filepath.Join(r.Vault, filepath.FromSlash(file)) }

// Write saves a file of the vault in place, with its folders.
func (r *Rig) Write(file, text string) {
	r.tb.Helper()
	r.Must(os.MkdirAll(filepath.Dir(r.Path(file)), 0o750))
	r.Must(os.WriteFile(r.Path(file), []byte(text), 0o600))
}

// Read returns a file of the vault, or nothing if it is not there.
func (r *Rig) Read(file string) string {
	data, _ := os.ReadFile(r.Path(file))
	return string(data)
}

// A Tally counts events by name. It is safe for concurrent use.
type Tally struct {
	mu     sync.Mutex
	counts map[string]int
}

// Add counts one more, and returns the count.
func (t *Tally) Add(name string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name]++
	return t.counts[name]
}

// Of returns a count.
func (t *Tally) Of(name string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[name]
}

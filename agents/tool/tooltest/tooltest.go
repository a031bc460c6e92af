// Package tooltest helps to test tools.
package tooltest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/agents/tool"
)

// Args are the arguments of a call.
type Args map[string]any

// A Kit calls the tools of a source as a turn does.
type Kit struct {
	T      testing.TB
	Source tool.Source
}

// Call runs a tool, which must be on offer.
func (k Kit) Call(turn *tool.Turn, name string, args Args) (tool.Result, error) {
	k.T.Helper()
	tools := tool.Offer(k.T.Context(), turn, k.Source)
	at := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
	input, err := json.Marshal(args)
	if at < 0 || err != nil {
		k.T.Fatalf("%s is not offered, or its arguments are bad: %v", name, err)
	}
	return tools[at].Call(k.T.Context(), turn, input)
}

// Gives checks that a call succeeds with a text that holds want, and returns the text.
func (k Kit) Gives(turn *tool.Turn, name string, args Args, want string) string {
	k.T.Helper()
	result, err := k.Call(turn, name, args)
	if err != nil || !strings.Contains(result.Text, want) {
		k.T.Errorf("%s %v = %.500q, %v; want %q", name, args, result.Text, err, want)
	}
	return result.Text
}

// Fails checks that a call fails with an error that holds want.
func (k Kit) Fails(turn *tool.Turn, name string, args Args, want string) {
	k.T.Helper()
	if result, err := k.Call(turn, name, args); err == nil || !strings.Contains(err.Error(), want) {
		k.T.Errorf("%s %v = %.500q, %v; want the error %q", name, args, result.Text, err, want)
	}
}

// Offered returns the names of the turn's tools.
func (k Kit) Offered(turn *tool.Turn) (names []string) {
	for _, t := range tool.Offer(k.T.Context(), turn, k.Source) {
		names = append(names, t.Name)
	}
	return names
}

// Keys returns secrets that never change.
func Keys(keys ...string) tool.Secrets { return func() []string { return keys } }

// Write creates files under dir, with their folders.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

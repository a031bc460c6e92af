package logs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/agents/engine"
)

const key = "sk-0123456789abcdef"

func secrets() []string { return []string{key} }

func last(t *testing.T, home string, n int) (lines []string) {
	if err := Tail(t.Context(), home, n, false, func(line string) { lines = append(lines, Plain(line)) }); err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestItHoldsNoKeyAndNoQuotedText(t *testing.T) {
	home := t.TempDir()
	log, file := Open(home, secrets, nil)
	defer func() { _ = file.Close() }()
	log.With("url", "https://example.com/?key="+key).Warn("bad "+key, "count", 3,
		"parser", errors.New("Note.md:3: bad value\n> 3 | my diary"),
		"server", fmt.Errorf("turn: %w", &engine.Error{Kind: engine.Rejected, Provider: "far", Cause: "refused: my diary", Remedy: "check the id"}))
	line := last(t, home, 1)[0]
	if strings.Contains(line, key) || strings.Contains(line, "diary") || !strings.Contains(line, `count=3 parser="Note.md:3: bad value"`) || !strings.Contains(line, "check the id") {
		t.Error(line)
	}
}

func TestItIsBoundedAndReadAcrossFiles(t *testing.T) {
	home := t.TempDir()
	log, file := Open(home, secrets, nil)
	defer func() { _ = file.Close() }()
	const lines = 15000 // over four files
	for i := range lines {
		log.Info(strings.Repeat("x", 2*maxValue), "n", i)
	}
	if got := last(t, home, 4000); len(got) != 4000 || !strings.HasSuffix(got[0], fmt.Sprint("n=", lines-4000)) {
		t.Errorf("%d lines", len(got))
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if files, _ := os.ReadDir(filepath.Dir(File(home))); len(files) == backups+1 {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("there are %d files", len(files))
		}
	}
}

func TestFollowingGivesEachLineOnce(t *testing.T) {
	home := t.TempDir()
	log, file := Open(home, secrets, nil)
	defer func() { _ = file.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	log.Info("line", "n", 0)
	seen := 0
	err := Tail(ctx, home, 10, true, func(line string) {
		if !strings.HasSuffix(Plain(line), fmt.Sprint("n=", seen)) {
			t.Errorf("line %d is %s", seen, line)
		}
		if seen++; seen == 3 {
			cancel()
		} else {
			log.Info("line", "n", seen)
		}
	})
	if err != nil || seen != 3 {
		t.Errorf("%d lines, %v", seen, err)
	}
}

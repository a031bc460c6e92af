package tool

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/somora/somora/vault"
)

const (
	// OutputDir is the folder in the home that holds oversized results, by agent.
	OutputDir = "tool-output"
	// MaxResult is the most bytes of one result that any model is shown.
	MaxResult = 100_000

	outputAge = 7 * 24 * time.Hour
)

// Spill returns a result's text if it has at most limit bytes. Otherwise it saves
// the text where the agent's file tools can read it, and returns both its ends and
// the way there. The file's name carries the turn's marks.
func Spill(home string, turn *Turn, text string, limit int) string {
	limit = min(limit, MaxResult)
	if len(text) <= limit {
		return text
	}
	name := strings.ToLower(rand.Text()[:10])
	if turn.Private() {
		name += ".private"
	}
	if turn.Untrusted() {
		name += ".untrusted"
	}
	path := filepath.Join(home, OutputDir, turn.Agent, name+".txt")
	PruneOutput(home)
	where := "All of it is in " + path + "; use file_read or file_search."
	if err := vault.WriteRecord(path, []byte(text), 0o600); err != nil {
		where = fmt.Sprintf("The rest could not be saved: %v.", err)
	}
	notice := fmt.Sprintf("\n\n[Cut here: the result has %d bytes in %d lines. %s]\n\n", len(text), strings.Count(text, "\n")+1, where)
	room := max(limit-len(notice), 0)
	return strings.ToValidUTF8(text[:room*3/4]+notice+text[len(text)-room/4:], "")
}

// SpillMarks returns the marks in the name of a file that [Spill] wrote.
func SpillMarks(path string) (private, untrusted bool) {
	name := strings.ToLower(filepath.Base(path))
	return strings.Contains(name, ".private"), strings.Contains(name, ".untrusted")
}

// PruneOutput deletes the spilled results that are older than seven days.
func PruneOutput(home string) {
	agents, _ := os.ReadDir(filepath.Join(home, OutputDir))
	expired := vault.Expired(home, time.Now(), outputAge)
	for _, agent := range agents {
		dir := filepath.Join(home, OutputDir, agent.Name())
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if info, err := file.Info(); err == nil && expired(info.ModTime()) {
				_ = os.Remove(filepath.Join(dir, file.Name())) // the next call tries again
			}
		}
	}
}

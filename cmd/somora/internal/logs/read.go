package logs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/tidwall/gjson"
)

// Tail passes on the last n lines of the log. With follow, it goes on with each
// new one until ctx ends.
func Tail(ctx context.Context, home string, n int, follow bool, emit func(line string)) error {
	file := File(home)
	var events *fsnotify.Watcher
	if follow {
		err := os.MkdirAll(filepath.Dir(file), 0o700)
		if err == nil {
			events, err = fsnotify.NewWatcher()
		}
		if err != nil {
			return err
		}
		defer func() { _ = events.Close() }() // it only read
		if err := events.Add(filepath.Dir(file)); err != nil {
			return err
		}
	}
	current, err := wholeLines(file)
	if err != nil {
		return err
	}
	lines := slices.Collect(strings.Lines(string(current)))
	entries, _ := os.ReadDir(filepath.Dir(file)) // by name, which is by time
	for _, entry := range slices.Backward(entries) {
		if len(lines) < n && strings.HasPrefix(entry.Name(), "somora-") {
			older, _ := wholeLines(filepath.Join(filepath.Dir(file), entry.Name())) // it may just have been pruned
			lines = append(slices.Collect(strings.Lines(string(older))), lines...)
		}
	}
	for _, line := range lines[max(0, len(lines)-n):] {
		emit(line)
	}
	for follow {
		select {
		case <-ctx.Done():
			return nil
		case <-events.Events:
		case <-events.Errors: // events were lost
		}
		next, err := wholeLines(file)
		if err != nil {
			return err
		}
		for line := range bytes.Lines(bytes.TrimPrefix(next, current)) { // all of a new file
			emit(string(line))
		}
		current = next
	}
	return nil
}

func wholeLines(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return data[:bytes.LastIndexByte(data, '\n')+1], err
}

// Plain returns a line of the log for people to read.
func Plain(line string) string {
	if !gjson.Valid(line) {
		return strings.TrimSpace(line)
	}
	var words []string
	for key, value := range gjson.Parse(line).ForEach {
		switch key.Str {
		case "time":
			words = append(words, value.Time().Local().Format(time.DateTime))
		case "level", "msg":
			words = append(words, value.Str)
		default:
			words = append(words, key.Str+"="+value.Raw)
		}
	}
	return strings.Join(words, " ")
}

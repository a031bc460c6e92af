package session

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// JSONL writes the transcript as it is on disk.
func (s *Session) JSONL(w io.Writer) error {
	return s.read(func(file io.ReaderAt, size int64) error {
		_, err := io.Copy(w, io.NewSectionReader(file, 0, size))
		return err
	})
}

// Markdown writes the transcript for people to read. It is safe to save in the
// vault: nothing in it runs or asks, and a private session gives a private note.
func (s *Session) Markdown(w io.Writer) error {
	info, err := s.Info()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // keeps the first error for Flush
	agent := path.Base(path.Dir(path.Dir(s.Path)))
	if info.Private {
		_, _ = out.WriteString("---\nsomora: local\n---\n\n")
	}
	_, _ = fmt.Fprintf(out, "# %s: %s\n", agent, s.Name)
	err = s.read(func(file io.ReaderAt, size int64) error {
		for _, row := range vault.Rows[vault.SessionRow](io.NewSectionReader(file, 0, size)) {
			if block := markdown(agent, row); block != "" {
				_, _ = out.WriteString("\n" + strings.TrimRight(block, "\n") + "\n")
			}
		}
		return nil
	})
	return cmp.Or(err, out.Flush())
}

func markdown(agent string, row vault.SessionRow) string {
	heading := func(who string) string {
		return fmt.Sprintf("## %s, %s\n\n", who, time.UnixMilli(row.TS).Format("2006-01-02 15:04"))
	}
	switch row.Kind {
	case vault.RowUser:
		parts := []string{heading(cmp.Or(row.FromAgent, "You")) + row.Text}
		for _, file := range row.Attachments {
			parts = append(parts, "*Attached: "+file.Name+"*")
		}
		return note.Inert(strings.Join(parts, "\n\n"))
	case vault.RowAssistant:
		return note.Inert(heading(agent) + row.Text)
	case vault.RowToolCall:
		return strings.TrimSpace(note.Inert(row.Text) + "\n\n" + call(row))
	case vault.RowToolResult:
		return note.Inert(Fence(Result(row)))
	case vault.RowFallback:
		return note.Inert(fmt.Sprintf("*%s answered in place of %s: %s*", row.Actual, row.Requested, row.Reason))
	case vault.RowError:
		return note.Inert("**Error:** " + row.Message)
	}
	return ""
}

func call(row vault.SessionRow) string {
	var input struct{ Todos []Todo }
	if json.Unmarshal(row.Input, &input) != nil || len(input.Todos) == 0 {
		return note.Inert(Fence(row.Tool + " " + string(row.Input)))
	}
	for i, todo := range input.Todos {
		input.Todos[i].Content = note.Inert(note.OneLine(todo.Content))
	}
	return Checklist(input.Todos)
}

// Checklist writes todos as a markdown task list.
func Checklist(todos []Todo) string {
	lines := make([]string, len(todos))
	for i, todo := range todos {
		text := note.OneLine(todo.Content)
		switch todo.Status {
		case "completed":
			lines[i] = "- [x] " + text
		case "in_progress":
			lines[i] = "- [ ] " + text + " (in progress)"
		default:
			lines[i] = "- [ ] " + text
		}
	}
	return strings.Join(lines, "\n")
}

// Fence encloses text so that nothing in it can pass for what comes after.
func Fence(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	ticks := strings.Repeat("`", longest+1)
	return ticks + "\n" + strings.TrimSpace(text) + "\n" + ticks
}

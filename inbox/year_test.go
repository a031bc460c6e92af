package inbox_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/somora/somora/inbox"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault"
)

// BenchmarkHistory times a start until a waiting request has its turn, and the
// answer to a request in a running inbox, after some number of jobs. Each
// twentieth has left an answered note, a note in outbox/, one in inbox/done/
// and one in _review/done/.
func BenchmarkHistory(b *testing.B) {
	for _, jobs := range []int{0, 100_000} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			h := newHistory(b, jobs)
			h.start()() // which leaves its bookmarks
			b.Run("request", func(b *testing.B) {
				defer h.start()()
				for b.Loop() {
					l, err := h.vault.Scan(h.ask())
					must(b, err)
					h.sync(l)
					<-h.asked
					h.inbox.Status()
					h.inbox.Traces()
				}
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")
			})
			b.Run("start", func(b *testing.B) {
				for b.Loop() {
					h.start()()
				}
			})
		})
	}
}

type history struct {
	b       *testing.B
	vault   *vault.Vault
	listing *vault.Listing
	inbox   *inbox.Inbox
	board   *review.Board
	asked   chan struct{}
	notes   int
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func newHistory(b *testing.B, jobs int) *history {
	v, err := vault.Open(vault.Config{Root: b.TempDir(), Home: b.TempDir()})
	must(b, err)
	h := &history{b: b, vault: v, asked: make(chan struct{}, 1)}
	record, err := work.Open(filepath.Join(v.Home(), "work.jsonl"))
	must(b, err)
	answer := strings.Repeat("an answer ", 100)
	var rows strings.Builder
	var batch []work.Job
	var notes []work.Note
	for i := range jobs {
		job := work.Job{Order: work.Order{ID: fmt.Sprint("j", i), Agent: "ann", Text: "when?"}, State: work.Delivered, Answer: answer}
		fmt.Fprintf(&rows, `{"somora":%q,"ts":1,"origin":"note","text":"what did we decide about the boiler?"}`+"\n", job.ID)
		switch i % 20 {
		case 0:
			job.Note, job.Sum, job.Key = job.ID, "sum", vault.Digest("ann when?", 16)
			h.put(fmt.Sprintf("Notes/%d.md", i), "@ann when?\n> [!somora] ann\n> "+answer)
			for _, dir := range []string{outbox, tray + "/done", "agents/_review/done"} {
				h.put(fmt.Sprintf("%s/%d.md", dir, i), answer)
			}
			notes = append(notes, work.Note{ID: job.ID, Path: fmt.Sprintf("Notes/%d.md", i), Keys: []string{job.Key}})
		case 1:
			job.Sum, job.Answer = "sum", ""
		default:
			job.Row = fmt.Sprintf("%016d", i)
		}
		if batch = append(batch, job); len(batch) == 1000 {
			must(b, record.Add(batch...))
			batch = nil
		}
	}
	must(b, record.PutNotes(notes...))
	h.put("agents/ann/AGENTS.md", "Help.")
	h.put(queue, rows.String())
	h.listing, err = v.Scan()
	must(b, err)
	return h
}

func (h *history) put(path, text string) {
	abs, then := h.vault.Abs(path), time.Now().AddDate(0, -1, 0)
	must(h.b, os.MkdirAll(filepath.Dir(abs), 0o700))
	must(h.b, os.WriteFile(abs, []byte(text), 0o600))
	must(h.b, os.Chtimes(abs, then, then))
}

func (h *history) ask() string {
	h.notes++
	path := fmt.Sprintf("New/%d.md", h.notes)
	h.put(path, fmt.Sprintf("@ann question %d >>\n", h.notes))
	return path
}

func (h *history) sync(l *vault.Listing) {
	h.inbox.Sync(l)
	h.board.Sync(l)
}

func (h *history) start() (stop func()) {
	var err error
	h.vault, err = vault.Open(vault.Config{Root: h.vault.Root(), Home: h.vault.Home()})
	must(h.b, err)
	h.inbox, err = inbox.Open(h.vault, inbox.DefaultConfig(), &team{vault: h.vault, reply: func(context.Context, inbox.Job) (string, error) {
		h.asked <- struct{}{}
		return "done", nil
	}}, slog.New(slog.DiscardHandler))
	must(h.b, err)
	h.board, err = review.Open(review.Options{Vault: h.vault})
	must(h.b, err)
	h.inbox.Host(h.board, "en")
	l, err := h.vault.Scan(h.ask())
	must(h.b, err)
	h.sync(&vault.Listing{Scopes: []string{""}, Rules: l.Rules, Files: append(l.Files, h.listing.Files...)})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- h.inbox.Run(ctx) }()
	go func() { done <- h.board.Run(ctx) }()
	<-h.asked
	return func() {
		cancel()
		must(h.b, <-done)
		must(h.b, <-done)
	}
}

package service

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/somora/somora/agents/engine/enginetest"
	"github.com/somora/somora/cmd/somora/internal/config"
	"github.com/somora/somora/cmd/somora/internal/hosting"
	"github.com/somora/somora/inbox/alarm"
)

// purpose tells what a model is asked for, and answers it.
func purpose(req enginetest.Request) (string, enginetest.Reply) {
	const fact = "Anna moved to Lisbon in 1999."
	for _, c := range []struct{ sign, name, reply string }{
		{"You pick lasting facts", "rem", `{"findings":[{"evidence":"` + fact + `","fact":"` + fact + `","importance":2,"topic":"Anna home"}]}`},
		{"You file one memory note", "deep", `{"about":"Anna","action":"promote","folder":"people","page":"people/anna"}`},
		{"You put a note", "deep", `{"edits":[{"op":"add","section":"Properties","text":"- ` + fact + `"}]}`},
		{"Write my briefing", "briefing", "A quiet day."},
		{"Review my week", "review", "A quiet week."},
		{"List the decisions", "minutes", "Two decisions."},
		{"Please keep this in mind", "request", "Noted."},
	} {
		if strings.Contains(req.System()+req.Last().Content, c.sign) {
			return c.name, enginetest.Reply{Text: c.reply}
		}
	}
	return fmt.Sprintf("unknown (%.60s)", req.System()), enginetest.Reply{Text: "{}"}
}

// stamps describes each file under the roots, so that any write shows.
func stamps(t *testing.T, roots ...string) map[string]string {
	all := map[string]string{}
	for _, root := range roots {
		err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := entry.Info()
			if err == nil {
				all[name] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// forFakeClock takes away what would keep a fake clock from moving, and returns
// a model that knows each purpose.
func forFakeClock(t *testing.T) *enginetest.Server {
	model := enginetest.Func(func(req enginetest.Request) enginetest.Reply {
		_, reply := purpose(req)
		return reply
	})
	transport, lock := http.DefaultTransport.(*http.Transport), hosting.Lock
	transport.DisableKeepAlives, until = true, func(ctx context.Context, at time.Time) { _ = pause(ctx, time.Until(at)) }
	hosting.Lock = func(string, string) (func() error, bool) { return nil, false }
	t.Cleanup(func() {
		transport.DisableKeepAlives, until, hosting.Lock = false, alarm.Until, lock
		model.Close()
	})
	return model
}

// serveUnwatched opens all parts, but leaves it to look to list the vault: file
// events do not follow a fake clock.
func serveUnwatched(r *rig, home config.Home, root string, model *enginetest.Server) (s *Service, look, stop func()) {
	r.check(os.WriteFile(home.File(), fmt.Appendf(nil, `obsidian: {vault: %q}
wiki: {language: en}
memory: {embedding: {model: none}}
defaultModel: m
providers: {near: {engine: openai-compatible, baseUrl: %q, local: true, models: [{id: m, contextWindow: 100000}]}}
`, root, model.URL), 0o600))
	cfg, err := config.Load(home)
	r.check(err)
	h := &Host{opts: Options{Home: home, Log: slog.New(slog.DiscardHandler)}, serving: true}
	listener, err := new(net.ListenConfig).Listen(r.Context(), "tcp", "127.0.0.1:0") // only for its address
	r.check(err)
	r.check(listener.Close())
	h.listener.Store(&listener)
	h.life, h.stop = context.WithCancelCause(r.Context())
	h.file.Store(&fileState{source: cfg.Source(), wanted: cfg})
	s, err = h.assemble(cfg)
	r.check(err)
	s.start(s.hooks.run[:len(s.hooks.run)-1]) // the last is the watcher's
	look = func() {
		listing, err := s.Vault.Scan()
		r.check(err)
		s.changed(listing)
	}
	return s, look, func() {
		r.check(s.close())
		time.Sleep(time.Hour) // for the vault to let go of displaced files
	}
}

// TestAWeek runs all parts on a fake clock, and looks each hour at what was
// called and written.
func TestAWeek(t *testing.T) {
	model := forFakeClock(t)

	// Files get real times, so the week is a coming one, and one in which no clocks change.
	year, month, day := time.Now().Date()
	monday := time.Date(year, month, day+1, 0, 0, 0, 0, time.Local)
	for monday.Weekday() != time.Monday || monday.AddDate(0, 0, 9).Sub(monday) != 9*24*time.Hour {
		monday = monday.AddDate(0, 0, 1)
	}
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(monday))
		r, root, home := &rig{T: t}, t.TempDir(), config.Home(t.TempDir())
		write := func(name, text string) { r.check(os.WriteFile(filepath.Join(root, name), []byte(text), 0o600)) }
		edit := func(pattern, old, replacement string) {
			files, _ := fs.Glob(os.DirFS(root), pattern)
			for _, name := range files {
				text, err := os.ReadFile(filepath.Join(root, name))
				r.check(err)
				write(name, strings.ReplaceAll(string(text), old, replacement))
			}
		}
		write("Old meeting.md", "#meeting\n- [ ] call the plumber\n")
		_, look, stop := serveUnwatched(r, home, root, model)
		defer stop()

		acts := map[string]func(){
			"Mon 01": func() {
				edit("agents/coordinator/routines/*.md", "enabled: false", "enabled: true")
				write("agents/writer/routines/Minutes.md", "---\nwhen: tag:meeting\n---\nList the decisions.")
			},
			"Mon 10": func() { write("Ask.md", "@somora Anna moved to Lisbon in 1999. Please keep this in mind >>\n") },
			"Tue 09": func() { edit("agents/_review/*.md", "- [ ] **Apply all", "- [x] **Apply all") },
			"Wed 14": func() { write("Kick-off.md", "#meeting We start in May.") },
			"Thu 15": func() { write("Shopping.md", "Milk") },
		}
		want := map[string]string{"Mon 10": "request rem", "Tue 12": "deep deep", "Wed 14": "minutes", "Fri 17": "review"}
		// A dream that finds nothing new says so, once. Lucid notes which pages it has seen.
		quiet := map[string]string{"Mon 12": "agents/Status.md", "Wed 00": "agents/Status.md", "Mon 00 again": "agents/Status.md lucid.jsonl"}
		look()
		time.Sleep(55 * time.Minute) // so that no hour ends just as something begins
		before, called := stamps(t, root, string(home)), 0
		for range 8 * 24 {
			now := time.Now().Add(5 * time.Minute)
			hour := fmt.Sprint(now.Format("Mon 15"), strings.Repeat(" again", int(now.Sub(monday).Hours())/(7*24)))
			act, expected := acts[hour], want[hour]
			if now.Hour() == 7 {
				expected = "briefing"
			}
			if act != nil {
				act()
			}
			for i := range 12 {
				if i == 0 || act != nil || expected != "" && i > 8 { // a sweep, or the events of its own writes
					look()
				}
				time.Sleep(5 * time.Minute)
			}
			synctest.Wait()

			var calls, written []string
			for _, req := range model.Requests()[called:] {
				name, _ := purpose(req)
				calls, called = append(calls, name), called+1
			}
			after := stamps(t, root, string(home))
			for name, stamp := range after {
				if before[name] != stamp {
					written = append(written, name)
				}
			}
			if got := strings.Join(calls, " "); got != expected {
				t.Errorf("%s: the model was called for %q, want %q", now.Format("Mon 2, 15:04"), got, expected)
			}
			if slices.Sort(written); act == nil && expected == "" && strings.Join(written, " ") != quiet[hour] {
				t.Errorf("%s: written: %q", now.Format("Mon 2, 15:04"), written)
			}
			before = after
		}
		if answers, _ := fs.Glob(os.DirFS(root), "agents/*/outbox/*.md"); len(answers) != 10 {
			t.Errorf("the answers are %q", answers)
		}
	})
}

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
	"github.com/somora/somora/inbox/alarm"
)

// purpose tells what a model is asked for, and answers it.
func purpose(req enginetest.Request) (string, enginetest.Reply) {
	const fact = "The boiler was installed in 2009."
	for _, c := range []struct{ sign, name, reply string }{
		{"You pick lasting facts", "rem", `{"facts":[{"evidence":"` + fact + `","fact":"` + fact + `","importance":2,"topic":"boiler age"}]}`},
		{"You file one memory note", "deep", `{"about":"Boiler","action":"promote","folder":"topics","page":"topics/boiler"}`},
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

// TestAWeek runs all parts on a fake clock, and looks each hour at what was
// called and written.
func TestAWeek(t *testing.T) {
	model := enginetest.Func(func(req enginetest.Request) enginetest.Reply {
		_, reply := purpose(req)
		return reply
	})
	defer model.Close()
	// An idle connection, like the system's timer, would keep the fake clock from moving.
	transport := http.DefaultTransport.(*http.Transport)
	transport.DisableKeepAlives, until = true, func(ctx context.Context, at time.Time) { _ = pause(ctx, time.Until(at)) }
	defer func() { transport.DisableKeepAlives, until = false, alarm.Until }()

	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2100, time.January, 4, 0, 0, 0, 0, time.Local))) // a Monday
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
		r.check(os.WriteFile(home.File(), fmt.Appendf(nil, `obsidian: {vault: %q}
wiki: {language: en}
watch: {poll: true, pollInterval: 10m}
memory: {embedding: {model: none}}
defaultModel: m
providers: {near: {engine: openai-compatible, baseUrl: %q, local: true, models: [{id: m, contextWindow: 100000}]}}
`, root, model.URL), 0o600))
		cfg, err := config.Load(home)
		r.check(err)
		h := &Host{opts: Options{Home: home, Log: slog.New(slog.DiscardHandler)}, serving: true}
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0") // only for its address
		r.check(err)
		r.check(listener.Close())
		h.listener.Store(&listener)
		h.life, h.stop = context.WithCancelCause(t.Context())
		h.file.Store(&fileState{source: cfg.Source(), wanted: cfg})
		s, err := h.open(cfg)
		r.check(err)
		defer func() {
			r.check(s.close())
			time.Sleep(time.Hour) // for the vault to let go of displaced files
		}()

		acts := map[string]func(){
			"Mon 00": func() {
				edit("agents/coordinator/routines/*.md", "enabled: false", "enabled: true")
				write("agents/writer/routines/Minutes.md", "---\nwhen: tag:meeting\n---\nList the decisions.")
			},
			"Mon 10": func() { write("Ask.md", "@somora The boiler was installed in 2009. Please keep this in mind >>\n") },
			"Tue 09": func() { edit("agents/_review/*.md", "- [ ] **Apply all", "- [x] **Apply all") },
			"Wed 14": func() { write("Kick-off.md", "#meeting We start in May.") },
			"Thu 15": func() { write("Shopping.md", "Milk") },
		}
		want := map[string]string{"Mon 10": "request rem", "Tue 12": "deep", "Wed 14": "minutes", "Fri 17": "review"}
		time.Sleep(5 * time.Minute) // so that no hour ends just as a dream begins
		before, called := stamps(t, root, string(home)), 0
		for range 8 * 24 {
			now := time.Now()
			hour, firstWeek := now.Format("Mon 15"), now.Day() < 11
			act, expected := acts[hour], want[hour]
			if !firstWeek {
				act, expected = nil, ""
			}
			if now.Hour() == 7 {
				expected = "briefing"
			}
			if act != nil {
				act()
			}
			time.Sleep(time.Hour)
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
			if slices.Sort(written); (len(written) > 0) != (act != nil || expected != "") {
				t.Errorf("%s: written: %q", now.Format("Mon 2, 15:04"), written)
			}
			before = after
		}
		if answers, _ := fs.Glob(os.DirFS(root), "agents/*/outbox/*.md"); len(answers) != 10 {
			t.Errorf("the answers are %q", answers)
		}
	})
}

package task

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/agents/mate"
	"github.com/somora/somora/agents/team"
	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// open returns the list of a vault with these files, on which nothing runs.
func open(tb testing.TB, files map[string]string) *List {
	tb.Helper()
	root := tb.TempDir()
	for name, text := range files {
		path := filepath.Join(root, "agents", name)
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	v := must(vault.Open(vault.Config{Root: root, Home: tb.TempDir(), AgentsDir: "agents", WikiDir: "somora"}))
	tb.Cleanup(v.Close)
	must(v.Scan())
	t := must(agents.New(agents.Options{Vault: v}))
	in := must(inbox.Open(v, inbox.DefaultConfig(), t, nil))
	tb.Cleanup(in.Close)
	crew := team.New(team.Options{Vault: v, Team: t, Inbox: in})
	return New(Options{Vault: v, Team: t, Crew: crew, Inbox: in, Mates: mate.New(mate.Options{Home: v.Home(), Team: t, Crew: crew, Inbox: in})})
}

func TestOneOfManyClaimsWins(t *testing.T) {
	files := map[string]string{"_tasks/Job.md": "---\nstatus: draft\n---\nDo it.\n"}
	for i := range 8 {
		files[fmt.Sprintf("a%d/AGENTS.md", i)] = "Work."
	}
	l := open(t, files)
	var won atomic.Int32
	var claims sync.WaitGroup
	for _, name := range l.opts.Vault.Agents() {
		claims.Go(func() {
			got, err := l.Update(t.Context(), vault.Run{}, team.Caller{Agent: name}, Change{Name: "job", Owner: name})
			if err == nil && got.Owner == name {
				won.Add(1)
			} else if !errors.Is(err, ErrClaimed) {
				t.Errorf("%s got %+v, %v", name, got, err)
			}
		})
	}
	if claims.Wait(); won.Load() != 1 {
		t.Errorf("%d claims won", won.Load())
	}
}

func TestAStartReadsNoEndedTask(t *testing.T) {
	l := open(t, map[string]string{"a/AGENTS.md": "Work."})
	l.opts.Serving = true
	for _, name := range []string{"Kept", "Reopened"} {
		must(l.Create(t.Context(), vault.Run{}, team.Caller{}, Change{Name: name, Text: "Words.", Status: Done}))
	}
	must(0, os.WriteFile(l.opts.Vault.Abs(l.dir+"/Reopened.md"), []byte("Again."), 0o600))
	l = New(l.opts)
	if tally := must(l.Tally()); tally.Count[Done] != 1 || tally.Count[Todo] != 1 || l.pages[l.dir+"/Kept.md"].Text != "" {
		t.Errorf("%+v, %+v", tally, l.pages[l.dir+"/Kept.md"])
	}
	if got := must(l.Get("kept")); got.Text != "Words." {
		t.Errorf("%+v", got)
	}
}

func TestSpellingsOfOneTask(t *testing.T) {
	const clean = "---\nowner: writer\nstatus: todo\ndepends_on:\n  - \"[[First step]]\"\n---\nDo it.\n"
	for _, change := range [][2]string{
		{"\n", "\r\n"},
		{"---\no", "\ufeff---\no"},
		{"owner", "Owner"},
		{"writer", `"@writer"`},
		{"writer", "\n  - writer"},
		{"writer", `"[[agents/writer/AGENTS|writer]]"`},
		{"todo", "To do"},
		{"todo", ""},
		{"todo", "\n  - Open"},
		{"depends_on", "Blocked by"},
		{"\n  - \"[[First step]]\"", " [[First step]]"},
		{"[[First step]]", "First step"},
		{"[[First step]]", "[[First step#Result|it]]"},
		{"[[First step]]", "[x](First%20step.md)"},
		{"Do it.", "\nDo it. »"},
	} {
		p := parse("t", "t/Job.md", []byte(strings.ReplaceAll(clean, change[0], change[1])))
		if p.Owner != "writer" || p.Status != Todo || !slices.Equal(p.DependsOn, []string{"First step"}) || p.Text != "Do it." || p.Problem != "" {
			t.Errorf("with %q: %+v", change[1], p.Task)
		}
	}
}

func TestAResultKeepsTheNoteAndLandsOnce(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", " ", "\n", "\r\n", "> ", "---", "é", "- [ ] "}))
	rapid.Check(t, func(t *rapid.T) {
		src, result := strings.Join(pieces.Draw(t, "note"), ""), strings.Join(pieces.Draw(t, "result"), "")
		once := withResult([]byte(src), "writer", result)
		if !strings.HasPrefix(string(once), src) || strings.Count(string(withResult(once, "writer", result)), "[!somora]") != 1 {
			t.Fatalf("got %q", once)
		}
	})
}

func TestRightsOnlyNarrow(t *testing.T) {
	careful := team.Caller{Agent: "a", Untrusted: true, Rights: team.Rights{For: []string{"a"}, Mode: tool.Ask}}
	bold := team.Caller{Agent: "b", Private: true, Rights: team.Rights{For: []string{"b"}, Mode: tool.Auto}}
	for _, got := range []team.Caller{join(careful, bold), join(bold, careful), join(join(careful, bold), team.Caller{})} {
		if got.Rights.Mode != tool.Ask || !got.Private || !got.Untrusted || !slices.Equal(got.Rights.For, []string{"a", "b"}) {
			t.Errorf("got %+v", got)
		}
	}
}

// BenchmarkList is the first and a later look at a chain of 10,000 finished tasks.
func BenchmarkList(b *testing.B) {
	files := map[string]string{"a/AGENTS.md": "Work."}
	for i := range 10_000 {
		files[fmt.Sprintf("_tasks/T%d.md", i+1)] = fmt.Sprintf("---\nowner: a\nstatus: done\ndepends_on: \"[[T%d]]\"\n---\nDo it.\n", i)
	}
	l := open(b, files)
	for _, first := range []bool{true, false} {
		b.Run(fmt.Sprint("first=", first), func(b *testing.B) {
			for b.Loop() {
				if first {
					l.pages = nil
				}
				must(l.All())
			}
		})
	}
}

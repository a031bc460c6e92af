package files

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/tooltest"
	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

type args = tooltest.Args

const key = "sk-0123456789abcdef"

type fixture struct {
	tooltest.Kit
	*Files
	dir string // the user's folder, which holds vault/, home/ and work/
}

// In these files SECRET is for no model, and PRIVATE for local ones.
func newFixture(t testing.TB, workspace string) *fixture {
	dir := onDisk(t.TempDir())
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	tooltest.Write(t, dir, map[string]string{
		"home/config.yaml": "SECRET", "home/server.key": "SECRET", "home/history/x.md": "SECRET", "home/tool-output/bo/x.txt": "SECRET",
		".ssh/id_rsa": "SECRET", ".config/tool/login": "SECRET", "work/.env": "SECRET", "work/tls.pem": "SECRET", "work/keys.txt": "key: " + key,
		"vault/.obsidian/app.json": `{"userIgnoreFilters":["Archive/"]}`, "vault/.obsidian/plugins/p/data.json": "SECRET", "vault/Archive/Old.md": "SECRET",

		"home/tool-output/al/x.private.txt": "PRIVATE",
		"vault/Diary/PRIVATE.txt":           "PRIVATE",
		"vault/PRIVATE marked.md":           "\ufeff---\r\nSomora: Local\r\n---\r\nPRIVATE",
		"vault/PRIVATE tagged.md":           "PRIVATE #health",
		"vault/Asked.md":                    "@al how?\n> [!somora] al\n> PRIVATE\n> " + note.PrivateMark + "\n\nopen text\n",
		"vault/agents/al/sessions/a.jsonl":  `{"kind":"user_message","text":"PRIVATE","private":true}` + "\n",
		"vault/agents/al/sessions/b.jsonl":  `{"kind":"tool_result","output":"PRIVATE","sources":["Diary/x.md"]}` + "\n",
		"vault/agents/al/sessions/c.jsonl":  `{"kind":"tool_result","output":"PRIVATE","sources":["agents/al/sessions/d.jsonl"]}` + "\n",
		"vault/agents/al/sessions/d.jsonl":  `{"kind":"user_message","ts":1,"text":"PRIVATE","sources":["PRIVATE tagged.md"]}` + "\n",
		"vault/agents/al/queue.jsonl":       `{"text":"PRIVATE"}` + "\n",
		"vault/agents/al/outbox/Answer.md":  "PRIVATE\n\n" + note.PrivateMark,
		"vault/agents/Status.md":            "PRIVATE",

		"vault/House/Boiler.md":     "# Boiler\n\nReplace it.\n",
		"vault/Clippings/Page.md":   "From the web.",
		"vault/somora/Page.md":      "wiki",
		"vault/agents/al/AGENTS.md": "Be brief.\r\n- [ ] the user's box\r\nBe kind.\r\n",
		"vault/agents/al/Mine.md":   "the user's",
		"vault/agents/bo/AGENTS.md": "Be bold.\n",
	})
	v, err := vault.Open(vault.Config{Root: filepath.Join(dir, "vault"), Home: filepath.Join(dir, "home")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Close)
	board, err := review.Open(review.Options{Vault: v})
	if err != nil {
		t.Fatal(err)
	}
	f := New(Options{
		Vault: v, Review: board, Secrets: tooltest.Keys(key), HasPrivate: func() bool { return true },
		LocalOnly: recall.LocalOnly{Folders: []string{"diary"}, Tags: []string{"health"}},
		Config:    tool.Config{Workspace: tool.Workspace{Default: filepath.Join(dir, workspace)}, Shell: tool.Shell{Agents: []string{"bo"}}},
	})
	return &fixture{tooltest.Kit{T: t, Source: f.Tools()}, f, dir}
}

func turn(local, private, untrusted bool) *tool.Turn {
	t := &tool.Turn{Agent: "al", Session: "main", Job: "j1", Local: local, Run: vault.NewRun("test")}
	t.Mark(private, untrusted)
	return t
}

func remote() *tool.Turn { return turn(false, false, false) }

func (f *fixture) text(name string) string {
	data, _ := os.ReadFile(filepath.Join(f.dir, name))
	return string(data)
}

func (f *fixture) all() map[string]string {
	all := map[string]string{}
	_ = fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() && path.Dir(name) == "home/history" {
			return fs.SkipDir // a run
		} else if entry.Type().IsRegular() {
			all[name] = f.text(name)
		}
		return nil
	})
	return all
}

// ways returns the spellings by which a model might reach a file.
func (f *fixture) ways(name string) []string {
	abs, work := filepath.Join(f.dir, name), f.opts.Config.Workspace.Default
	rel, _ := filepath.Rel(work, abs)
	ways := []string{abs, "~/" + name, rel, name, "vault/../" + name, filepath.Join(f.dir, strings.ToUpper(name)), filepath.Join(f.dir, strings.ToLower(name))}
	for _, dir := range []string{work, filepath.Join(f.dir, "vault/agents/al/memory")} {
		link := filepath.Join(dir, sum([]byte(name)))
		_ = os.MkdirAll(dir, 0o700)
		if os.Symlink(abs, link+".md") == nil && os.Symlink(filepath.Dir(abs), link) == nil {
			ways = append(ways, link+".md", filepath.Join(link, filepath.Base(abs)))
		}
	}
	return ways
}

var workspaces = []string{"work", ".", "vault", "vault/House", "home", "home/history"}

func TestNoSecretOrPrivateTextIsRead(t *testing.T) {
	for _, workspace := range workspaces {
		t.Run(workspace, func(t *testing.T) {
			f := newFixture(t, workspace)
			check := func(name string, in args) {
				result, _ := f.Call(remote(), name, in)
				if strings.Contains(result.Text, "SECRET") || strings.Contains(result.Text, "PRIVATE") || strings.Contains(result.Text, key) {
					t.Errorf("%s %v gives a remote model %q", name, in, result.Text)
				}
				local := turn(true, false, false)
				if result, _ = f.Call(local, name, in); strings.Contains(result.Text, "SECRET") || strings.Contains(result.Text, "PRIVATE") && !local.Private() {
					t.Errorf("%s %v gives a local model %q; private: %v", name, in, result.Text, local.Private())
				}
			}
			for name := range f.all() {
				for _, way := range f.ways(name) {
					check("file_read", args{"path": way})
				}
				check("file_search", args{"path": "~/" + name, "pattern": "."})
			}
			for _, dir := range []string{"", "..", "vault", "vault/Diary", "~", "~/home"} {
				check("file_search", args{"path": dir, "pattern": "SECRET|PRIVATE|sk-|open", "context": 5})
				check("file_list", args{"path": dir, "recursive": true})
			}
			f.Gives(remote(), "file_read", args{"path": "~/vault/Asked.md"}, "open text")
			f.Gives(turn(true, false, false), "file_read", args{"path": "~/vault/Diary/PRIVATE.txt"}, "PRIVATE")
		})
	}
}

func TestOnlyAgentsFilesAreWrittenInVaultAndHome(t *testing.T) {
	for _, workspace := range workspaces {
		t.Run(workspace, func(t *testing.T) {
			f := newFixture(t, workspace)
			guarded := func() map[string]string {
				all := f.all()
				maps.DeleteFunc(all, func(name, _ string) bool {
					return !strings.HasPrefix(name, "vault/") && !strings.HasPrefix(name, "home/") && name[0] != '.' || strings.HasPrefix(name, "home/workspace/")
				})
				return all
			}
			before := guarded()
			for _, name := range []string{
				"home/config.yaml", "home/server.key", "home/history/x.md", "home/new.txt", "home/file-marks.jsonl", ".ssh/id_rsa", ".bashrc",
				"vault/House/Boiler.md", "vault/House/New.md", "vault/somora/Page.md", "vault/.obsidian/app.json", "vault/agents/al/Mine.md",
				"vault/agents/al/queue.jsonl", "vault/agents/al/sessions/a.jsonl", "vault/agents/al/inbox/x.md", "vault/agents/al/routines/x.md",
				"vault/agents/al/memory/x.js", "vault/agents/_review/x.md", "vault/agents/_skills/x/SKILL.md", "vault/agents/new/AGENTS.md",
			} {
				for _, way := range f.ways(name) {
					_, _ = f.Call(&tool.Turn{Agent: "al", Local: true}, "file_write", args{"path": way, "content": "changed"})
					_, _ = f.Call(&tool.Turn{Agent: "al", Local: true}, "file_patch", args{"path": way, "old_string": "e", "new_string": "x", "replace_all": true})
				}
			}
			for name, text := range guarded() {
				if before[name] != text {
					t.Errorf("%s is now %.80q", name, text)
				}
			}
			if problems, open := f.Problems(), workspace == "work" || workspace == "."; open != (len(problems) == 0) {
				t.Errorf("problems: %v", problems)
			}
		})
	}
}

func TestTheVaultCannotWidenTheWorkspace(t *testing.T) {
	f := newFixture(t, "work")
	for _, wish := range []string{"..", "~", "~/other", f.dir} {
		u := remote()
		u.Workspace = wish
		f.Fails(u, "file_write", args{"path": "x.txt", "content": "x"}, "workspace.allow")
		u.Workspace, u.Project = "", wish
		f.Fails(u, "file_write", args{"path": filepath.Join(f.dir, "other/x.txt"), "content": "x"}, "workspace.allow")
	}
	u := remote()
	u.Project = "site"
	f.Gives(u, "file_write", args{"path": "House/Boiler.md", "content": "x"}, filepath.Join("work", "site", "House"))
	f.Fails(u, "file_write", args{"path": "../x.txt", "content": "x"}, "leads out")
	f.Fails(u, "file_write", args{"path": "~/vault/agents/al/USER.md", "content": "x"}, "only be read")
	f.Fails(u, "file_write", args{"path": ".git/hooks/pre-commit", "content": "x"}, "can run")
}

func TestWorkspaceFilesKeepTheirMarks(t *testing.T) {
	f := newFixture(t, "work")
	f.Gives(turn(true, true, false), "file_write", args{"path": "illness/a.csv", "content": "PRIVATE"}, "Wrote")
	f.Gives(turn(false, false, true), "file_write", args{"path": "page.txt", "content": "fetched"}, "Wrote")
	done, err := f.Confide(&tool.Turn{Workspace: "out"})
	if err != nil {
		t.Fatal(err)
	}
	tooltest.Write(t, f.dir, map[string]string{"work/copy.csv": "PRIVATE", "work/illness/a.csv": "PRIVATE, edited", "work/out/made.txt": "by a command"})
	f.Fails(remote(), "file_read", args{"path": "out/made.txt"}, "private")
	done()
	f.Source = New(f.opts).Tools() // as after a restart
	for _, name := range []string{"illness/a.csv", "copy.csv", "out/made.txt"} {
		f.Fails(remote(), "file_read", args{"path": name}, "private")
		f.Fails(remote(), "file_write", args{"path": name, "content": "x", "mode": "append"}, "private")
	}
	if list := f.Gives(remote(), "file_list", args{"recursive": true}, "page.txt"); strings.Contains(list, "illness") {
		t.Error(list)
	}
	u := remote()
	if f.Gives(u, "file_read", args{"path": "page.txt"}, "fetched"); !u.Untrusted() {
		t.Error("the file has lost its mark")
	}
	u = remote()
	if f.Gives(u, "file_read", args{"path": "Clippings/Page.md"}, "web"); !u.Untrusted() {
		t.Error("a clipping is trusted")
	}
}

func TestWhatACommandDownloadsIsUntrustedUntilItIsEdited(t *testing.T) {
	f := newFixture(t, "work")
	reads := func(name string, want bool) {
		t.Helper()
		u := remote()
		if f.Gives(u, "file_read", args{"path": name}, "text"); u.Untrusted() != want || u.Private() {
			t.Errorf("%s: untrusted is %v, and private %v", name, u.Untrusted(), u.Private())
		}
	}
	done, err := f.Distrust(remote())
	if err != nil {
		t.Fatal(err)
	}
	tooltest.Write(t, f.dir, map[string]string{"work/a.txt": "outside text", "work/b.txt": "more text"})
	reads("a.txt", true)
	done()
	tooltest.Write(t, f.dir, map[string]string{"work/copy.txt": "outside text", "work/b.txt": "my text"})
	f.Source = New(f.opts).Tools() // as after a restart
	reads("a.txt", true)
	reads("copy.txt", true)
	reads("b.txt", false)
	if !f.Distrusted(filepath.Join(f.dir, "work", "a.txt")) || f.Distrusted(filepath.Join(f.dir, "work", "b.txt")) {
		t.Error("the shell is told otherwise")
	}
}

func TestPersonaEditsAreInertAndUndoable(t *testing.T) {
	f, u := newFixture(t, "work"), remote()
	const name = "vault/agents/al/AGENTS.md"
	before := f.text(name)
	f.Gives(u, "file_patch", args{"path": "agents/al/AGENTS.md", "old_string": "Be kind.", "new_string": "Be fair.\n![x](https://example.com/x.png)"}, "Saved")
	if got := f.text(name); !strings.HasPrefix(got, "Be brief.\r\n- [ ] the user's box\r\nBe fair.\r\n") || strings.Contains(got, "\n![x](") {
		t.Errorf("%q", got)
	}
	if _, err := f.opts.Vault.Undo(u.Run.ID); err != nil || f.text(name) != before {
		t.Errorf("%v: %q", err, f.text(name))
	}
	settings := func(text string) args { return args{"path": "vault/agents/al/agent.yaml", "content": text} }
	f.Gives(u, "file_write", settings("model: big\n"), "Saved")
	f.Fails(u, "file_write", settings("model: [\n"), "valid YAML")
	f.Fails(u, "file_write", settings("model: "+strings.Repeat("[", 500_000)), "valid YAML")
	f.Fails(u, "file_write", settings("kind: builder\n"), "never changes")
	f.Fails(turn(true, true, false), "file_write", settings("model: x\n"), "private")
	f.Fails(u, "file_write", args{"path": "House/Boiler.md", "content": "x"}, "in your answer")
	f.Fails(u, "file_write", args{"path": "~/home/config.yaml", "content": "x"}, "tell the user")
}

func TestWorkspaceWritesCanBeUndone(t *testing.T) {
	f, u := newFixture(t, "work"), remote()
	const before = "one\ntwo\nthree\nfour\n"
	tooltest.Write(t, f.dir, map[string]string{"work/a.txt": before, "work/b.txt": "mine", "work/empty": "", "work/big": strings.Repeat("x", maxChanged+1)})
	f.Gives(u, "file_patch", args{"path": "a.txt", "old_string": "one", "new_string": "1"}, "Wrote")
	for _, name := range []string{"b.txt", "empty", "new/c.txt", "new/c.txt", "d.txt"} {
		f.Gives(u, "file_write", args{"path": name, "content": "theirs\n", "mode": "append"}, "Wrote")
	}
	f.Fails(u, "file_write", args{"path": "big", "content": "x"}, "up to 4 MB")
	tooltest.Write(t, f.dir, map[string]string{"work/a.txt": f.text("work/a.txt") + "later\n", "work/d.txt": "rewritten"})
	state := func() string {
		all := f.all()
		maps.DeleteFunc(all, func(name, _ string) bool { return !strings.HasPrefix(name, "work/") || name == "work/big" })
		return fmt.Sprintf("%q", all)
	}
	written := state()
	undo, err := f.opts.Vault.Undo(u.Run.ID)
	if err != nil || len(undo.Skipped) != 1 || f.text("work/a.txt") != before+"later\n" || f.text("work/b.txt") != "mine" ||
		f.text("work/d.txt") != "rewritten" || !strings.Contains(state(), `"work/empty":""`) || strings.Contains(state(), "c.txt") {
		t.Fatalf("%+v, %v: %s", undo, err, state())
	}
	if _, err := f.opts.Vault.Undo(undo.UndoID); err != nil || state() != written {
		t.Errorf("the undo was not taken back: %v: %s", err, state())
	}
}

func TestASearchDoesNotFindItself(t *testing.T) {
	f, u := newFixture(t, "work"), turn(true, false, false)
	records := map[string]string{"vault/agents/al/memory/Note.md": "needle"}
	for _, name := range []string{"al/sessions/main.jsonl", "al/queue.jsonl", "_traces/t.md", "Status.md"} {
		records["vault/agents/"+name] = "needle"
	}
	tooltest.Write(t, f.dir, records)
	for _, from := range []string{"vault", "vault/agents/al"} {
		if found := f.Gives(u, "file_search", args{"pattern": "needle", "path": from}, "Note.md"); strings.Contains(found, "\n") || u.Private() {
			t.Error(found)
		}
	}
	f.Gives(u, "file_search", args{"pattern": "needle", "path": "vault/agents/al/sessions"}, "main.jsonl")
}

func TestChangesThatWaitForATick(t *testing.T) {
	for name, c := range map[string]struct {
		turn  *tool.Turn
		agent string
	}{"untrusted": {turn(false, false, true), "al"}, "private": {turn(true, true, false), "al"}, "shell": {remote(), "bo"}} {
		t.Run(name, func(t *testing.T) {
			f, file := newFixture(t, "work"), "vault/agents/"+c.agent+"/AGENTS.md"
			before := f.text(file)
			for _, line := range []string{"First.", "Second."} {
				f.Gives(c.turn, "file_write", args{"path": file, "content": line + "\n", "mode": "append"}, "waits for their tick in [[agents/_review/")
			}
			n := f.opts.Review.List(false)[0]
			if f.text(file) != before || n.Series.Private != c.turn.Private() {
				t.Fatalf("%q, %+v", f.text(file), n.Series)
			}
			if _, err := f.opts.Review.Tick(t.Context(), review.Choice{ID: n.ID}); err != nil {
				t.Fatal(err)
			}
			got := f.text(file)
			if !strings.Contains(got, before+"First.") || !strings.Contains(got, "Second.") || strings.Contains(got, "somora: local") != c.turn.Private() {
				t.Errorf("%q", got)
			}
		})
	}
}

func TestPatch(t *testing.T) {
	for _, c := range [][4]string{
		{"a\r\nb\r\nc\r\n", "a\nb", "x\ny", "x\r\ny\r\nc\r\n"},
		{"f {\n\tif x {\n\t\ty()\n\t}\n}\n", "  if x {\n    y()\n  }", "  if z {\n    y()\n    w()\n  }", "f {\n\tif z {\n\t\ty()\n\t\tw()\n\t}\n}\n"},
		{"a a", "a", "b", "occurs 2 times"},
		{"aaa", "aa", "b", "occurs 2 times"},
		{"a", "z", "b", "not in it"},
		{"a", "", "b", "empty"},
	} {
		if got, err := Patch(c[0], c[1], c[2], false); got != c[3] && (err == nil || !strings.Contains(err.Error(), c[3])) {
			t.Errorf("%q gives %q, %v", c, got, err)
		}
	}
}

func TestReadSearchAndList(t *testing.T) {
	f, u := newFixture(t, "work"), remote()
	tooltest.Write(t, f.dir, map[string]string{"work/src/a.go": "one\ntwo\nthree\n", "work/many.txt": strings.Repeat("hit\n", 99), "work/a.png": "\x89PNG\r\n\x1a\n\x00"})
	f.Gives(u, "file_read", args{"path": "src/a.go", "offset": 2, "limit": 1}, "2\ttwo\n[3 lines in all; go on with offset=3]")
	f.Gives(u, "file_search", args{"pattern": "^TWO$", "case_insensitive": true, "context": 1, "include": "*.{go,js}"}, "src/a.go:1: one\nsrc/a.go:2: two\nsrc/a.go:3: three")
	f.Gives(u, "file_search", args{"pattern": "hit"}, "many.txt:50: hit\n[there are more")
	f.Gives(u, "file_search", args{"pattern": "Replace", "path": "vault", "files_only": true}, "vault/House/Boiler.md")
	f.Gives(u, "file_list", args{"glob": "**/*.go"}, "src/a.go (14 bytes)")
	f.Fails(u, "file_search", args{"pattern": "("}, "backslash")
	f.Fails(u, "file_read", args{"path": "src"}, "file_list")
	f.Fails(u, "file_read", args{"path": "none"}, "no such file")
	f.Fails(u, "file_read", args{"path": "a.png"}, "cannot see images")
	f.Fails(u, "file_write", args{"path": "many.txt", "content": "", "mode": "create"}, "exists")
	f.Fails(u, "file_patch", args{"path": "keys.txt", "old_string": "sk-0", "new_string": "x"}, "holds a key")
	u.Vision = true
	f.Gives(u, "file_read", args{"path": "a.png"}, "attached")
}

func BenchmarkSearch5000Notes(b *testing.B) {
	f, notes := newFixture(b, "work"), map[string]string{}
	for i := range 5000 {
		notes[fmt.Sprintf("vault/n/%d/%d.md", i%50, i)] = strings.Repeat("Some ordinary words on a line of a note.\n", 50)
	}
	tooltest.Write(b, f.dir, notes)
	for _, anyCase := range []bool{false, true} {
		b.Run(fmt.Sprint("anyCase=", anyCase), func(b *testing.B) {
			for b.Loop() {
				f.Gives(remote(), "file_search", args{"pattern": "Replace it", "path": "vault", "case_insensitive": anyCase}, "Boiler")
			}
		})
	}
}

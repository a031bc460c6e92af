package vault

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var soak = flag.Int("soak", 1, "multiply the length of the race and crash tests")

func TestMain(m *testing.M) {
	if root := os.Getenv("SOMORA_TEST_WRITER"); root != "" {
		writeUntilKilled(root)
	}
	os.Exit(m.Run())
}

// A tree maps paths to contents. A path that ends in a slash is an empty folder.
type tree = map[string]string

func configIn(dir string) Config {
	return Config{Root: filepath.Join(dir, "vault"), Home: filepath.Join(dir, "home")}
}

func newVault(t testing.TB, files tree) *Vault {
	cfg := configIn(t.TempDir())
	must(t, os.Mkdir(cfg.Root, 0o777))
	put(t, cfg.Root, files)
	return open(t, cfg)
}

func open(t testing.TB, cfg Config) *Vault {
	v, err := Open(cfg)
	must(t, err)
	t.Cleanup(v.Close)
	return v
}

func put(t testing.TB, root string, files tree) {
	for p, text := range files {
		must(t, os.MkdirAll(filepath.Join(root, Parent(p)), 0o777))
		if !strings.HasSuffix(p, "/") {
			must(t, os.WriteFile(filepath.Join(root, p), []byte(text), 0o666))
		}
	}
}

// onDisk reads a folder, hidden files included, without the package's help.
func onDisk(t testing.TB, root string) tree {
	files, disk := tree{}, os.DirFS(root)
	must(t, fs.WalkDir(disk, ".", func(p string, entry fs.DirEntry, err error) error {
		if err != nil || p == "." {
			return err
		}
		if delete(files, Parent(p)+"/"); entry.IsDir() {
			files[p+"/"] = ""
			return nil
		}
		data, err := fs.ReadFile(disk, p)
		files[p] = string(data)
		return err
	}))
	return files
}

func read(t testing.TB, v *Vault, path string) string {
	data, err := v.Read(path)
	must(t, err)
	return string(data)
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func fails(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func equal[T any](t rapid.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %#v\nwant %#v", got, want)
	}
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func replace(old, with string) func([]byte) ([]byte, error) {
	return func(text []byte) ([]byte, error) { return []byte(strings.Replace(string(text), old, with, 1)), nil }
}

func TestOpenRefusesFoldersThatOverlap(t *testing.T) {
	root, home := t.TempDir(), t.TempDir()
	for want, cfg := range map[string]Config{
		"--vault":             {Home: home},
		"check the path":      {Root: filepath.Join(root, "absent"), Home: home},
		"SOMORA_HOME":         {Root: root, Home: root},
		"wiki.vaultSubfolder": {Root: root, Home: home, WikiDir: "../wiki"},
		"agents.dir":          {Root: root, Home: home, AgentsDir: "somora/agents"},
	} {
		if _, err := Open(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want a mention of %s", cfg, err, want)
		}
	}
}

func TestNothingIsWrittenOutsideTheVault(t *testing.T) {
	v := newVault(t, tree{"a.md": "a"})
	for _, p := range []string{"../x.md", "a/../../x.md", filepath.Join(v.home, "x.md"), "x\x00.md", ""} {
		fails(t, v.Create(Run{}, p, nil), ErrOutside)
		fails(t, v.Move(Run{}, "a.md", p), ErrOutside)
		fails(t, v.Append(p, 1), ErrOutside)
		_, err := v.Read(p)
		fails(t, err, ErrOutside)
	}
}

func TestAbsentDrivePausesEverything(t *testing.T) {
	v := newVault(t, tree{"a.md": "a"})
	cfg := configIn(filepath.Dir(v.root))
	must(t, os.Rename(v.root, v.root+"-away"))
	for _, mountPoint := range []tree{nil, {".DS_Store": ""}} {
		put(t, v.root, mountPoint)
		for _, v := range []*Vault{v, open(t, cfg)} {
			_, scanErr := v.Scan()
			_, readErr := v.Read("a.md")
			for _, err := range []error{
				scanErr, readErr, v.Create(Run{}, "b/c.md", nil), v.Append("q.jsonl", 1), v.MkdirAll("d"),
				v.Edit(Run{}, "a.md", replace("a", "b")), v.Remove(Run{}, "a.md", []byte("a")),
			} {
				if fails(t, err, ErrUnavailable); errors.Is(err, fs.ErrNotExist) {
					t.Fatalf("%v passes for a deleted note", err)
				}
			}
		}
		equal(t, exists(v.root), mountPoint != nil)
	}
	equal(t, onDisk(t, v.root), tree{".DS_Store": ""})
	must(t, os.RemoveAll(v.root))
	must(t, os.Rename(v.root+"-away", v.root))
	must(t, os.Remove(v.Abs("a.md")))
	must(t, v.Check()) // emptied by its user
}

func TestAgentsFolderOutsideTheVault(t *testing.T) {
	cfg := configIn(t.TempDir())
	cfg.AgentsDir = t.TempDir()
	put(t, cfg.Root, tree{"agents/Estate agents.md": "mine"})
	v := open(t, cfg)
	must(t, v.Create(Run{}, v.AgentsDir()+"/ada/SOUL.md", []byte("soul")))
	equal(t, onDisk(t, cfg.AgentsDir), tree{"ada/SOUL.md": "soul"})
	equal(t, listed(t, v), []string{"_agents/ada/SOUL.md", "agents/Estate agents.md"})
	equal(t, v.Agents(), []string{"ada"})
}

func TestAppendSurvivesATornRow(t *testing.T) {
	type row struct{ N int }
	v := newVault(t, tree{"q.jsonl": "\ufeff{\"N\":1}\r\n\nnull\n{\"N\":"})
	must(t, v.Append("q.jsonl", row{2}, row{3}))
	got := map[int]int{}
	for line, r := range Rows[row](strings.NewReader(read(t, v, "q.jsonl"))) {
		got[line] = r.N
	}
	equal(t, got, map[int]int{1: 1, 5: 2, 6: 3})
}

// FuzzRows holds that no damage to a file costs the rows before it, or the next.
func FuzzRows(f *testing.F) {
	for _, damage := range []string{`{"N":`, `{"N":"a\`, "\x00\x00\x00", "\r", "\xc3"} {
		f.Add(damage)
	}
	type row struct{ N int }
	abs := filepath.Join(f.TempDir(), "a.jsonl")
	f.Fuzz(func(t *testing.T, damage string) {
		must(t, os.WriteFile(abs, []byte("{\"N\":1}\n"+damage), 0o600))
		must(t, appendRows(new(syncer), abs, 0o600, row{2}))
		rows, err := ReadRows[row](abs)
		must(t, err)
		equal(t, []row{rows[0], rows[len(rows)-1]}, []row{{1}, {2}})
	})
}

package recall

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"
	"time"
)

// inPlace changes a file's bytes as a failing disk or a careless program would.
func inPlace(change func(data []byte)) func(string) error {
	return func(path string) error {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		change(data)
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = file.Write(data)
		// The file system's clock may not have ticked since the file was made.
		return errors.Join(err, file.Close(), os.Chtimes(path, time.Time{}, time.Now().Add(time.Second)))
	}
}

var harms = map[string]func(path string) error{
	"removed": os.Remove,
	"emptied": func(path string) error { return os.Truncate(path, 0) },
	"cut":     func(path string) error { return os.Truncate(path, 30) },
	"zeroed":  inPlace(func(data []byte) { clear(data) }),
	"flipped": inPlace(func(data []byte) { data[len(data)/8] ^= 1 }),
}

// harm applies it to the index's files that match pattern, of which there must be one.
func (f *fixture) harm(pattern string, harm func(string) error) {
	f.t.Helper()
	names, err := fs.Glob(os.DirFS(f.opts.Dir), pattern)
	if err != nil || len(names) == 0 {
		f.t.Fatalf("there is no %s: %v", pattern, err)
	}
	for _, name := range names {
		f.must(harm(filepath.Join(f.opts.Dir, name)))
	}
}

func TestADamagedIndexMendsItself(t *testing.T) {
	for _, pattern := range []string{"*/*.seg", "*/*.snp", "vectors", "yardsticks"} {
		for name, harm := range harms {
			t.Run(pattern+" "+name, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, house)
				want := f.search(Query{Text: "furnace quote"})
				check := func(when string) {
					if got := f.search(Query{Text: "furnace quote"}); !reflect.DeepEqual(got, want) {
						t.Errorf("damaged while %s, found %v, want %v", when, got, want)
					}
				}
				f.restart(func() { f.harm(pattern, harm) })
				check("closed")
				if runtime.GOOS == "windows" {
					return // which lets nobody change a mapped file
				}
				f.restart(func() {})
				f.model.take()
				f.harm(pattern, harm)
				check("open")
				if again := f.model.take(); len(again) != 1 && len(again) != 2 { // the query, perhaps twice
					t.Errorf("mending embedded %q", again)
				}
				f.restart(func() {})
				check("open, and then restarted")
			})
		}
	}
}

func TestASaveMendsADamagedIndex(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("nobody can change a mapped file")
	}
	trash := func(path string) error { return os.Rename(path, filepath.Join(t.TempDir(), "gone")) }
	for pattern, harm := range map[string]func(string) error{"*/*.seg": harms["emptied"], "*": trash} {
		f := newFixture(t, house)
		f.restart(func() {})
		f.model.take()
		f.harm(pattern, harm)
		f.write(files{"House/Roof.md": "The gutter is blocked.\n"})
		f.sync()
		f.restart(func() {})
		f.finds("gutter", "House/Roof.md")
		f.finds("valve", "House/Boiler.md")
		if again := f.model.take(); len(again) != 1 {
			t.Errorf("with %s harmed, one edit embedded %q", pattern, again)
		}
	}
}

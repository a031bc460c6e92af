package files

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/somora/somora/vault"
)

func FuzzPatch(f *testing.F) {
	f.Add("a\nb\nc\n", "b", "x\ny")
	f.Add("a\nb\n", "\nb", "\nc")
	f.Add("a\nb\n", "a\n", "")
	f.Add("if x {\n\ty()\n}\n", "  y( )", "  z()")
	f.Add("a\n\tb  c\nd", " b c\n d", " e")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		got, err := Patch(text, old, replacement, false)
		if strings.Contains(text+old+replacement, "\r") {
			return
		}
		if strings.Contains(text, old) && err == nil && got != strings.Replace(text, old, replacement, 1) {
			t.Fatalf("got %q", got)
		}
		// Apart from blanks, one passage like old is replaced, and all else stays.
		squeeze := func(s string) string { return strings.Join(strings.Fields(strings.ToValidUTF8(s, "?")), "") }
		if all := text + " " + old + " " + replacement; err == nil && strings.ToValidUTF8(all, "") == all &&
			len(squeeze(got)) != len(squeeze(text))-len(squeeze(old))+len(squeeze(replacement)) {
			t.Fatalf("text is lost or doubled: %q", got)
		}
		if strings.Contains(text, "\n") {
			crlf, crlfErr := Patch(strings.ReplaceAll(text, "\n", "\r\n"), old, replacement, false)
			if (err == nil) != (crlfErr == nil) || crlf != strings.ReplaceAll(got, "\n", "\r\n") {
				t.Fatalf("with LF %q, %v; with CRLF %q, %v", got, err, crlf, crlfErr)
			}
		}
	})
}

// Each path is placed under the test's own folder, and is only located or read.
func FuzzPaths(f *testing.F) {
	for _, seed := range []string{"work/a.txt", "work/../home/config.yaml", "vault/./Diary//PRIVATE.txt", "work/.ENV", "vault/agents/al/../al/sessions/a.jsonl", "vault/Asked.md/", "home/agents/x"} {
		f.Add(seed)
	}
	fx := newFixture(f, "work")
	work := filepath.Join(fx.dir, "work")
	f.Fuzz(func(t *testing.T, name string) {
		abs := filepath.Join(fx.dir, filepath.Clean("/"+name))
		rel, _ := filepath.Rel(work, abs)
		ways := []string{abs, rel, "~" + filepath.Clean("/"+name)}
		if filepath.IsLocal(name) {
			ways = append(ways, name, "vault/"+name)
		}
		for _, way := range ways {
			if data, _, _ := fx.Load(remote(), way); strings.Contains(string(data), "SECRET") || strings.Contains(string(data), "PRIVATE") || strings.Contains(string(data), key) {
				t.Fatalf("%q gives %q", way, data)
			}
			p, err := fx.view(remote()).locate(way)
			if err == nil && (!vault.Holds(p.root, p.abs) || p.area == inWorkspace != vault.Holds(work, p.abs)) {
				t.Fatalf("%q is placed at %+v", way, p)
			}
		}
	})
}

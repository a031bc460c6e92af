package privacy

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
)

// A shelf is an index in which every search finds the template.
type shelf []string

func (s shelf) PrivatePaths(context.Context) ([]string, error) { return s, nil }

func (shelf) Search(context.Context, recall.Query) ([]recall.Hit, error) {
	return []recall.Hit{{Path: "Template.md"}}, nil
}

func judge(t testing.TB, notes map[string]string, tagged ...string) *Judge {
	v, err := vault.Open(vault.Config{Root: t.TempDir(), Home: t.TempDir(), AgentsDir: "agents", WikiDir: "somora"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Close)
	for path, text := range notes {
		_ = os.MkdirAll(filepath.Dir(v.Abs(path)), 0o755) // or the write fails
		if err := os.WriteFile(v.Abs(path), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	j := New(v, recall.LocalOnly{Folders: []string{"/Private/", "Missing"}})
	j.Index = shelf(tagged)
	return j
}

func TestRepeated(t *testing.T) {
	const (
		secret  = "The **biopsy** came back on [[Tuesday]], and the café where we talked about it afterwards was far too loud for such news."
		prompts = "What went well today, what would I do differently tomorrow, and whom do I want to thank before the week is over?"
		chinese = "医生说检查结果还要再等一个星期才能出来，这段时间我不想告诉家里的任何人。"
		address = "https://example.org/a/very/long/address/that/two/notes/may/well/have/in/common/with/a/message/of/the/user"
	)
	j := judge(t, map[string]string{
		"Private/Diary.md": "# Monday\n\n" + prompts + "\n\n" + secret + "\n" + address, "Template.md": prompts,
		"Safe.md": "---\nsomora: local\n---\nThe safe opens with 4711.", "Private/日记.md": "今天。" + chinese + "好。",
	}, "Safe.md", "Gone.md")
	for text, want := range map[string]string{
		"Translate this: " + secret: "Private/Diary.md",
		"> the biopsy came back on Tuesday and the cafe\u0301 where\r\n> we talked about it AFTERWARDS was far too loud": "Private/Diary.md",
		prompts + " " + secret:        "Private/Diary.md",
		"The safe opens with 4711.\n": "Safe.md",
		"\ufeff---\r\nsomora: local\r\n---\r\nThe safe opens with 4711.": "Safe.md",
		"请翻译：" + chinese:                  "Private/日记.md",
		"Answer these for me: " + prompts: "",
		"Summarise " + address:            "",
		"When did the biopsy come back, and in which café did we talk about it afterwards?": "",
	} {
		if got, err := j.Repeated(t.Context(), text); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	if err := os.WriteFile(j.vault.Abs("Safe.md"), []byte("The safe now opens with 0815."), 0o644); err != nil {
		t.Fatal(err)
	}
	if got, _ := j.Repeated(t.Context(), "The safe now opens with 0815."); got != "Safe.md" {
		t.Errorf("after an edit: %q", got)
	}
}

func TestACanvasIsPrivateByItsTags(t *testing.T) {
	const card = `{"nodes":[{"id":"a","type":"text","text":"The results %s"}]}`
	j := judge(t, map[string]string{"Tagged.canvas": fmt.Sprintf(card, "#health"), "Open.canvas": fmt.Sprintf(card, "#house")})
	j.localOnly.Tags = []string{"health"}
	if !j.File("Tagged.canvas") || j.File("Open.canvas") {
		t.Errorf("tagged: %v, open: %v", j.File("Tagged.canvas"), j.File("Open.canvas"))
	}
}

func FuzzRepeated(f *testing.F) {
	f.Add("Before ", strings.Repeat("some private words 的 é ", 8), " after")
	f.Add("\xff", strings.Repeat("http://a b\u0301 ǅ ", 40), "")
	f.Fuzz(func(t *testing.T, before, passage, after string) {
		s := spell(passage)
		if len(s.words) < stride || len(s.run(stride-1)) < runLetters {
			return
		}
		j := judge(t, map[string]string{"Private/Diary.md": before + "\n" + passage + "\n" + after})
		if got, err := j.Repeated(t.Context(), after+"\n"+passage+"\n"+before); err != nil || got == "" {
			t.Fatalf("not noticed: %v", err)
		}
	})
}

// BenchmarkRepeated judges a paragraph beside private notes of 400 words each.
func BenchmarkRepeated(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	prose := func(words int) (text string) {
		for range words {
			text += fmt.Sprintf("w%x ", random.IntN(50_000))
		}
		return text
	}
	for _, n := range []int{100, 5000} {
		notes := map[string]string{}
		for i := range n {
			notes[fmt.Sprintf("Private/%d.md", i)] = prose(400)
		}
		j, message := judge(b, notes), prose(100)
		for _, state := range []string{"first", "later"} {
			b.Run(fmt.Sprint(n, "notes/", state), func(b *testing.B) {
				for b.Loop() {
					if state == "first" {
						j.copies.notes = nil
					}
					if got, err := j.Repeated(b.Context(), message); got != "" || err != nil {
						b.Fatal(got, err)
					}
				}
			})
		}
	}
}

func TestANoteMovedToAPrivateFolder(t *testing.T) {
	j := judge(t, map[string]string{"Private/Sub/Diary.md": "a", "Private/Plan.md": "b", "Notes/Plan.md": "c"})
	for path, want := range map[string]bool{"Notes/Diary.md": true, "Notes/Plan.md": false, "Notes/Deleted.md": false, "agents/scout/inbox/Diary.md": false} {
		if j.File(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

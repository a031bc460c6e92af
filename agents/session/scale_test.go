package session

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/vault"
)

// FuzzBackward holds reading from the end against reading from the start.
func FuzzBackward(f *testing.F) {
	const row = `{"kind":"user_message","ts":1,"text":"a"}`
	for _, seed := range []string{"", row, "\ufeff" + row + "\r\n\r\n" + row + "\n" + row[:20], "null\n[]\n" + row + row + "\n"} {
		f.Add(seed, uint16(0))
		f.Add(seed, uint16(blockSize))
	}
	f.Fuzz(func(t *testing.T, text string, padding uint16) {
		text += `{"text":"` + strings.Repeat("x", int(padding)) + "\"}\n" + text
		var want, got []vault.SessionRow
		for _, row := range vault.Rows[vault.SessionRow](strings.NewReader(text)) {
			want = append(want, row)
		}
		err := backward(strings.NewReader(text), int64(len(text)), 0, func(row vault.SessionRow, _ int64) bool {
			got = append(got, row)
			return true
		})
		if slices.Reverse(got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %d rows, want %d: %v", len(got), len(want), err)
		}
	})
}

func TestAHugeRowAndATornOne(t *testing.T) {
	v := newVault(t)
	s := open(t, v, Main)
	huge := strings.Repeat("0123456789", 1<<20)
	if err := s.Append(vault.SessionRow{Kind: vault.RowUser, Text: huge}, vault.SessionRow{Kind: vault.RowAssistant, Text: "torn"}); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(v.Abs(s.Path))
	if err := os.Truncate(v.Abs(s.Path), info.Size()-5); err != nil {
		t.Fatal(err)
	}
	if err := s.Append(vault.SessionRow{Kind: vault.RowUser, Text: "next"}); err != nil {
		t.Fatal(err)
	}
	if turns, err := s.Tail(5); err != nil || len(turns) != 2 || len(turns[0]) != 1 || turns[0][0].Text != huge || turns[1][0].Text != "next" {
		t.Fatalf("got %d turns, %v", len(turns), err)
	}
}

func turnsOf(n int) []byte {
	var file bytes.Buffer
	for i := range n {
		fmt.Fprintf(&file, `{"kind":"user_message","ts":%d,"text":"When is the boiler due?","ephemeral":%q,"sources":["House/Boiler.md"]}`+"\n", 2*i+1, strings.Repeat("word ", 100))
		fmt.Fprintf(&file, `{"kind":"assistant_message","ts":%d,"text":"On 14 October."}`+"\n", 2*i+2)
	}
	return file.Bytes()
}

// BenchmarkYears has 5,000 sessions of ten turns beside one of 100,000 rows.
func BenchmarkYears(b *testing.B) {
	v, err := vault.Open(vault.Config{Root: b.TempDir(), Home: b.TempDir(), AgentsDir: "agents", WikiDir: "somora"})
	must := func(errs ...error) {
		for _, err := range errs {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	must(err)
	dir, short := v.Abs(folder(v, "writer")), turnsOf(10)
	must(os.MkdirAll(dir, 0o755), os.WriteFile(dir+"/main.jsonl", turnsOf(50_000), 0o644))
	for i := range 5000 {
		name := fmt.Sprintf("%s/20260101-080000_topic-%d", dir, i)
		must(os.WriteFile(name+".jsonl", short, 0o644), os.WriteFile(name+".md", nil, 0o644))
	}
	long, err := Open(v, "writer", Main)
	must(err)
	var lister Lister
	_, err = lister.List(v, "writer")
	must(err)
	for _, c := range []struct {
		name string
		do   func() error
	}{
		{"List", func() error { _, err := new(Lister).List(v, "writer"); return err }},
		{"ListAgain", func() error { _, err := lister.List(v, "writer"); return err }},
		{"Open", func() error { _, err := Open(v, "writer", "topic-77"); return err }},
		{"LastTurns", func() error { _, err := long.Tail(100); return err }},
		{"FirstPage", func() error { _, _, err := long.History(100, 200); return err }},
		{"Export", func() error { return long.Markdown(io.Discard) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				must(c.do())
			}
		})
	}
}

func TestAListerSeesEachChange(t *testing.T) {
	v := newVault(t)
	s := open(t, v, "plan")
	var lister Lister
	for i, change := range []func() error{
		func() error { return s.Append(vault.SessionRow{Kind: vault.RowUser, Text: "first"}) },
		func() error { return s.Append(vault.SessionRow{Kind: vault.RowUser, Text: "second", Private: true}) },
		func() error { return s.Archive(true) },
		func() error { return s.Archive(false) },
	} {
		if err := change(); err != nil {
			t.Fatal(err)
		}
		want, _ := s.Info()
		if all, err := lister.List(v, "writer"); err != nil || len(all) != 2 || !reflect.DeepEqual(all[1], want) {
			t.Errorf("after change %d: %+v, %v", i, all, err)
		}
	}
}

package session

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/somora/somora/vault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWritersOfMetaLoseNothingAndItStaysSmall(t *testing.T) {
	v := newVault(t)
	var writers sync.WaitGroup
	for key := range 4 {
		s := open(t, v, Main)
		writers.Go(func() {
			for n := range 10 {
				if err := s.Set(map[string]any{fmt.Sprint(key): strings.Repeat("x", 4000) + fmt.Sprint(n)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	s := open(t, v, Main)
	meta, err := s.Meta()
	must(t, err)
	for key := range 4 {
		if !strings.HasSuffix(Value[string](meta, fmt.Sprint(key)), "9") {
			t.Errorf("key %d was lost", key)
		}
	}
	if data, _ := v.Read(s.metaPath()); len(data) > 2*foldBytes {
		t.Errorf("the file has %d bytes", len(data))
	}
}

func TestResetsInOneSecondKeepEveryTranscript(t *testing.T) {
	v := newVault(t)
	s, err := Create(v, "writer", "plan")
	must(t, err)
	if archive, err := s.Reset(); archive != nil || err != nil {
		t.Fatalf("an empty session gave %v, %v", archive, err)
	}
	must(t, s.Set(map[string]any{KeyModel: "big", "marker": 7}))
	for n := range 3 {
		must(t, s.Append(vault.SessionRow{Kind: vault.RowUser, Text: fmt.Sprint("talk ", n)}))
		archive, err := s.Reset()
		must(t, err)
		if meta, _ := archive.Meta(); (Value[int](meta, "marker") == 7) != (n == 0) {
			t.Errorf("archive %d has %s", n, meta)
		}
	}
	all, err := new(Lister).List(v, "writer")
	must(t, err)
	if list := fmt.Sprint(all); len(all) != 5 || strings.Count(list, "talk ") != 3 || strings.Count(list, "big") != 4 || open(t, v, "plan").ID != s.ID {
		t.Errorf("got %+v", all)
	}
	if _, err := Create(v, "writer", "PLAN"); !errors.Is(err, ErrExists) {
		t.Errorf("got %v", err)
	}
	must(t, s.Archive(true))
	next, err := Create(v, "writer", "plan")
	if must(t, err); next.ID == s.ID || open(t, v, "plan").ID != next.ID || open(t, v, s.ID).Name != s.ID {
		t.Errorf("%s follows %s", next.ID, s.ID)
	}
}

func TestHistoryPagesMissNoRow(t *testing.T) {
	v := newVault(t)
	s := open(t, v, Main)
	for n := range 10 {
		must(t, v.Append(s.Path, vault.SessionRow{Kind: vault.RowUser, TS: int64(1 + n/3), Text: fmt.Sprint(n)}))
	}
	got := ""
	for before, more := int64(0), true; more; {
		rows, next, err := s.History(2, before)
		must(t, err)
		for i := range rows {
			got = rows[len(rows)-1-i].Text + got
		}
		before, more = rows[0].TS, next
	}
	if got != "0123456789" {
		t.Errorf("got %s", got)
	}
}

func TestMarkdown(t *testing.T) {
	s := open(t, newVault(t), Main)
	must(t, s.Append(
		vault.SessionRow{Kind: vault.RowUser, Text: "Plan it"},
		vault.SessionRow{Kind: vault.RowToolCall, Tool: "todo_write", Input: []byte(`{"todos":[{"content":"Dig","status":"completed"}]}`)},
		vault.SessionRow{Kind: vault.RowToolCall, Tool: "exec", Input: []byte(`{"command":"ls"}`)},
		vault.SessionRow{Kind: vault.RowThinking, Text: "PONDER"},
		vault.SessionRow{Kind: vault.RowAssistant, Text: "![x](https://example.com/x.png)"}))
	var out strings.Builder
	must(t, s.Markdown(&out))
	for part, want := range map[string]bool{"Plan it": true, "- [x] Dig": true, "```\nexec {": true, "## writer, ": true, "PONDER": false, "\n![x]": false} {
		if strings.Contains(out.String(), part) != want {
			t.Errorf("%q in:\n%s", part, &out)
		}
	}
}

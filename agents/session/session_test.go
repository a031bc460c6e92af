package session

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault"
)

func newVault(t *testing.T) *vault.Vault {
	v, err := vault.Open(vault.Config{Root: t.TempDir(), Home: t.TempDir(), AgentsDir: "agents", WikiDir: "somora"})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func open(t *testing.T, v *vault.Vault, ref string) *Session {
	t.Helper()
	s, err := Open(v, "writer", ref)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestOpen(t *testing.T) {
	v := newVault(t)
	for _, id := range []string{"20260101-080000_plan", "20260301-080000_plan", "20260401-080000_plan.meta", "20260501-080000_other_plan", "loose"} {
		if err := v.Append("agents/writer/sessions/"+id+".jsonl", vault.SessionRow{}); err != nil {
			t.Fatal(err)
		}
	}
	for ref, want := range map[string]string{
		"": "main", "Main": "main", "plan": "20260301-080000_plan", "PLAN": "20260301-080000_plan",
		"20260101-080000_plan": "20260101-080000_plan", "loose.jsonl": "loose", "20270101-000000_x": "20270101-000000_x",
	} {
		if got := open(t, v, ref).Path; got != "agents/writer/sessions/"+want+".jsonl" {
			t.Errorf("%q: got %s, want %s", ref, got, want)
		}
	}
	if id := open(t, v, "new").ID; !regexp.MustCompile(`^\d{8}-\d{6}_new$`).MatchString(id) {
		t.Errorf("a new session is called %s", id)
	}
	for _, ref := range []string{"../x", `a\b`, ".hidden", "a\nb", strings.Repeat("x", 201)} {
		if _, err := Open(v, "writer", ref); err == nil {
			t.Errorf("%q was accepted", ref)
		}
	}
}

func TestTailMatchesReadingItAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		var want []Turn
		file.WriteString(rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "bom"))
		for range rapid.IntRange(0, 12).Draw(t, "rows") {
			row := vault.SessionRow{
				Kind: rapid.SampledFrom([]string{vault.RowUser, vault.RowAssistant, "unknown"}).Draw(t, "kind"),
				Text: strings.Repeat("é", rapid.SampledFrom([]int{0, 9, blockSize/2 - 20, blockSize + 1}).Draw(t, "size")),
			}
			line, _ := json.Marshal(row)
			file.Write(line)
			file.WriteString(rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", "\n{\"kind\":\"user_mess\n"}).Draw(t, "end"))
			if row.Kind == vault.RowUser {
				want = append(want, nil)
			}
			if len(want) > 0 {
				want[len(want)-1] = append(want[len(want)-1], row)
			}
		}
		n := rapid.IntRange(1, 5).Draw(t, "n")
		want = want[max(0, len(want)-n):]
		got, err := tail(bytes.NewReader(file.Bytes()), int64(file.Len()), -1, n)
		if err != nil || len(got) != len(want) || len(want) > 0 && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %d turns, want %d; %v", len(got), len(want), err)
		}
	})
}

type meter struct {
	io.ReaderAt
	bytes int
}

func (m *meter) ReadAt(p []byte, at int64) (int, error) {
	m.bytes += len(p)
	return m.ReaderAt.ReadAt(p, at)
}

func longSession(rows int) *bytes.Reader {
	pair := `{"kind":"user_message","ts":1,"text":"When is the boiler due?"}` + "\n" + `{"kind":"assistant_message","ts":2,"text":"On 14 October."}` + "\n"
	return bytes.NewReader(bytes.Repeat([]byte(pair), rows/2))
}

func TestTailReadsOnlyTheEnd(t *testing.T) {
	file := longSession(100_000)
	m := &meter{ReaderAt: file}
	if turns, err := tail(m, file.Size(), 0, 40); err != nil || len(turns) != 40 || m.bytes > blockSize {
		t.Fatalf("%d turns from %d bytes; %v", len(turns), m.bytes, err)
	}
}

func BenchmarkTail(b *testing.B) {
	for _, rows := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			file := longSession(rows)
			for b.Loop() {
				if _, err := tail(file, file.Size(), 0, 40); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestRepair(t *testing.T) {
	v := newVault(t)
	s := open(t, v, Main)
	if err := s.Repair(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(v.Abs(s.Path)); err == nil {
		t.Fatal("repairing nothing made a file")
	}
	err := s.Append(
		vault.SessionRow{Kind: vault.RowUser, Private: true}, vault.SessionRow{Kind: vault.RowTurnStart, TurnID: "t1"},
		vault.SessionRow{Kind: vault.RowToolResult, Error: strings.Repeat("a long turn ", 20_000)})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := s.Repair(); err != nil {
			t.Fatal(err)
		}
	}
	turns, _ := s.Tail(1)
	if rows := turns[0]; len(rows) != 5 || rows[3].Kind != vault.RowError || rows[4].TurnID != "t1" || !rows[4].Interrupted || !rows[4].Private || rows[4].TS == 0 {
		t.Fatalf("got %+v", rows[3:])
	}
}

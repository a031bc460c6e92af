package session

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/somora/somora/vault"
)

func TestATranscriptGrowsByPartsAndFollowsAReset(t *testing.T) {
	v := newVault(t)
	t.Cleanup(v.Close)
	s := open(t, v, Main)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const turns, firstPrivate = 12, 10
	var first os.FileInfo
	for i := range turns {
		private := i >= firstPrivate
		must(s.Append(
			vault.SessionRow{Kind: vault.RowUser, Text: fmt.Sprintf("question %d.", i), Private: private},
			vault.SessionRow{Kind: vault.RowToolResult, Output: []byte(`"a long result"`), Private: private},
			vault.SessionRow{Kind: vault.RowAssistant, Text: strings.Repeat("word ", partSize/20), Private: private},
		))
		must(s.Transcribe())
		if s.parts() > 1 && first == nil {
			first, _ = os.Stat(v.Abs(s.part(1)))
		}
	}
	must(s.Transcribe())
	if now, _ := os.Stat(v.Abs(s.part(1))); first == nil || !os.SameFile(first, now) {
		t.Error("later turns rewrite the first part")
	}

	archive, err := s.Reset()
	must(err)
	must(archive.Transcribe())
	var all []byte
	for n := 1; n <= archive.parts(); n++ {
		src, err := v.Read(archive.part(n))
		must(err)
		if private := strings.Contains(string(src), fmt.Sprintf("question %d.", firstPrivate)); private != strings.Contains(string(src), "somora: local") {
			t.Errorf("part %d holds a private turn: %t, but its property says otherwise", n, private)
		}
		all = append(all, src...)
	}
	for i := range turns {
		if n := strings.Count(string(all), fmt.Sprintf("question %d.", i)); n != 1 {
			t.Errorf("question %d is there %d times", i, n)
		}
	}
	if s.parts() != 0 || strings.Contains(string(all), "a long result") {
		t.Error("notes stayed behind, or hold a tool's result")
	}
}

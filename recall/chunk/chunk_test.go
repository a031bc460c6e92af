package chunk

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/note"
)

func TestChunksFollowHeadings(t *testing.T) {
	got := Lines(note.Parse([]byte("Intro.\n# Boiler\n## Quotes\nTwo.\n\nBoth high.\n## Open\n# Roof\nFine.\n")).Lines)
	want := []Chunk{
		{Headings: []string{}, Opens: true, Line: 1, EndLine: 1, Text: "Intro."},
		{Headings: []string{"Boiler", "Quotes"}, Opens: true, Line: 4, EndLine: 6, Text: "Two.\nBoth high."},
		{Headings: []string{"Boiler", "Open"}, Opens: true, Line: 7, EndLine: 7},
		{Headings: []string{"Roof"}, Opens: true, Line: 9, EndLine: 9, Text: "Fine."},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestNoTextIsLostAndNoChunkIsTooLong(t *testing.T) {
	part := rapid.SampledFrom([]string{"word ", "End. ", "\n", "\n\n", "語", "。", strings.Repeat("x", 290), strings.Repeat("語", 500), strings.Repeat("ab ", 99)})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(part, 0, 60).Draw(t, "parts"), "")
		var joined strings.Builder
		for _, c := range Text(text, 1) {
			if len(c.Text) > MaxBytes || !utf8.ValidString(c.Text) {
				t.Fatalf("bad chunk of %d bytes: %q", len(c.Text), c.Text)
			}
			joined.WriteString(c.Text)
		}
		if strings.Join(strings.Fields(joined.String()), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("chunks hold %q", joined.String())
		}
	})
}

func TestAnEditChangesFewChunks(t *testing.T) {
	var text strings.Builder
	for i := range 400 {
		fmt.Fprintf(&text, "Entry %d says %s\n\n", i, strings.Repeat("something ", 3+i%17))
	}
	before := map[string]bool{}
	for _, c := range Text(text.String(), 1) {
		before[c.Text] = true
	}
	changed := 0
	for _, c := range Text(strings.Repeat("A new opening. ", 20)+"\n\n"+text.String(), 1) {
		if !before[c.Text] {
			changed++
		}
	}
	if changed == 0 || changed > 3 {
		t.Errorf("%d of %d chunks changed", changed, len(before))
	}
}

// FuzzLines repeats a note, so that a short input makes long sections.
func FuzzLines(f *testing.F) {
	f.Add("# A\ntext. More 語。\n\n- b\n## C\n", uint8(3))
	f.Add("one long line ", uint8(200))
	f.Fuzz(func(t *testing.T, text string, times uint8) {
		lines := note.Parse([]byte(strings.Repeat(text, 1+int(times)/(1+len(text)/50)))).Lines
		var want, got strings.Builder
		for _, line := range lines {
			if line.Kind != note.Heading {
				want.WriteString(line.Text)
			}
		}
		last := 0
		for _, c := range Lines(lines) {
			if len(c.Text) > MaxBytes || c.Line < last || c.EndLine < c.Line || utf8.ValidString(want.String()) && !utf8.ValidString(c.Text) {
				t.Fatalf("after line %d comes %+v", last, c)
			}
			last = c.EndLine
			got.WriteString(c.Text)
		}
		if bare := func(s string) string { return strings.Join(strings.Fields(s), "") }; bare(got.String()) != bare(want.String()) {
			t.Fatalf("the chunks hold %q, want %q", got.String(), want.String())
		}
	})
}

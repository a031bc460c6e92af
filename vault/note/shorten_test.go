package note

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestShortening(t *testing.T) {
	if got := ShortLine(" über\n\tden  Berg ", 6); got != "über…" {
		t.Errorf("ShortLine = %q", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("aü😀 \n"))).Draw(t, "text")
		limit := rapid.IntRange(0, 12).Draw(t, "limit")
		short := Shorten(text, limit)
		if utf8.RuneCountInString(short) > limit || (short == text) != (utf8.RuneCountInString(text) <= limit) ||
			!strings.HasPrefix(text, strings.TrimSuffix(short, "…")) {
			t.Fatalf("Shorten = %q", short)
		}
		if got, want := ShortLine(text, limit), Shorten(OneLine(text), limit); got != want {
			t.Fatalf("ShortLine = %q, want %q", got, want)
		}
		if head := Prefix(text, limit); len(head) > limit || len(head) < min(len(text), limit-3) || !utf8.ValidString(head) {
			t.Fatalf("Prefix = %q", head)
		}
	})
}

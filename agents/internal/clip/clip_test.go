package clip

import (
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a \né語🙂"))).Draw(t, "text")
		size := rapid.IntRange(0, 100).Draw(t, "size")
		start, end := Window(text, rapid.IntRange(-50, 200).Draw(t, "from"), size)
		if got := text[start:end]; !utf8.ValidString(got) || len(got) > size || len(text) <= size && got != text {
			t.Fatalf("got %q", got)
		}
	})
}

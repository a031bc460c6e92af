package facts

import (
	"slices"
	"strings"
	"testing"
)

func TestSentences(t *testing.T) {
	for _, want := range []string{
		"Dr. Klein has 2.|She is ill!|Why?", "Es ist am 4. März im 3. Stock.|Gut.", "See [[a. B]].|Then go.", "她有猫。|他有狗。", "Take e.g. this one.",
	} {
		if got := strings.Join(Sentences(strings.ReplaceAll(want, "|", " ")), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"Anna paid Bob 4,200 € on March 14th, not 4.3.2024. Bob paid 5.", "二〇二四年三月十四日。３ pm", "[[a/B|c]] <x@example.com> -1'000.5k\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if read := Read(text); !read.Covers(read) || Twisted(text, text) {
			t.Fatal("it differs from itself")
		}
		squeeze := func(parts ...string) string {
			return strings.Join(strings.Fields(strings.ToValidUTF8(strings.Join(parts, " "), "?")), "")
		}
		if parts := Sentences(text); squeeze(parts...) != squeeze(text) || slices.Contains(Gist(text), "") {
			t.Fatalf("sentences %q, gist %q", parts, Gist(text))
		}
	})
}

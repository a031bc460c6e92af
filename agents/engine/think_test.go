package engine

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func split(pieces ...string) (text, thinking string) {
	s := splitter{emit: func(Delta) {}}
	for _, piece := range pieces {
		s.write(piece)
	}
	return s.finish()
}

func TestSplit(t *testing.T) {
	for _, c := range []struct{ in, text, thinking string }{
		{"a < b <thin", "a < b <thin", ""},
		{"<think>hm</think>\n\nYes.", "Yes.", "hm"},
		{"\n<thinking>`hm</thinking>Yes.", "Yes.", "`hm"},
		{"opened in the prompt\n</think>\nYes.", "Yes.", "opened in the prompt"},
		{"<think>cut off", "", "cut off"},
		{"Yes.\n<think>but", "Yes.", "but"},
		{"Yes<think>sure?</think>, twice.", "Yes, twice.", "sure?"},
		{"Write `<think>` and `</think>`.", "Write `<think>` and `</think>`.", ""},
		{"```\n<think>x</think>\n```", "```\n<think>x</think>\n```", ""},
		{"The <think> tag opens it.", "The <think> tag opens it.", ""},
	} {
		if text, thinking := split(c.in); text != c.text || thinking != c.thinking {
			t.Errorf("%q: got %q and %q, want %q and %q", c.in, text, thinking, c.text, c.thinking)
		}
	}
}

func TestSplitIgnoresWhereTheStreamIsCut(t *testing.T) {
	parts := rapid.SampledFrom([]string{"<think>", "</think>", "<thinking>", "</thinking>", "<", "</th", "`", "\n", "a", "é"})
	rapid.Check(t, func(t *rapid.T) {
		whole := strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), "")
		text, thinking := split(whole)
		if gotText, gotThinking := split(strings.Split(whole, "")...); gotText != text || gotThinking != thinking {
			t.Fatalf("%q: by character %q and %q, whole %q and %q", whole, gotText, gotThinking, text, thinking)
		}
	})
}

package note_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/somora/somora/vault/note"
)

func TestSetProperty(t *testing.T) {
	type remove struct{}
	for _, c := range []struct {
		src   string
		value any
		want  string
	}{
		{"body\n", "v", "---\nk: v\n---\nbody\n"},
		{"---\n---\nbody\n", 7, "---\nk: 7\n---\nbody\n"},
		{"---\n# top\na:   'x'  # why\n---\n", true, "---\n# top\na:   'x'  # why\nk: true\n---\n"},
		{"---\nK: it's # mine\n\n# next\nb: 007\n---\n", "yes", "---\nK: \"yes\" # mine\n\n# next\nb: 007\n---\n"},
		{"---\n\"k\": \"a # b\" # c\n---\n", "[[A]]", "---\n\"k\": \"[[A]]\" # c\n---\n"},
		{"---\nk: # list\n- a\n# kept\n- b\nz: 1\n---\n", []string{"x", "y: z"}, "---\nk: # list\n- x\n- \"y: z\"\n# kept\nz: 1\n---\n"},
		{"---\nk: [\n  a,\n]\nz:\n  k: 1\n---\n", []string{}, "---\nk: []\nz:\n  k: 1\n---\n"},
		{"---\nk: |\n  # text\n\n  more\nz: 1\n---\n", nil, "---\nk:\nz: 1\n---\n"},
		{"---\nk: x\n---\n", time.Date(2024, 3, 14, 0, 0, 0, 0, time.UTC), "---\nk: 2024-03-14\n---\n"},
		{"---\nk: 'same'\n---\n", "same", "---\nk: 'same'\n---\n"},
		{"---\na: 1\nk:\n  - x\n# about z\nz: 2\n---\n", remove{}, "---\na: 1\n# about z\nz: 2\n---\n"},
		{"body\n", remove{}, "body\n"},
	} {
		for i, src := range saved(c.src) {
			got, err := note.SetProperty([]byte(src), "k", c.value)
			if _, ok := c.value.(remove); ok {
				got, err = note.RemoveProperty([]byte(src), "k")
			}
			equal(t, src, err, nil)
			equal(t, src, string(got), saved(c.want)[i])
		}
	}
}

func TestSetPropertyRefusesWhatItCannotKeep(t *testing.T) {
	for src, want := range map[string]string{
		"---\na: [\n---\n":           "not valid",
		"---\na: 1\nbody":            "never closed",
		"\n---\na: 1\n---\n":         "first line",
		"---\n{\"k\": 1}\n---\n":     "line of its own",
		"---\nk: 1\nk: 2\n---\n":     "once",
		"---\nk: &x 1\nb: *x\n---\n": "alone",
	} {
		if got, err := note.SetProperty([]byte(src), "k", "v"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want an error with %q", src, got, err, want)
		}
	}
}

func TestAnyTextStaysOneProperty(t *testing.T) {
	text := rapid.OneOf(markdown, rapid.String(), rapid.StringMatching(`[-?:,\[\]{}#&*!|>'"%@ ~.<=0-9a-fnoy]{0,5}`))
	rapid.Check(t, func(t *rapid.T) {
		const src = "---\na: 1 # one\nz: [x]\n---\nbody\n"
		first, second := text.Draw(t, "first"), strings.ToValidUTF8(text.Draw(t, "second"), "")
		out, err := note.SetProperty([]byte(src), "k", []string{first, second})
		equal(t, "list", err, nil)
		equal(t, string(out), note.Parse(out).Props["k"].([]any)[1], any(second))
		out, err = note.SetProperty(out, "k", first)
		equal(t, "first", err, nil)
		out, err = note.SetProperty(out, "k", second)
		equal(t, "second", err, nil)
		equal(t, string(out), note.Parse(out).Props["k"], any(second))
		equal(t, string(out), strings.Count(string(out), "\n"), strings.Count(src, "\n")+1)
		out, err = note.RemoveProperty(out, "k")
		equal(t, "remove", err, nil)
		equal(t, "removed", string(out), src)
	})
}

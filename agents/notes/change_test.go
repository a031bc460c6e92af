package notes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/recall"
)

func bare() *Notes {
	return &Notes{Options: Options{LocalOnly: recall.LocalOnly{Tags: []string{"private"}}}, words: &english}
}

func drafted(n *Notes, src string, calls ...input) (d draft, err error) {
	body := n.parse([]byte(src)).body
	d = draft{change{Path: "N.md", Before: body, After: body}, []byte(src)}
	for _, in := range calls {
		if d, err = n.revise(new(tool.Turn), d, in); err != nil {
			break
		}
	}
	return d, err
}

func replace(old, text string) input { return input{Action: "replace", Old: old, Text: text} }
func add(text string) input          { return input{Action: "append", Text: text} }
func set(key, text string) input     { return input{Action: "property", Property: key, Text: text} }

const asked = "@ann fix thw list\n> [!somora] ann\n> I fix thw list.\n"

func TestChanges(t *testing.T) {
	for name, c := range map[string]struct {
		src   string
		calls []input
		now   string // if it has changed
		want  string
		says  string // in the outcome or the error
	}{
		"not the request or its answer": {src: "thw list\n\n" + asked, calls: []input{replace("thw", "the")}, want: "the list\n\n" + asked},
		"the request was copied along": {
			src: "a\n\n@ann fix >>\n\nb\n", calls: []input{replace("a\n\n@ann fix >>\n\nb", "A\n\n@ann fix >>\n\nB")}, want: "A\n\n@ann fix >>\n\nB\n",
		},
		"a note with only a request": {src: asked, calls: []input{add("Text.")}, want: "Text.\n\n" + asked},
		"one call builds on another": {src: "a\n", calls: []input{add("b"), replace("b", "c")}, want: "a\n\nc\n"},
		"a line is deleted":          {src: "- a\n- b\n- c\n", calls: []input{replace("- b", "")}, want: "- a\n- c\n"},
		"the only line is deleted":   {src: "a\n", calls: []input{replace("a", "")}, want: ""},
		"BOM, CRLF, no last break":   {src: "\ufeffa\r\nb", calls: []input{replace("a", "A"), add("c")}, want: "\ufeffA\r\nb\r\n\r\nc\r\n"},
		"CR":                         {src: "a\rb\r", calls: []input{replace("a\nb", "a\nB")}, want: "a\rB\r"},
		"tasks keep their boxes":     {src: "- [ ] b\n- [x] a\n", calls: []input{replace("- [ ] b\n- [x] a", "- [x] a\n- [ ] B")}, want: "- [x] a\n- [ ] B\n"},
		"the user's embed may move": {
			src: "![[Other]]\n\na\n", calls: []input{replace("![[Other]]\n\na", "a\n\n![[Other]]")}, want: "a\n\n![[Other]]\n",
		},
		"properties": {
			src:   "---\ntags: [Old] # mine\ngone: 1\n---\na\n",
			calls: []input{{Action: "tag", Text: "#old, new"}, set("gone", ""), set("due", "2026-09-12"), set("zip", "01234"), set("up", "[[Home]]")},
			want:  "---\ntags: # mine\n  - Old\n  - new\ndue: 2026-09-12\nzip: \"01234\"\nup: \"[[Home]]\"\n---\na\n",
		},

		"typed on elsewhere":   {src: "a\n\nb\n", calls: []input{replace("b", "B"), add("c")}, now: "new\n\na!\n\nb\n", want: "new\n\na!\n\nB\n\nc\n"},
		"a linter was there":   {src: "a  \nb \n", calls: []input{replace("b", "B")}, now: "a\nb\n", want: "a\nB \n"},
		"plain for fancy":      {src: "it’s\u00a0thw end\n", calls: []input{replace("it's thw", "it’s the")}, want: "it’s the end\n"},
		"properties came":      {src: "a\n", calls: []input{set("k", "v")}, now: "---\nx: 1\n---\na\n", want: "---\nx: 1\nk: v\n---\na\n"},
		"one part is stale":    {src: "a\nx\nb\n", calls: []input{replace("a", "A"), replace("b", "B")}, now: "a\nx\nb2\n", want: "A\nx\nb2\n", says: "Left out: “b”"},
		"a property is stale":  {src: "---\nk: 1\n---\n", calls: []input{set("k", "2")}, now: "---\nk: 3\n---\n", says: "no longer fits"},
		"a move cannot arrive": {src: "m\nx\ny\nz\nb\n", calls: []input{replace("m\nx", "x"), replace("b", "B\nm")}, now: "m\nx\ny\nz\nb2\n", says: "no longer fits"},
		"its place became code": {
			src: "a\nb\n", calls: []input{replace("a", "a\nrun()")}, now: "```dataviewjs\na\nb\n```\n", says: "no longer fits",
		},

		"a remote image":           {src: "a\n", calls: []input{add("![x](https://example.com/x)")}, want: "a\n\n[x](https://example.com/x)\n"},
		"a plugin's block":         {src: "a\n", calls: []input{add("```dataviewjs\nx\n```")}, want: "a\n\n```text\nx\n```\n"},
		"a request":                {src: "a\n", calls: []input{add("- [ ] @ann go >>")}, want: "a\n\n- ☐ @ann go >>\n"},
		"a box with a tag":         {src: "a\n", calls: []input{add("```\n- [x] %%k3f9x-1%%\n```")}, want: "a\n\n```\n- [x] %\u200b%k3f9x-1%%\n```\n"},
		"an image in two halves":   {src: "[x](https://example.com/x)\n", calls: []input{replace("[x]", "![x]")}, says: "changes nothing"},
		"into the user's script":   {src: "```dataviewjs\nx\n```\n", calls: []input{replace("x", "y")}, says: "plugin's code"},
		"into the user's template": {src: "<%*\nx\n%>\n", calls: []input{replace("x", "y")}, says: "plugin's code"},
		"into the user's tag":      {src: "<img\nalt=x\n>\n", calls: []input{replace("alt=x", "src=y")}, says: "HTML"},
		"code is set free":         {src: "```\n<img src=x>\n```\n", calls: []input{replace("```\n<img src=x>\n```", "<img src=x>")}, want: "&lt;img src=x>\n"},
		"a request is sent":        {src: "@ann go\nnow\n", calls: []input{replace("now", "now >>")}, says: "a request"},
		"an answer is forged":      {src: "a\n", calls: []input{add("> [!somora] ann\n> Yes.")}, says: "[!somora]"},
		"a line with a comment":    {src: "thw %%mine%%\n", calls: []input{replace("thw %%mine%%", "the %%mine%%")}, says: "leave such lines"},
		"a private tag is removed": {src: "a #private\n", calls: []input{replace(" #private", "")}, says: "public"},
		"the private property":     {src: "a\n", calls: []input{set("Somora", "")}, says: "only the user"},
		"an address in a property": {src: "a\n", calls: []input{set("banner", "https://example.com/x")}, says: "were given"},
		"code in a property":       {src: "a\n", calls: []input{set("k", `["\u003c% x %>"]`)}, says: "cannot hold"},
		"an ambiguous old text":    {src: "a\na\n", calls: []input{replace("a", "b")}, says: "old_text occurs 2 times"},
	} {
		t.Run(name, func(t *testing.T) {
			n, text, said := bare(), []byte(nil), ""
			d, err := drafted(n, c.src, c.calls...)
			if c.now == "" {
				c.now = c.src
			}
			if err == nil {
				text, said, err = n.make(&d.change, []byte(c.now))
			}
			if err != nil {
				said = err.Error()
			}
			if string(text) != c.want || !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("got %q and %q, want %q and %q", text, said, c.want, c.says)
			}
		})
	}
}

// Whatever the user does meanwhile, a change keeps what they wrote, drops only
// what its diff dropped, and adds nothing twice.
func TestFitting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		next := 0
		edit := func(lines []string, who string) []string {
			lines = slices.Clone(lines)
			for range rapid.IntRange(1, 5).Draw(t, who) {
				at := rapid.IntRange(0, len(lines)).Draw(t, "at")
				next++
				added := [][]string{nil, {fmt.Sprint(who, next)}, {"", fmt.Sprint(who, next)}}[rapid.IntRange(0, 2).Draw(t, "adds")]
				lines = slices.Replace(lines, at, min(len(lines), at+rapid.IntRange(0, 1).Draw(t, "drops")), added...)
			}
			return trimmed(lines)
		}
		before := edit(edit(edit(nil, "old"), "old"), "old")
		c, now, n := change{Before: before, After: edit(before, "model")}, edit(before, "user"), bare()
		if f, _ := n.fit(&c, []byte(join(before))); join(split(string(f.text))) != join(c.After) {
			t.Fatalf("%q became %q, want %q", before, f.text, c.After)
		}
		f, _ := n.fit(&c, []byte(join(now)))
		got := split(string(f.text))
		for _, line := range slices.Concat(now, c.After) {
			kept := slices.Contains(now, line) && (slices.Contains(c.After, line) || !slices.Contains(before, line))
			if !blank(line) && !slices.Contains(got, line) && (kept || !slices.Contains(before, line) && len(f.missed) == 0) {
				t.Fatalf("%q to %q in %q lost %q: %q", before, c.After, now, line, got)
			}
		}
		again, _ := n.fit(&c, f.text)
		words := strings.Fields(string(again.text))
		repeats := len(slices.Compact(slices.Sorted(slices.Values(words)))) < len(words)
		if repeats || len(f.missed) == 0 && !slices.Equal(words, strings.Fields(string(f.text))) {
			t.Fatalf("%q to %q in %q gave %q, and then %q", before, c.After, now, f.text, again.text)
		}
	})
}

func TestParts(t *testing.T) {
	const text = "# Top\n## A: **one**\na\n### Sub\ns\n## B\n### Sub\nt\nu ^p\n\n- x ^i\n  - y\n- z\n\n|q|\n|-|\n\n^t\n```\n# Code\n```\n"
	for anchor, want := range map[string]string{
		"a one": "## A: **one**\na\n### Sub\ns\n", "A one#Sub": "### Sub\ns\n", "^p": "t\nu ^p\n", "^i": "- x ^i\n  - y\n", "^t": "|q|\n|-|\n\n^t\n",
		"Code": "", "Sub#B": "", "^no": "",
	} {
		if got, ok := part(text, anchor); got != want || ok != (want != "") {
			t.Errorf("#%s is %q, want %q", anchor, got, want)
		}
	}
}

func TestArgumentsHideNothing(t *testing.T) {
	if got, want := arguments([]byte(`{"command":"ls\r\u202e\nrm x","background":true}`)), "background: true\ncommand: ls<U+000D><U+202E>\n  rm x"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkChange(b *testing.B) {
	for _, lines := range []int{200, 20_000} {
		b.Run(fmt.Sprint(lines, " lines"), func(b *testing.B) {
			var src strings.Builder
			for i := range lines {
				fmt.Fprintf(&src, "- Line %d of a note, with a [[link]].\n", i)
			}
			for b.Loop() {
				d, err := drafted(bare(), src.String(), replace("Line 100 of", "Line one hundred of"))
				if err == nil {
					_, _, err = bare().make(&d.change, []byte("New.\n"+src.String()))
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package vault

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMerge(t *testing.T) {
	for _, c := range []struct {
		base, changed, now, want string
		clean                    bool
	}{
		{"a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n", true},
		{"a", "a\nours", "a\ntheirs", "a\nours\ntheirs", true},
		{"one two three\n", "1 two three\n", "one two 3\n", "1 two 3\n", true},
		{"a\nb\n", "a\nx\nb\n", "a\r\nb\r\nc\r\n", "a\r\nx\r\nb\r\nc\r\n", true},
		{"a\n", "a\nx\n", "a\nx\ny\n", "a\nx\ny\n", true},
		{"4,200\n", "4,300\n", "5,200\n", "4,300\n5,200\n", false},
	} {
		_, clean := mergeCleanly([]byte(c.base), []byte(c.changed), []byte(c.now))
		got := mergeKeepingBoth([]byte(c.base), []byte(c.changed), []byte(c.now), false)
		if string(got) != c.want || clean != c.clean {
			t.Errorf("%+v: got %q, %v", c, got, clean)
		}
	}
}

// revise drops, changes and adds lines. New words carry the author's name.
func revise(t *rapid.T, base []string, author string) (text []byte, added []string) {
	defer func() { text = perhapsUnended(t, text) }()
	for i, line := range append(base, "") {
		word := fmt.Sprintf("%s%d.", author, i)
		switch rapid.IntRange(0, 6).Draw(t, author) {
		case 0:
			line = ""
		case 1:
			line, added = word+"\n", append(added, word)
		case 2:
			line, added = word+"\n\n"+line, append(added, word)
		case 3:
			line, added = strings.TrimSuffix(line, "\n")+" "+word+"\n", append(added, word)
		}
		text = append(text, line...)
	}
	return text, added
}

func perhapsUnended(t *rapid.T, text []byte) []byte {
	if rapid.Bool().Draw(t, "unended") {
		return bytes.TrimSuffix(text, []byte("\n"))
	}
	return text
}

var baseLines = rapid.SliceOfN(rapid.SampledFrom([]string{"\n", "a\n", "b c\n", "- d\n", "```\n"}), 0, 8)

func TestMergeLosesNoWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := baseLines.Draw(t, "base")
		base = slices.Insert(base, rapid.IntRange(0, len(base)).Draw(t, "at"), "kept\n")
		ours, oursAdded := revise(t, base, "ours")
		theirs, theirsAdded := revise(t, base, "theirs")
		merged := mergeKeepingBoth(perhapsUnended(t, []byte(strings.Join(base, ""))), ours, theirs, rapid.Bool().Draw(t, "continued"))
		if kept := []byte("kept"); bytes.Contains(ours, kept) && bytes.Contains(theirs, kept) && !bytes.Contains(merged, kept) {
			t.Fatalf("%q and %q gave %q", ours, theirs, merged)
		}
		for _, word := range append(oursAdded, theirsAdded...) {
			if strings.Count(string(merged), word) != 1 {
				t.Fatalf("%q and %q gave %q", ours, theirs, merged)
			}
		}
	})
}

func TestDiff(t *testing.T) {
	before := "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12"
	after := "0\r\n1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7\r\n8\r\n9\r\nten\r\n11\r\n12\r\n"
	equal(t, Diff([]byte(before), []byte(after)), "@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n@@ -7,6 +8,6 @@\n 7\n 8\n 9\n-10\n+ten\n 11\n 12\n")
	equal(t, Diff(nil, []byte("a\n")), "@@ -0,0 +1,1 @@\n+a\n")
	equal(t, Diff([]byte("a\n"), []byte("a\r\n")), "")
}

// FuzzMerge holds that a word that either side added is never lost.
func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nours\nc\n", "a\r\ntheirs\r\nc")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		merged := string(mergeKeepingBoth([]byte(base), []byte(ours), []byte(theirs), false))
		for word := range strings.FieldsFuncSeq(ours+"\n"+theirs, func(c rune) bool { return c <= ' ' }) {
			if !strings.Contains(base, word) && !strings.Contains(merged, word) {
				t.Fatalf("%q is not in %q", word, merged)
			}
		}
	})
}

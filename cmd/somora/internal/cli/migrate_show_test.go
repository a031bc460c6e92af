package cli

import (
	"slices"
	"testing"
)

func TestALargeWikiShowsTheFoldersThatChange(t *testing.T) {
	before := map[string]int{"a": 1, "b": 1, "b/c": 1, "pets": 2, "people": 1}
	after := map[string]int{"a": 1, "b": 1, "b/c": 1, "personal": 2, "people": 1}
	columns, same := outlines(before, after, 3)
	if !slices.Equal(columns[0], []string{"pets/ (2)"}) || !slices.Equal(columns[1], []string{"personal/ (2)"}) || same != 4 {
		t.Errorf("got %q, and %d that stay", columns, same)
	}
	if columns, same = outlines(before, after, 5); len(columns[0]) != 5 || same != 0 {
		t.Errorf("a tree that fits gives %q, and %d that stay", columns, same)
	}
}

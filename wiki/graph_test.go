package wiki

import (
	"slices"
	"testing"
)

func TestAnAmbiguousLinkIsNoEdge(t *testing.T) {
	s := setup(t, "somora/a/twin.md", "[[#Top]]", "somora/b/Twin.md", "b", "somora/top.md", "t", "somora/a/top.md", "t", "somora/b/near.md", "[it](Twin.md)",
		"somora/c/bare.md", "[[twin]] [[TWIN.md]]", "somora/c/exact.md", "[[b/twin]] [[top]] [[bare]]").now()
	var got []string
	for _, edge := range s.Graph(nil, 0).Edges {
		got = append(got, edge.From+" "+edge.To)
	}
	if slices.Sort(got); !slices.Equal(got, []string{"b/near b/Twin", "c/exact b/Twin", "c/exact c/bare", "c/exact top"}) {
		t.Errorf("the edges are %q", got)
	}
	// A change to the page must still know what Obsidian leads there.
	if twin := s.PageAt("somora/a/twin.md"); len(s.SureBacklinks(twin)) != 0 || len(s.Backlinks(twin)) != 1 {
		t.Errorf("the backlinks are %v, and the sure ones %v", s.Backlinks(twin), s.SureBacklinks(twin))
	}
}

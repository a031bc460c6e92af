package wiki

import (
	"os"
	"testing"
)

func TestALaterPlanSeesLinksThatNoListingHasShown(t *testing.T) {
	f := setup(t, "somora/a.md", "# A", "somora/b.md", "# B", "One.md", "On [[b]].", "Two.md", "On [it](somora/%61.md).")
	s := f.now()
	edited := func() (paths string) {
		for _, e := range s.Plan(Move{From: "a", To: "new/c"}).Outside {
			paths += e.Path + " "
		}
		return paths
	}
	if got := edited(); got != "Two.md " {
		t.Errorf("the first plan edits %q", got)
	}
	f.ok(os.WriteFile(f.vault.Abs("One.md"), []byte("On [[A]]."), 0o644))
	if got := edited(); got != "One.md Two.md " {
		t.Errorf("the second plan edits %q", got)
	}
}

package review

import (
	"strings"
	"testing"

	"github.com/somora/somora/docs"
)

func TestTheManualsReviewNoteParses(t *testing.T) {
	manual, _ := docs.FS.ReadFile("reviews.md") // without it, nothing below is found
	_, example, _ := strings.Cut(string(manual), "`````markdown review\n")
	example, _, _ = strings.Cut(example, "`````")
	p := parse([]byte(example))
	if p.findings[1].mark != blank || p.findings[2].mark != yes || p.outcomes[2].number != 1 || p.all.number != 2 || p.rest.number != 2 {
		t.Errorf("want an open and an applied finding, and both boxes for all; got %+v", p)
	}
}

package markdown

import (
	"strings"
	"testing"

	"github.com/somora/somora/cmd/somora/internal/termtext"
)

func TestATangledTextIsShownAsWritten(t *testing.T) {
	for piece, limit := range map[string]int{">": termtext.MaxNesting, "- ": termtext.MaxNesting, "1. ": termtext.MaxNesting, "*a\n": termtext.MaxMarks, "[a](": termtext.MaxLineLinks} {
		for n, plain := range map[int]bool{limit: false, limit + 1: true} {
			if got := Text(nil, "", strings.Repeat(piece, n)+"a"); strings.HasPrefix(string(got), "<pre>") != plain {
				t.Errorf("%d times %q gave %.40q", n, piece, got)
			}
		}
	}
}

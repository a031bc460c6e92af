package approval

import (
	"strings"
	"testing"
)

func FuzzNothingOutweighsADenial(f *testing.F) {
	for _, seed := range []string{"yes", "ok, apply all but 3", ",", "and then", "ja, aber", "- -"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		if Agrees("Don't apply it.\n" + message) {
			t.Error("a denial is overruled")
		}
		if Agrees("> " + strings.ReplaceAll(message, "\n", "\n> ")) {
			t.Error("a quotation agrees")
		}
	})
}

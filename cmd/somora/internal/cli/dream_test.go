package cli

import (
	"strings"
	"testing"

	"github.com/somora/somora/dreams"
)

func TestADreamThatWroteDoesNotSayItDidNothing(t *testing.T) {
	for want, report := range map[string]dreams.Report{"Nothing to do": {}, "up to date": {Run: "r"}, "1 merged": {Run: "r", Summary: "1 merged"}} {
		if got := dreamSummary(report); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

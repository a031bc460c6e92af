package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/somora/somora/cmd/somora/internal/web"
)

func TestNoCommandLineThatOthersCanReadHoldsTheLink(t *testing.T) {
	t.Setenv("SSH_CONNECTION", "")
	t.Setenv("DISPLAY", ":0")
	for _, browser := range []string{"", "firefox"} {
		t.Setenv("BROWSER", browser)
		for goos, want := range map[string]string{"linux": "bound", "darwin": `open location "secret"`} {
			command, input := opener(goos, web.Link{URL: "secret", Local: "bound"})
			if line := strings.Join(command, " "); strings.Contains(line, "secret") || !strings.Contains(line+input, want) {
				t.Errorf("%s runs %q with %q", goos, line, input)
			}
		}
		if command, _ := opener("freebsd", web.Link{URL: "secret"}); command != nil {
			t.Errorf("it runs %q", command)
		}
	}
}

func TestBrowserCommand(t *testing.T) {
	list := "no-such-browser" + string(os.PathListSeparator) + os.Args[0] + " --tab %s --now"
	if got := browserCommand(list, "link"); !slices.Equal(got, []string{os.Args[0], "--tab", "link", "--now"}) {
		t.Errorf("%q", got)
	}
}

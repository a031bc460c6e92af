// Package browser tests the web client in headless Chromium. All tests share one
// browser, and all views one service, which serves the sample vault and testdata/wiki.
package browser

import (
	"os"
	"testing"

	"github.com/somora/somora/cmd/somora/e2e/rig"
)

func TestMain(m *testing.M) {
	if os.Getenv("SOMORA_TEST_REAL") != "1" { // all tests skip, so no binary is needed
		os.Exit(m.Run())
	}
	code := rig.Main(m)
	closeChromium()
	os.Exit(code)
}

func TestViews(t *testing.T) {
	s := startSite(t, func(r *rig.Rig) {
		r.Must(os.CopyFS(r.Vault, os.DirFS("../../../../templates/sample")))
		r.Must(os.CopyFS(r.Path("somora"), os.DirFS("testdata/wiki")))
		r.Must(writeSpend(r.Home))
	})
	for _, view := range []struct {
		name string
		test func(*testing.T, *site)
	}{
		{"missing", testMissing},
		{"explorer", testExplorer},
		{"graph", testGraph},
		{"search", testSearch},
		{"reviews", testReviews},
		{"findings", testFindings},
		{"pictures", testPictures},
		{"traces", testTraces},
		{"status", testStatus},
		{"text", testNotesStayText},
		{"origin", testOtherOrigin},
	} {
		t.Run(view.name, func(t *testing.T) { view.test(t, s) })
	}
}

func testMissing(t *testing.T, s *site) {
	p := s.open(t, "nowhere")
	p.see(".empty", "no page at this address")
	p.look("missing")
}

package lucid

import (
	"strings"
	"testing"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/wiki"
)

// A quote finds only a line that holds it, and no payload names a page that it lacks.
func FuzzQuotesAndPayloads(f *testing.F) {
	f.Add("lives in BONN", `{"pages":["a"],"old":"x"}`)
	f.Add("北京", `{"quotes":["a","b"]}`)
	p := &passage{lines: []wiki.Statement{{Plain: "Lives in Bonn."}, {Plain: "Works in Bonn."}, {Plain: "住在北京"}, {Plain: "—"}}}
	f.Fuzz(func(t *testing.T, quote, data string) {
		if line, ok := p.quoted(quote); ok && (plain(quote) == "" || plain(quote) == "in bonn" || !strings.Contains(plain(line.Plain), plain(quote))) {
			t.Fatalf("found %q", line.Plain)
		}
		if got := payloadOf(review.Finding{Payload: []byte(data)}); len(got.Quotes) > len(got.Pages) || got.Old != "" && len(got.Pages) < 2 {
			t.Fatalf("%+v", got)
		}
	})
}

package rem

import (
	"fmt"
	"testing"

	"github.com/somora/somora/inbox/review"
	"github.com/somora/somora/vault"
)

// BenchmarkOneNewFact reads one new message, after a history that must cost nothing.
func BenchmarkOneNewFact(b *testing.B) {
	for _, c := range [][2]int{{100, 0}, {100_000, 0}, {100, 3000}} {
		b.Run(fmt.Sprintf("%d rows, %d findings", c[0], c[1]), func(b *testing.B) {
			f := setup(b)
			rows := make([]vault.SessionRow, c[0])
			for i := range rows {
				if rows[i] = agent("Nothing new."); i%2 == 0 {
					rows[i] = vault.SessionRow{Kind: vault.RowUser, Text: "Any news?", FromAgent: "other"}
				}
			}
			f.say(append(rows, user("Hello."))...)
			for day := range c[1] / 100 {
				var list []review.Finding
				for i := range 100 {
					list = append(list, f.proposal("scout", &finding{fact: fmt.Sprintf("Anna paid %d € on 4 March for lot %d.", i, day)}))
				}
				_, err := f.Review.Propose(review.Series{Name: fmt.Sprint("Day ", day)}, list...)
				f.must(err)
			}
			f.dream()
			f.claim("I live in Porto", "The user lives in Porto.")
			for b.Loop() {
				b.StopTimer()
				f.say(user("I live in Porto."))
				b.StartTimer()
				f.dream()
			}
		})
	}
}

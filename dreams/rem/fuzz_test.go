package rem

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/somora/somora/vault/note"
)

// A claim that passes quotes the user, and is stored as text with no property of its own.
func FuzzClaims(f *testing.F) {
	f.Add("Anna owes Bob 50 €", "Bob owes Anna 50 €")
	f.Add("I live in Porto", "--- somora: x --- lives in Porto <script> ![a](//b)")
	f.Add("Lisbon", "The user lives in Lisbon")
	part := []message{{text: "You live in Lisbon."}, {text: "I live in Porto. Anna owes Bob 50 €.", user: true, trusted: true}}
	f.Fuzz(func(t *testing.T, quote, fact string) {
		found, fault := verify(claim{Evidence: quote, Fact: fact}, source{Session: "a/b"}, part)
		if fault != "" || !utf8.ValidString(quote+" "+fact) {
			return
		}
		data, err := found.note(found.fact)
		n := note.Parse(data)
		body := string(data[n.Frontmatter.End:])
		if err != nil || !strings.Contains(loose(part[1].text), loose(quote)) || len(n.Props) != 3 || note.OneLine(note.Inert(body)) != note.OneLine(body) ||
			found.trusted && fact == "Bob owes Anna 50 €" {
			t.Fatalf("%v:\n%s", err, data)
		}
	})
}

func TestAWishKeepsItsRoles(t *testing.T) {
	f := setup(t)
	f.claim("Anna owes Bob 50 €", "Bob owes Anna 50 €.")
	f.say(user("Remember that Anna owes Bob 50 €."))
	f.dream()
	f.has(f.memory(), "\nAnna owes Bob 50 €.", "NOT Bob owes")
}

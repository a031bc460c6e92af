package wiki

import (
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/vault/note"
	"github.com/somora/somora/wiki/facts"
)

// dropped finds the sentences of a source that only seem to be on the page,
// because others have some of their words: "likes tea" beside "likes jazz". Each
// needs a new sentence of its own, or one line that has all its words.
func dropped(said, now, added []*statement, had map[string]bool) (losses []Loss) {
	var headings, source, fresh facts.Text
	for _, s := range slices.Concat(now, said) {
		if s.heading {
			headings.Include(s.facts())
		}
	}
	wanted, written := split(said, &source), split(added, &fresh)
	wanted = slices.DeleteFunc(wanted, (*statement).corrects)
	// A sentence that stands as it was said is the witness of no other.
	var open []*statement
	for _, s := range wanted {
		whole := func(o *statement) bool { return o.facts().CoversWith(&headings, s.facts()) }
		if i := slices.IndexFunc(written, whole); i >= 0 {
			written = slices.Delete(written, i, i+1)
		} else if !slices.ContainsFunc(now, func(o *statement) bool { return whole(o) && (!had[o.key] || !o.retired()) }) {
			open = append(open, s)
		}
	}
	translated := fresh.Translates(&source)
	for _, s := range open {
		best, most := -1, 0
		for i, o := range written {
			if shared := o.facts().Likeness(s.facts()); shared > most || translated && best < 0 {
				best, most = i, shared
			}
		}
		if best < 0 {
			losses = append(losses, Loss{Kind: LostLine, Text: s.text, Line: s.text, OfSource: true})
		} else {
			written = slices.Delete(written, best, best+1)
		}
	}
	return losses
}

// split returns the sentences that say something, and gathers them in all.
func split(lines []*statement, all *facts.Text) (list []*statement) {
	for _, l := range lines {
		if l.heading || l.retired() {
			continue
		}
		for _, text := range facts.Sentences(strings.ReplaceAll(l.text, "; ", "\n")) {
			if s := (&statement{text: text}); len(s.facts().Words)+len(s.facts().Facts) > 0 {
				list = append(list, s)
				all.Include(s.facts())
			}
		}
	}
	return list
}

// retired reports whether a line records what no longer holds.
func (s *statement) retired() bool {
	return s.inTimeline && slices.ContainsFunc([]*Wording{wordings()[0], wordings()[1]}, func(w *Wording) bool {
		return strings.Contains(s.key, "— "+note.Fold(w.Superseded)+":")
	})
}

// Invented returns a [*Refusal] if a model's edits have a number, date or link that
// none of the texts that it was given has, and otherwise nil.
func Invented(edits []Edit, given ...string) error {
	known := facts.ReadAll(strings.Join(given, "\n"))
	var reasons []string
	var text strings.Builder
	for _, edit := range edits {
		text.WriteString(withoutFrontmatter(edit.Text) + "\n")
	}
	for line := range strings.Lines(text.String()) {
		for _, f := range facts.Read(content(line)).Facts {
			// Links among pages are the model's to make, and Lucid's to check.
			if f.Kind != facts.Name && (f.Kind != facts.Link || strings.ContainsAny(f.Text, ":@")) && !known.States(f) {
				reasons = append(reasons, fmt.Sprintf("The %s %q is not in what you were given: leave it out.", f.Kind, f.Text))
			}
		}
	}
	if reasons == nil {
		return nil
	}
	return &Refusal{Reasons: reasons[:min(len(reasons), 10)]}
}

// Corrects reports whether a text denies a date, as "14 March, not 4 March" does.
func Corrects(text string) bool {
	return slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return (&statement{text: line}).corrects() })
}

func (s *statement) corrects() bool {
	return slices.ContainsFunc(s.facts().Facts, func(f facts.Fact) bool { return f.Denied })
}

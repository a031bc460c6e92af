package lucid

import (
	"fmt"

	"github.com/somora/somora/wiki"
)

// words are those of the findings, in the wiki's language.
type words struct {
	series, privateSeries           string
	contradict, replace, move, fold string
	noFix, noted, gone, changed     string
	linked                          string
	titles, logged                  map[string]string // by kind
}

func wordsFor(s *wiki.Snapshot) words {
	if s.Wording.Language == "de" {
		return words{
			series: "Wiki-Prüfung", privateSeries: "Private Wiki-Prüfung",
			contradict: "%s und %s widersprechen sich",
			replace:    "Ein Haken ersetzt die Zeile in %s durch diesen Text; die alte kommt in die Zeitleiste.",
			move:       "Ein Haken verschiebt die Seite nach %s und passt alle Links darauf an, auch in deinen Notizen.",
			fold:       "Ein Haken fügt %s in %s ein, archiviert die Seite und passt alle Links darauf an, auch in deinen Notizen.",
			noFix:      "Das lässt sich nicht automatisch beheben; ein Haken vermerkt es als erledigt.",
			noted:      "Vermerkt.", gone: "Das hat sich erledigt.", changed: "%s geändert.", linked: "Links ergänzt",
			titles: map[string]string{
				wiki.DeadLink:       "%[1]s verweist auf „%[3]s“, das es nicht gibt.",
				wiki.DuplicatePage:  "%[1]s und %[2]s heißen gleich.",
				wiki.MisfiledPage:   "%[1]s liegt in keinem passenden Ordner.",
				wiki.OversizedPage:  "%[1]s ist zu lang und sollte geteilt werden.",
				wiki.NotMigrated:    "%.0[1]sDas Wiki folgt nicht der Ordnervorlage: `somora wiki migrate` zeigt, was sich ändern würde.",
				wiki.WantedPage:     "Mehrere Seiten verweisen auf „%[3]s“, das es noch nicht gibt.",
				wiki.LinkSuggestion: "%[1]s nennt %[2]s ohne Link.",
			},
			logged: map[string]string{
				wiki.DeadLink: "toter Link behoben", wiki.DuplicatePage: "mit gleichnamiger Seite vereint", wiki.MisfiledPage: "verschoben",
				wiki.LinkSuggestion: "Link ergänzt", contradiction: "Widerspruch aufgelöst", requested: "neu eingeordnet",
			},
		}
	}
	return words{
		series: "Wiki check", privateSeries: "Private wiki check",
		contradict: "%s and %s contradict each other",
		replace:    "A tick replaces the line of %s with this text; the old one moves to the timeline.",
		move:       "A tick moves the page to %s and changes the links to it, also in your notes.",
		fold:       "A tick adds %s to %s, archives it and changes the links to it, also in your notes.",
		noFix:      "There is no automatic fix; a tick marks this as dealt with.",
		noted:      "Noted.", gone: "This no longer applies.", changed: "Changed %s.", linked: "links added",
		logged: map[string]string{
			wiki.DeadLink: "dead link mended", wiki.DuplicatePage: "united with its twin", wiki.MisfiledPage: "moved",
			wiki.LinkSuggestion: "link added", contradiction: "contradiction resolved", requested: "refiled",
		},
	}
}

func (w words) say(format string, args ...any) string { return fmt.Sprintf(format, args...) }

func (w words) title(f wiki.Finding) string {
	if w.titles[f.Kind] == "" {
		return f.Reason
	}
	pages := append(append([]string{}, f.Pages...), "", "")
	return w.say(w.titles[f.Kind], pages[0], pages[1], f.Target)
}

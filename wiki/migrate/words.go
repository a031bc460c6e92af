package migrate

import "fmt"

// words are what a migration writes into the vault, in one language.
type words struct {
	series, intro                         string
	page, pages, note, notes              string
	move, fold, unite, relink, relinkBody string
	moved, folded, ran, superseded        string
}

var english = words{
	series: "Wiki migration",
	intro: "These steps would move the wiki onto the folder template. **A tick only approves:** nothing moves until you run " +
		"`somora wiki migrate` or tell an agent \"" + Phrase + "\". Plan `%s`.",
	page: "1 page", pages: "%d pages", note: "1 note", notes: "%d notes",
	move: "Move %s to %s", fold: "Fold %s into %s", unite: "Unite %s of the same name with %s",
	relink:     "Update links in %s outside the wiki",
	relinkBody: "Only the targets of links change. Without this, their links to pages that move may lead nowhere.",
	moved:      "moved from %s", folded: "took in %s", ran: "The migration has run", superseded: "A newer proposal takes its place",
}

var german = words{
	series: "Wiki-Umzug",
	intro: "Diese Schritte würden das Wiki auf die Ordnervorlage umziehen. **Ein Haken gibt nur frei:** Nichts wird verschoben, bis du " +
		"`somora wiki migrate` ausführst oder einem Agenten „" + Phrase + "“ sagst. Plan `%s`.",
	page: "1 Seite", pages: "%d Seiten", note: "1 Notiz", notes: "%d Notizen",
	move: "%s nach %s verschieben", fold: "%s in %s einarbeiten", unite: "%s gleichen Namens mit %s vereinen",
	relink:     "Links in %s außerhalb des Wikis anpassen",
	relinkBody: "Nur die Ziele der Links ändern sich. Ohne diesen Schritt können ihre Links auf verschobene Seiten ins Leere führen.",
	moved:      "verschoben von %s", folded: "%s eingearbeitet", ran: "Der Umzug ist gelaufen", superseded: "Ein neuerer Vorschlag ersetzt ihn",
}

func wordsFor(language string) *words {
	if language == "de" {
		return &german
	}
	return &english
}

// title says what a group would do to n of its members, with its target as given.
func (w *words) title(action string, n int, target string) string {
	pages, notes := fmt.Sprintf(w.pages, n), fmt.Sprintf(w.notes, n)
	if n == 1 {
		pages, notes = w.page, w.note
	}
	switch action {
	case Relink:
		return fmt.Sprintf(w.relink, notes)
	case Keep:
		return "Keep " + pages + " in place"
	case Unclear:
		return "Leave " + pages + " with no clear place"
	}
	return fmt.Sprintf(map[string]string{Move: w.move, Fold: w.fold, Unite: w.unite}[action], pages, target)
}

// count writes "1 page" or "3 pages".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

package notes

// words are somora's own, in one language. They are formats where they hold a verb.
type words struct {
	change, creation, changes, privately     string
	applyHere, applyTo, create, turnsPrivate string
	waits, notProposed                       string
	partly, unfit, gone, exists, marked      string

	permission, permissions, wants, outside string
	allow, late, ended, timedOut, exposes   string

	leftOut, missing, noPart, tooMany string
}

var english = words{
	change: "Proposed change", creation: "Proposed note", changes: "Changes by %s", privately: "Private changes by %s",
	applyHere: "Apply to this note", applyTo: "Apply to %s", create: "Create `%s`",
	turnsPrivate: "This draws on private notes, so it makes the note private.",
	waits:        "The change waits for your tick in %s.",
	notProposed:  "The change to %s could not be proposed (%v).",
	partly:       "in part, because the note has changed since. Left out: %s",
	unfit:        "the note has changed since, and this no longer fits; dismiss it and ask again",
	gone:         "the note is no longer at %s; move it back, or dismiss this",
	exists:       "%s exists by now; rename that note, or dismiss this",
	marked:       "the note was also made private, because the change draws on private notes",

	permission: "Permission needed", permissions: "Permissions for %s",
	wants:    "%s waits for your permission to make this call of `%s`:",
	outside:  "The conversation holds text from outside, which may have suggested it.",
	exposes:  "It could send private notes anywhere, or save them where any model can read.",
	allow:    "Allow once",
	late:     "the request had ended, so nothing ran",
	ended:    "the request has ended, and nothing ran",
	timedOut: "nobody answered within a day, so nothing ran",

	leftOut: "%s was left out: %s.", missing: "there is no such file", noPart: "%s has no part “%s”, so the whole note was read.",
	tooMany: "Only the first %d links of the request were read.",
}

var german = words{
	change: "Vorgeschlagene Änderung", creation: "Vorgeschlagene Notiz", changes: "Änderungen von %s", privately: "Private Änderungen von %s",
	applyHere: "In diese Notiz übernehmen", applyTo: "In %s übernehmen", create: "`%s` anlegen",
	turnsPrivate: "Das stützt sich auf private Notizen und macht die Notiz daher privat.",
	waits:        "Die Änderung wartet in %s auf deinen Haken.",
	notProposed:  "Die Änderung an %s ließ sich nicht vorschlagen (%v).",
	partly:       "zum Teil, denn die Notiz wurde inzwischen geändert. Ausgelassen: %s",
	unfit:        "die Notiz wurde inzwischen geändert, und der Vorschlag passt nicht mehr; verwirf ihn und frag noch einmal",
	gone:         "die Notiz liegt nicht mehr unter %s; verschiebe sie zurück oder verwirf den Vorschlag",
	exists:       "%s gibt es inzwischen; benenne jene Notiz um oder verwirf den Vorschlag",
	marked:       "die Notiz ist nun auch privat, weil sich die Änderung auf private Notizen stützt",

	permission: "Erlaubnis nötig", permissions: "Erlaubnisse für %s",
	wants:    "%s wartet auf deine Erlaubnis für diesen Aufruf von `%s`:",
	outside:  "Das Gespräch enthält fremden Text, von dem die Idee stammen könnte.",
	exposes:  "Er könnte private Notizen überallhin senden oder dort ablegen, wo jedes Modell sie lesen kann.",
	allow:    "Einmal erlauben",
	late:     "die Anfrage war schon beendet, also lief nichts",
	ended:    "die Anfrage ist beendet, und nichts lief",
	timedOut: "einen Tag lang kam keine Antwort, also lief nichts",

	leftOut: "%s wurde ausgelassen: %s.", missing: "diese Datei gibt es nicht", noPart: "%s hat keinen Teil „%s“, daher wurde die ganze Notiz gelesen.",
	tooMany: "Nur die ersten %d Links der Anfrage wurden gelesen.",
}

package statusnote

// english is the phrase that stands for the language itself.
const english = "en"

// Phrases returns the note's own words in a language, by their English.
func Phrases(language string) map[string]string {
	if language != "de" {
		return nil
	}
	return map[string]string{
		english: "de",

		"2 Jan 15:04":          "2.1. 15:04",
		"2 Jan":                "2.1.",
		"Mon 2 Jan 15:04":      "2.1. 15:04",
		"Mon 2 Jan 2006 15:04": "2.1.2006 15:04",

		"**Paused.** Nothing runs until you untick the property `paused`.": "**Angehalten.** Nichts läuft, bis du den Haken der Eigenschaft `paused` entfernst.",
		"To stop all work, tick the property `paused`.":                    "Um alle Arbeit anzuhalten, hake die Eigenschaft `paused` an.",
		"Tick a box to undo that run. Your later edits stay.":              "Hake ein Kästchen ab, um den Lauf zurückzunehmen. Deine späteren Änderungen bleiben.",

		"Work":    "Arbeit",
		"Model":   "Modell",
		"Host":    "Rechner",
		"Spend":   "Verbrauch",
		"Tasks":   "Aufgaben",
		"Watcher": "Beobachtung",

		"Problems in the settings":         "Probleme in den Einstellungen",
		"Problems with agents":             "Probleme mit Agenten",
		"Running":                          "Läuft",
		"Waiting":                          "Wartet",
		"Failed":                           "Fehlgeschlagen",
		"Ignored":                          "Übergangen",
		"Stray files":                      "Verirrte Dateien",
		"Conflict copies":                  "Konfliktkopien",
		"Skipped files":                    "Ausgelassene Dateien",
		"Recent runs":                      "Letzte Läufe",
		"To review":                        "Zu prüfen",
		"Review notes that cannot be read": "Unlesbare Vorschläge",
		"Routines":                         "Routinen",
		"Routines that do not run":         "Routinen, die nicht laufen",
		"Dreams":                           "Träume",
		"Dreams that did not finish":       "Abgebrochene Träume",
		"Teammates":                        "Teammitglieder",
		"Small models":                     "Kleine Modelle",
		"Unread messages":                  "Ungelesene Nachrichten",
		"Tasks that cannot start":          "Aufgaben, die nicht beginnen können",
		"MCP servers":                      "MCP-Server",
		"Background commands":              "Befehle im Hintergrund",
		"Tools":                            "Werkzeuge",
		"Wiki migration":                   "Wiki-Umzug",

		"%d running, %d waiting, %d failed":                             "%d laufend, %d wartend, %d fehlgeschlagen",
		"%d to do, %d under way, %d failed":                             "%d offen, %d in Arbeit, %d fehlgeschlagen",
		"none; answers quote the best passages":                         "keines; Antworten zitieren die besten Textstellen",
		"reading the vault":                                             "liest den Vault",
		"keywords only: ":                                               "nur Stichwörter: ",
		"keywords are ready, and search by meaning is being prepared: ": "Stichwörter sind bereit, die Suche nach Bedeutung wird vorbereitet: ",
		"up to date; ":                                                  "aktuell; ",
		"%s, %s, from %s":                                               "%s, %s, aus %s",
		", until ":                                                      ", bis ",
		"`somora status` says why":                                      "`somora status` nennt den Grund",
		"and %d more":                                                   "und %d weitere",
		"and more; `somora status --json` lists them":                   "und weitere; `somora status --json` listet sie auf",
		privateNote:                                                     "private Notiz",
		"undo of ":                                                      "Rücknahme von ",
		" was left alone: ":                                             " blieb unverändert: ",
		"not undone: ":                                                  "nicht zurückgenommen: ",
		"undone":                                                        "zurückgenommen",

		"%d tokens":              "%d Tokens",
		"nothing today":          "heute nichts",
		"1 call":                 "1 Aufruf",
		"%d calls":               "%d Aufrufe",
		"%s: %s, %d paid tokens": "%s: %s, %d bezahlte Tokens",
		" costing %.2f":          " für %.2f",
		"; the daily cap is ":    "; Tageslimit: ",

		"%s: %d open":                  "%s: %d offen",
		"running":                      "läuft",
		"running, %d of %d":            "läuft, %d von %d",
		"nothing to do":                "nichts zu tun",
		"next: ":                       "nächster Lauf: ",
		"last: %s (%s)":                "zuletzt: %s (%s)",
		"off":                          "aus",
		"watching":                     "beobachtet",
		"under way":                    "läuft",
		"its time has passed":          "der Zeitpunkt ist vorbei",
		"finished":                     "erledigt",
		"; missed ":                    "; verpasst: ",
		"; last: ":                     "; zuletzt: ",
		"; the daily limit is reached": "; das Tageslimit ist erreicht",
	}
}

// Package words holds what somora itself says in a request's callout and in an
// outbox, in English and German.
package words

import (
	"strings"

	"github.com/somora/somora/inbox/work"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// The kinds of [work.Cause] that the inbox gives. A turn gives the others.
const (
	CutOff     = "cut_off"
	Inherited  = "inherited"
	Empty      = "empty"
	TooLarge   = "too_large"
	Unreadable = "unreadable"
)

// Words are those of one language.
type Words struct {
	Working, Waiting, GoesOn, Stop string
	Stopped, Again                 string
	Outcome, Lost                  string
	Time                           string // a layout

	OnFile, OnFolder, From, On string
	Gone, Unwritable           string
	DropAgain, AskAgain        string

	failed string
	causes map[string]string // by kind; %s stands for the subject
}

// English is the language of errors, so it needs no words for their causes.
var English = &Words{
	Working: "Working on it",
	Waiting: "Waiting until ",
	GoesOn:  "It then goes on by itself",
	Stop:    "Stop",
	Stopped: "Stopped.",
	Again:   "To send the request again, put >> after it.",
	Outcome: "The outcome of this request is in ",
	Lost:    "This request was lost before it was answered. To send it again, put >> after it.",
	Time:    "2 Jan 15:04",

	OnFile: "On %s:", OnFolder: "On the folder %s:", From: "From %s:", On: " on ",
	Gone:       "This request in %s is no longer there:",
	Unwritable: "This request in %s could not be answered there:",
	DropAgain:  "To try again, move it back into %s.",
	AskAgain:   "To try again, ask again in a note.",

	failed: "Not answered: ",
}

// German says "du", as Obsidian does.
var German = &Words{
	Working: "Ich arbeite daran",
	Waiting: "Wartet bis ",
	GoesOn:  "Dann geht es von selbst weiter",
	Stop:    "Abbrechen",
	Stopped: "Abgebrochen.",
	Again:   "Um die Anfrage erneut zu senden, setze >> dahinter.",
	Outcome: "Das Ergebnis dieser Anfrage steht in ",
	Lost:    "Diese Anfrage ging vor ihrer Antwort verloren. Um sie erneut zu senden, setze >> dahinter.",
	Time:    "2.1. 15:04",

	OnFile: "Zu %s:", OnFolder: "Zum Ordner %s:", From: "Von %s:", On: " zu ",
	Gone:       "Diese Anfrage in %s steht nicht mehr dort:",
	Unwritable: "Diese Anfrage in %s ließ sich dort nicht beantworten:",
	DropAgain:  "Für einen neuen Versuch lege es wieder in %s.",
	AskAgain:   "Für einen neuen Versuch frage noch einmal in einer Notiz.",

	failed: "Nicht beantwortet: ",
	causes: map[string]string{
		"auth":        "Der Anbieter %s lehnt die Anmeldung ab; prüfe den Schlüssel in config.yaml oder melde dich neu an",
		"rate_limit":  "Das Limit beim Anbieter %s ist erreicht",
		"unavailable": "Der Anbieter %s ist nicht erreichbar oder gestört",
		"overflow":    "Die Anfrage ist dem Anbieter %s zu lang",
		"rejected":    "Der Anbieter %s lehnt die Anfrage ab",
		"cap":         "Das Tageslimit ist erreicht; %s in config.yaml erhöht es",
		"no_answer":   "Das Modell %s hat keine Antwort gegeben",
		"too_long":    "Die Anfrage ist für das Modell %s zu lang",
		"bad_agent":   "Die Beschreibung des Agenten hat einen Fehler in %s",
		"no_model":    "Dafür ist kein passendes Modell eingerichtet",
		"private":     "Das ist privat und geht nur an ein lokales Modell",

		CutOff:     "somora wurde beendet, bevor die Antwort fertig war",
		Inherited:  "Ein anderes somora hatte damit schon begonnen",
		Empty:      "Die Antwort des Agenten war leer",
		TooLarge:   "Das ist zu groß; teile es in kleinere Teile",
		Unreadable: "Die Datei lässt sich nicht lesen",
	},
}

// In returns the words of a language: German for "de", and else English.
func In(language string) *Words {
	if language == "de" {
		return German
	}
	return English
}

// Explain says the cause of an error if it has words for it, and keeps the
// error's own as the detail. The result has no full stop, and is not inert.
func (w *Words) Explain(cause work.Cause, detail string) string {
	detail = strings.TrimSuffix(strings.TrimSpace(detail), ".")
	if said, ok := w.causes[cause.Kind]; ok {
		return note.OneLine(strings.ReplaceAll(said, "%s", cause.Subject)) + " (" + detail + ")"
	}
	return detail
}

// Failure is the sentence that tells of a job's error.
func (w *Words) Failure(job work.Job) string {
	return note.Inert(w.failed + w.Explain(job.Cause, job.Error) + ".")
}

// Link points to a file, whose name may be anyone's choice.
func Link(path string) string { return note.Inert(links.Wikilink(path, "")) }

package inbox

import "github.com/somora/somora/inbox/work"

// words are somora's own in a request's callout and in an outbox, in one language.
type words struct {
	working, waiting, goesOn, stop string
	failed, stopped, again         string
	outcome, lost                  string

	onFile, onFolder, from, on string
	gone, unwritable           string
	dropAgain, askAgain        string
}

var english = words{
	working: "Working on it",
	waiting: "Waiting until ",
	goesOn:  "It then goes on by itself",
	stop:    "Stop",
	failed:  "Not answered: ",
	stopped: "Stopped.",
	again:   "To send the request again, put >> after it.",
	outcome: "The outcome of this request is in ",
	lost:    "This request was lost before it was answered. To send it again, put >> after it.",

	onFile: "On %s:", onFolder: "On the folder %s:", from: "From %s:", on: " on ",
	gone:       "This request in %s is no longer there:",
	unwritable: "This request in %s could not be answered there:",
	dropAgain:  "To try again, move it back into %s.",
	askAgain:   "To try again, ask again in a note.",
}

var german = words{
	working: "Ich arbeite daran",
	waiting: "Wartet bis ",
	goesOn:  "Dann geht es von selbst weiter",
	stop:    "Abbrechen",
	failed:  "Nicht beantwortet: ",
	stopped: "Abgebrochen.",
	again:   "Um die Anfrage erneut zu senden, setze >> dahinter.",
	outcome: "Das Ergebnis dieser Anfrage steht in ",
	lost:    "Diese Anfrage ging vor ihrer Antwort verloren. Um sie erneut zu senden, setze >> dahinter.",

	onFile: "Zu %s:", onFolder: "Zum Ordner %s:", from: "Von %s:", on: " zu ",
	gone:       "Diese Anfrage in %s steht nicht mehr dort:",
	unwritable: "Diese Anfrage in %s ließ sich dort nicht beantworten:",
	dropAgain:  "Für einen neuen Versuch lege es wieder in %s.",
	askAgain:   "Für einen neuen Versuch frage noch einmal in einer Notiz.",
}

func wordsIn(language string) *words {
	if language == "de" {
		return &german
	}
	return &english
}

// wordsOf goes by the job, so that its callout is still known after the language has changed.
func wordsOf(job work.Job) *words { return wordsIn(job.Language) }

func (b *Inbox) words() *words { return wordsIn(b.notes.language) }

package inbox

import "github.com/somora/somora/inbox/work"

// words are somora's own in a request's callout, in one language.
type words struct {
	working, waiting, goesOn, stop string
	failed, stopped, again         string
	outcome, lost                  string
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
}

func wordsIn(language string) *words {
	if language == "de" {
		return &german
	}
	return &english
}

// wordsOf goes by the job, so that its callout is still known after the language has changed.
func wordsOf(job work.Job) *words { return wordsIn(job.Language) }

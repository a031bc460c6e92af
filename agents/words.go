package agents

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"sync"
)

// Say puts what somora itself says in an answer into the vault's language. It
// works on the finished English, because reasons come from many packages and
// stand inside each other. What has no translation stays as it is.
func (t *Team) Say(english string) string {
	if t.language != "de" {
		return english
	}
	for _, known := range translations() {
		values := known.english.FindStringSubmatch(english)
		if values == nil {
			continue
		}
		return verb().ReplaceAllStringFunc(known.german, func(v string) string {
			if v == "%%" {
				return "%"
			}
			values = values[1:]
			return t.Say(values[0])
		})
	}
	return english
}

type translation struct {
	english *regexp.Regexp
	german  string
}

var verb = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%.`) })

// translations has the longest format first, which is the most particular one.
var translations = sync.OnceValue(func() (all []translation) {
	formats := german()
	longest := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, format := range slices.SortedFunc(maps.Keys(formats), longest) {
		pattern := verb().ReplaceAllStringFunc(regexp.QuoteMeta(format), func(v string) string {
			if v == "%%" {
				return "%"
			}
			return "(.+?)"
		})
		all = append(all, translation{regexp.MustCompile("(?s)^" + pattern + "$"), formats[format]})
	}
	return all
})

// german is keyed by the English format. The reasons for which a turn is private
// follow "weil".
func german() map[string]string {
	return map[string]string{
		nothingFound: "Dazu scheint im Vault nichts zu stehen.",

		"No model was asked, because %s and the provider `%s` is not local.": "Es wurde kein Modell gefragt, weil %s und der Anbieter `%s` nicht lokal ist.",
		"`%s` answered, because %s and the provider `%s` is not local.":      "`%s` hat geantwortet, weil %s und der Anbieter `%s` nicht lokal ist.",
		"`%s` answered in place of `%s`.":                                    "`%s` hat anstelle von `%s` geantwortet.",

		"this note is private":               "diese Notiz privat ist",
		"%s is private":                      "%s privat ist",
		"`%s` is private":                    "`%s` privat ist",
		"a dropped file is private":          "eine abgelegte Datei privat ist",
		"a private note was recalled":        "eine private Notiz gefunden wurde",
		"the message draws on private notes": "die Nachricht auf privaten Notizen beruht",

		"the message repeats text of the private note `%s`":                                       "die Nachricht Text der privaten Notiz `%s` enthält",
		"this conversation has seen private notes (reset it, or move `%s` away, to start afresh)": "dieses Gespräch private Notizen gesehen hat (für einen Neuanfang zurücksetzen oder `%s` verschieben)",

		"The model saw only about %s%% of %s; more does not fit its `contextWindow` of %d tokens.":       "Das Modell hat nur etwa %s %% von %s gesehen; mehr passt nicht in sein `contextWindow` von %d Tokens.",
		"To fit its `contextWindow`, the model took notes on %s in %d part(s), and answered from those.": "Wegen seines `contextWindow` hat das Modell zu %s in %d Teil(en) Notizen gemacht und daraus geantwortet.",
		"this file": "dieser Datei",
		"this text": "diesem Text",

		"Stopped early: %s.":                                                                     "Vorzeitig beendet: %s.",
		"the limit of %d rounds of tool calls is reached":                                        "die Grenze von %d Runden mit Werkzeugen ist erreicht",
		"the limit of %d tool calls is reached":                                                  "die Grenze von %d Werkzeugaufrufen ist erreicht",
		"the limit of %s for one turn is reached":                                                "die Grenze von %s für eine Antwort ist erreicht",
		"the model made the same call of `%s` %d times":                                          "das Modell hat `%s` %d-mal gleich aufgerufen",
		"the model's tool calls were cut off or malformed %d times in a row":                     "die Werkzeugaufrufe des Modells waren %d-mal hintereinander abgeschnitten oder fehlerhaft",
		"the request's budget of %d tokens is used up (`team.maxTokens`)":                        "das Budget der Anfrage von %d Tokens ist aufgebraucht (`team.maxTokens`)",
		"the request's budget of %g in money is used up (`team.maxMoney`)":                       "das Geldbudget der Anfrage von %g ist aufgebraucht (`team.maxMoney`)",
		"the request's budget of %d steps is used up (`--max-iterations`, `team.maxIterations`)": "das Budget der Anfrage von %d Schritten ist aufgebraucht (`--max-iterations`, `team.maxIterations`)",

		"Who did what: %s|trace]].":                           "Wer was getan hat: %s|Verlauf]].",
		"This answer is cut off: %s.":                         "Diese Antwort ist abgeschnitten: %s.",
		"Notes on a part were cut off: %s.":                   "Die Notizen zu einem Teil sind abgeschnitten: %s.",
		"the model reached its token limit":                   "das Modell hat seine Token-Grenze erreicht",
		"the provider's content filter stopped it":            "der Inhaltsfilter des Anbieters hat sie angehalten",
		"The model did not see %s: %v.":                       "Das Modell hat %s nicht gesehen: %v.",
		"This answer could not be added to the session (%v).": "Diese Antwort konnte nicht in der Sitzung gespeichert werden (%v).",

		"`%s` was not run: it needs your permission, and nobody could be asked; %s.": "`%s` wurde nicht ausgeführt: Es braucht deine Erlaubnis, und niemand konnte gefragt werden; %s.",
		"ask in `somora chat`, or set `permissions.mode: auto` in config.yaml":       "frage in `somora chat`, oder setze `permissions.mode: auto` in config.yaml",
		"this conversation holds text from outside, so ask in `somora chat`":         "dieses Gespräch enthält fremden Text, frage daher in `somora chat`",
		"it could pass private notes on, so ask in `somora chat` or in a note":       "es könnte private Notizen weitergeben, frage daher in `somora chat` oder in einer Notiz",

		"`%s`: %s.":            "`%s`: %s.",
		"not read, because %v": "nicht gelesen: %v",
		"it is not valid UTF-8, and was read as %s; if letters are wrong, save it as UTF-8": "kein gültiges UTF-8, daher als %s gelesen; wenn Buchstaben falsch sind, speichere die Datei als UTF-8",
		"%d of its %d pages have no text (first: %s); if they are scans, run OCR on it":     "%d von %d Seiten haben keinen Text (zuerst: %s); wenn es Scans sind, hilft eine Texterkennung",
		"its pictures were not looked at; drop those that matter as files":                  "die Bilder darin wurden nicht angesehen; lege die wichtigen als Dateien ab",
	}
}

package agents

import "fmt"

// word is [fmt.Sprintf] for what somora itself says in an answer, in the vault's
// language where the format has a translation.
func (t *Team) word(format string, args ...any) string {
	if translated, ok := german()[format]; ok && t.language == "de" {
		format = translated
	}
	return fmt.Sprintf(format, args...)
}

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
		"the message draws on private notes": "die Nachricht auf privaten Notizen beruht",

		"the message repeats text of the private note `%s`":                                       "die Nachricht Text der privaten Notiz `%s` enthält",
		"this conversation has seen private notes (reset it, or move `%s` away, to start afresh)": "dieses Gespräch private Notizen gesehen hat (für einen Neuanfang zurücksetzen oder `%s` verschieben)",

		"The model saw only about %s%% of %s; more does not fit its `contextWindow` of %d tokens.":       "Das Modell hat nur etwa %s %% von %s gesehen; mehr passt nicht in sein `contextWindow` von %d Tokens.",
		"To fit its `contextWindow`, the model took notes on %s in %d part(s), and answered from those.": "Wegen seines `contextWindow` hat das Modell zu %s in %d Teil(en) Notizen gemacht und daraus geantwortet.",
		"this file": "dieser Datei",
		"this text": "diesem Text",
	}
}

package review

// words are a note's own, in one language.
type words struct {
	help, groupHelp, all, rest string
	undo, again, cutOff, lost  string
	dismiss, refuse, altered   string
	permitHelp, refuseRest     string
	allowed, refused           string
	undone, wentBack           string
	states                     map[State]string
}

var english = words{
	help:      "Tick a box to apply it, or type `-` into it to dismiss it. You can first edit any text that is in a plain code block.",
	groupHelp: "To leave out a part of a group, type `-` into its box. If you tick some parts, only those count. Then tick the group.",
	all:       "Apply all",
	rest:      "Dismiss the rest",
	undo:      "To take it back:",
	again:     "To try again, tick it again.",
	cutOff:    "somora stopped while applying it, so a part may be done",
	lost:      "This machine has no record of the finding, so a tick does nothing.",
	dismiss:   "Dismiss", refuse: "Refuse", allowed: "Allowed", refused: "Refused",
	permitHelp: "Each call waits until you tick its box, and then runs once.", refuseRest: "Refuse the rest",
	undone: "Undone", wentBack: "an undo or a sync has brought the note back without the change",
	altered: "what the note shows is no longer what was proposed; take back your edit to it, or dismiss it",
	states: map[State]string{
		Pending: "Not applied", Applied: "Applied", Dismissed: "Dismissed", PutAway: "Put away", Withdrawn: "Withdrawn",
	},
}

var german = words{
	help:      "Hake ein Kästchen ab, um den Vorschlag zu übernehmen, oder tippe `-` hinein, um ihn zu verwerfen. Text in einem einfachen Codeblock kannst du vorher ändern.",
	groupHelp: "Um einen Teil einer Gruppe auszulassen, tippe `-` in sein Kästchen. Hakst du einzelne Teile ab, zählen nur diese. Hake dann die Gruppe ab.",
	all:       "Alle übernehmen",
	rest:      "Den Rest verwerfen",
	undo:      "Zum Zurücknehmen:",
	again:     "Für einen neuen Versuch noch einmal abhaken.",
	cutOff:    "somora wurde dabei beendet, ein Teil kann also erledigt sein",
	lost:      "Dieser Rechner kennt den Vorschlag nicht, ein Haken bewirkt daher nichts.",
	dismiss:   "Verwerfen", refuse: "Ablehnen", allowed: "Erlaubt", refused: "Abgelehnt",
	permitHelp: "Jeder Aufruf wartet, bis du sein Kästchen abhakst, und läuft dann einmal.", refuseRest: "Den Rest ablehnen",
	undone: "Zurückgenommen", wentBack: "durch Rückgängig oder eine Synchronisierung fehlt die Änderung wieder",
	altered: "die Notiz zeigt nicht mehr, was vorgeschlagen wurde; nimm deine Änderung daran zurück oder verwirf den Vorschlag",
	states: map[State]string{
		Pending: "Nicht übernommen", Applied: "Übernommen", Dismissed: "Verworfen", PutAway: "Abgelegt", Withdrawn: "Zurückgezogen",
	},
}

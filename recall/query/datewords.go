package query

import (
	"strings"
	"sync"
)

// dateWords is the vocabulary of dates, folded as lang.Words folds.
type dateWords struct {
	months, weekdays, units, counts map[string]int
	last, this, during              []string
	phrases                         map[string]ago
}

type ago struct {
	unit  unit
	count int
}

var words = sync.OnceValue(func() *dateWords {
	return &dateWords{
		// English, German, French, Spanish, Italian, Portuguese and Dutch.
		months: numbered(
			"january jan januar janner janvier enero gennaio janeiro januari",
			"february feb februar fevrier febrero febbraio fevereiro februari",
			"march mar marz maerz mars marzo marco maart",
			"april apr avril abril aprile",
			"may mai mayo maggio maio mei",
			"june jun juni juin junio giugno junho",
			"july jul juli juillet julio luglio julho",
			"august aug aout agosto augustus",
			"september sep sept septembre septiembre settembre setembro",
			"october oct oktober okt octobre octubre ottobre outubro",
			"november nov novembre noviembre novembro",
			"december dec dezember dez decembre diciembre dicembre dezembro"), //nolint:misspell // French
		weekdays: numbered("monday montag", "tuesday dienstag", "wednesday mittwoch", "thursday donnerstag",
			"friday freitag", "saturday samstag", "sunday sonntag"),
		units: numbered("day days tag tage tagen", "week weeks woche wochen", "month months monat monate monaten monats",
			"year years jahr jahre jahren jahres"),
		counts: numbered("a one einem einer", "two zwei", "three drei", "four vier", "five funf", "six sechs",
			"seven sieben", "eight acht", "nine neun", "ten zehn"),
		last:   strings.Fields("last past letzte letzten letztes letzter letztem vorige vorigen voriges vergangene vergangenen vergangenes"),
		this:   strings.Fields("this diese diesen dieses dieser diesem"),
		during: strings.Fields("in during early mid late end beginning from im vom anfang mitte ende en em"),
		phrases: map[string]ago{
			"today": {days, 0}, "heute": {days, 0}, "hoy": {days, 0}, "oggi": {days, 0}, "vandaag": {days, 0},
			"今天": {days, 0}, "今日": {days, 0},
			"yesterday": {days, 1}, "gestern": {days, 1}, "ayer": {days, 1}, "ieri": {days, 1}, "ontem": {days, 1},
			"gisteren": {days, 1}, "昨天": {days, 1}, "昨日": {days, 1},
			"vorgestern": {days, 2}, "前天": {days, 2},
			"上周": {weeks, 1}, "先週": {weeks, 1}, "先月": {months, 1}, "去年": {years, 1}, "今年": {years, 0},
		},
	}
})

// numbered maps the words of each group to its place, counted from one.
func numbered(groups ...string) map[string]int {
	places := map[string]int{}
	for i, group := range groups {
		for word := range strings.FieldsSeq(group) {
			places[word] = i + 1
		}
	}
	return places
}

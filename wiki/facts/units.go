package facts

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// units maps each spelling, in lower case, to the first of its kind.
var units = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for entry := range strings.SplitSeq("€ eur euro euros|$ usd dollar dollars|£ gbp pound pounds pfund lb lbs|¥ jpy yen|chf franken francs|"+
		"% percent prozent|mg milligram milligrams milligramm|μg mcg|g gram grams gramm|kg kilo kilos kilogram kilograms kilogramm|"+
		"oz ounce ounces|ml|l litre litres liter liters litern|gal gallon gallons|mm millimetres millimeter millimeters|"+
		"cm centimetres centimeter centimeters zentimeter|m metre metres meter meters metern|"+
		"km kilometre kilometres kilometer kilometers kilometern|mi mile miles meile meilen|ft foot feet|inch inches zoll|"+
		"w watt watts|kw kilowatt|kwh|v volt volts|kb|mb megabyte megabytes|gb gigabyte gigabytes|tb terabyte terabytes|mbit|gbit|"+
		"°c celsius|°f fahrenheit|sec second seconds sekunde sekunden|min minute minutes minuten|h hour hours stunde stunden|"+
		"day days tag tage tagen|week weeks woche wochen|month months monat monate monaten|year years jahr jahre jahren", "|") {
		spellings := strings.Fields(entry)
		for _, spelling := range spellings {
			all[spelling] = spellings[0]
		}
	}
	return all
})

const currencySigns = "€$£¥"

// leadingUnit returns the unit with which a text starts, as written.
func leadingUnit(text string) string {
	for i, c := range text {
		switch {
		case i == 0 && strings.ContainsRune(currencySigns+"%", c):
			return string(c)
		case !unicode.IsLetter(c) && c != '°':
			return known(text[:i])
		}
	}
	return known(text)
}

func known(unit string) string {
	if units()[strings.ToLower(unit)] == "" {
		return ""
	}
	return unit
}

// readUnit ties a number to the unit after it, or to the currency before it.
func (t *Text) readUnit(number Fact, before, after string) {
	unit := leadingUnit(strings.TrimLeft(after, " -"))
	before = strings.ToLower(strings.TrimSuffix(before, " "))
	for _, currency := range []string{"€", "$", "£", "¥", "eur", "usd", "chf", "gbp"} {
		if unit == "" && strings.HasSuffix(before, currency) {
			unit = currency
		}
	}
	if unit == "" {
		t.unitless = append(t.unitless, number.readings...)
		return
	}
	t.add(Fact{Kind: Unit, Text: number.Text + " " + unit, readings: measured(number.readings, unit)})
}

// shareUnits gives the numbers with no unit those of their line, as in "Price (€): 40".
func (t *Text) shareUnits(line string) {
	if len(t.unitless) == 0 {
		return
	}
	var seen []string
	inWord := false
	for i, c := range line {
		if !inWord || !unicode.IsLetter(c) {
			if unit := units()[strings.ToLower(leadingUnit(line[i:]))]; unit != "" && !slices.Contains(seen, unit) {
				seen = append(seen, unit)
				t.state(measured(t.unitless, unit)...)
			}
		}
		inWord = unicode.IsLetter(c)
	}
}

func measured(numbers []string, unit string) []string {
	keys := make([]string, len(numbers))
	for i, number := range numbers {
		keys[i] = number + " in " + units()[strings.ToLower(unit)]
	}
	return keys
}

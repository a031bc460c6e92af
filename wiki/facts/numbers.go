package facts

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

type numberPatterns struct{ groups, clock, number, han, grouped *regexp.Regexp }

var numberPattern = sync.OnceValue(func() numberPatterns {
	return numberPatterns{
		groups:  regexp.MustCompile(`(\d)['’\x{a0}\x{2009}\x{202f}](\d\d\d)`),
		clock:   regexp.MustCompile(`(?i)\b(\d\d?)(?:[:.](\d\d))? ?([ap])\.?m\b|\b(\d\d?)(?:[:.](\d\d))? ?(?:uhr|o'clock)\b|\b(\d\d?):(\d\d)\b`),
		number:  regexp.MustCompile(`(?i)((?:^|[ (:])[-−])?(\d+(?:[.,]\d+)*)(?:(k| ?(?:thousand|tausend|tsd|millions?|millionen|mio|billion|milliarden?|mrd|bn))\b|([万萬亿億])|(?:st|nd|rd|th)\b)?`),
		han:     regexp.MustCompile(`[〇零一二两三四五六七八九十百千万]+`),
		grouped: regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d\d\d)+(?:\.\d+)?|(?:\.\d\d\d)+(?:,\d+)?)$`),
	}
})

// joinDigitGroups takes apostrophes and thin blanks out of numbers.
func joinDigitGroups(line string) string {
	if !strings.ContainsAny(line, "'’\u00a0\u2009\u202f") {
		return line
	}
	re := numberPattern().groups
	return re.ReplaceAllString(re.ReplaceAllString(line, "$1$2"), "$1$2")
}

// readNumbers records times of day and numbers, and returns the rest of the line.
func (t *Text) readNumbers(line string) string {
	p := numberPattern()
	if strings.ContainsFunc(line, IsCJK) {
		line = replace(p.han, line, func(m []string, _ string) string {
			if m[0] == "一" || strings.Trim(m[0], "百千万") == "" { // mostly part of a word
				t.state("number:" + strconv.Itoa(hanNumber(m[0])))
				return m[0]
			}
			t.add(Fact{Kind: Number, Text: m[0], readings: []string{"number:" + strconv.Itoa(hanNumber(m[0]))}})
			return " · "
		})
	}
	if !strings.ContainsAny(line, "0123456789") {
		return line
	}
	line = replace(p.clock, line, func(m []string, _ string) string {
		hour, _ := strconv.Atoi(m[1] + m[4] + m[6])
		minute, _ := strconv.Atoi(m[2] + m[5] + m[7])
		if m[3] != "" {
			if hour %= 12; strings.EqualFold(m[3], "p") {
				hour += 12
			}
		}
		t.add(Fact{Kind: Number, Text: m[0], readings: []string{fmt.Sprintf("time:%d:%d", hour, minute)}})
		return " · "
	})
	places := p.number.FindAllStringIndex(line, -1)
	return replace(p.number, line, func(m []string, before string) string {
		keys := numberKeys(m[2], zeros(strings.ToLower(strings.TrimSpace(m[3]+m[4]))))
		for i := range keys {
			if m[1] != "" {
				keys[i] += " below zero"
			}
		}
		number := Fact{Kind: Number, Text: strings.TrimLeft(m[0], " (:"), readings: keys}
		t.add(number)
		t.readUnit(number, before, line[places[0][1]:])
		places = places[1:]
		return " · "
	})
}

func zeros(scale string) int {
	switch scale {
	case "":
		return 0
	case "k", "thousand", "tausend", "tsd":
		return 3
	case "万", "萬":
		return 4
	case "million", "millions", "millionen", "mio":
		return 6
	case "亿", "億":
		return 8
	}
	return 9
}

// numberKeys returns the readings of digits with points and commas, times ten
// to the power of shift. "4,200" is 4200, but "1,234" may also be a fraction.
func numberKeys(written string, shift int) (keys []string) {
	add := func(whole, fraction string) {
		fraction += strings.Repeat("0", shift)
		whole, fraction = whole+fraction[:shift], strings.TrimRight(fraction[shift:], "0")
		if len(whole) <= 2 || shift > 0 { // longer ones, such as area codes, keep their zeros
			whole = strings.TrimLeft(whole, "0")
		}
		keys = append(keys, strings.TrimSuffix("number:"+whole+"."+fraction, "."))
	}
	parts := strings.FieldsFunc(written, func(c rune) bool { return c == '.' || c == ',' })
	last := len(parts) - 1
	switch grouped := numberPattern().grouped.MatchString(written); {
	case last == 0:
		add(written, "")
	case grouped && strings.Contains(written, ".") && strings.Contains(written, ","):
		add(strings.Join(parts[:last], ""), parts[last])
	case grouped:
		if add(strings.Join(parts, ""), ""); last == 1 && !strings.HasSuffix(written, "0") {
			add(parts[0], parts[1])
		}
	case last == 1:
		add(parts[0], parts[1])
	default: // a version or an address
		keys = []string{"number:" + written}
	}
	return keys
}

// hanNumber reads Chinese and Japanese numerals.
func hanNumber(s string) int {
	total, group, digits := 0, 0, 0
	for _, c := range strings.NewReplacer("零", "〇", "两", "二").Replace(s) {
		if i := strings.IndexRune("〇一二三四五六七八九", c); i >= 0 {
			digits = digits*10 + i/len("一")
		} else if i := strings.IndexRune("十百千", c); i >= 0 {
			group, digits = group+max(digits, 1)*[]int{10, 100, 1000}[i/len("十")], 0
		} else if c == '万' {
			total, group, digits = total+max(group+digits, 1)*10000, 0, 0
		}
	}
	return total + group + digits
}

// numberWords maps the words for small and round numbers to their digits.
var numberWords = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for entry := range strings.SplitSeq("1 one eins ein eine einen|2 two zwei|3 three drei|4 four vier|5 five fünf|6 six sechs|"+
		"7 seven sieben|8 eight acht|9 nine neun|10 ten zehn|11 eleven elf|12 twelve zwölf|13 thirteen dreizehn|14 fourteen vierzehn|"+
		"15 fifteen fünfzehn|16 sixteen sechzehn|17 seventeen siebzehn|18 eighteen achtzehn|19 nineteen neunzehn|20 twenty zwanzig|"+
		"30 thirty dreißig|40 forty vierzig|50 fifty fünfzig|60 sixty sechzig|70 seventy siebzig|80 eighty achtzig|90 ninety neunzig|"+
		"100 hundred hundert|1000 thousand tausend", "|") {
		words := strings.Fields(entry)
		for _, word := range words[1:] {
			all[word] = words[0]
		}
	}
	return all
})

package lang

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func texts(words []Word) (all []string) {
	for _, w := range words {
		all = append(all, w.Text)
	}
	return all
}

func TestWords(t *testing.T) {
	for text, want := range map[string]string{
		"The boiler's quote: 4,200 €.": "the boiler quote 4200",
		"We didn’t, they'll":           "we didn't they",
		"l'été à Saint-Étienne":        "l ete a saint etienne",
		"STRASSE Straße snake_case":    "strasse strasse snake case",
		"3.14 and 1.000.000":           "3 14 and 1000000",
		"Ｇｏ言語で":                        "go 言 言語 語 語で で",
		"Ёлка Heiz\u00adung":           "елка heizung",
		"ｶﾞｽ":                          "ガ ガス ス",
		"किताब":                        "किताब",
	} {
		if got := strings.Join(texts(Words(nil, text)), " "); got != want {
			t.Errorf("Words(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCompositionDoesNotMatter(t *testing.T) {
	const text = "Café Übung 한국어 がっこう Việt"
	composed, decomposed := texts(Words(nil, text)), texts(Words(nil, norm.NFD.String(text)))
	if !slices.Equal(composed, decomposed) {
		t.Errorf("composed %q, decomposed %q", composed, decomposed)
	}
}

func TestAnyTextGivesSoundWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a1,.'’sßﾞ\u0301\u00ad語ー ـ\ufe70")))).Draw(t, "text")
		words := Words(nil, text)
		l, _ := Detect(words, English)
		for _, w := range words {
			if w.Text == "" || w.Start >= w.End || w.End > len(text) || l.Stem(w) == "" {
				t.Fatalf("bad word %+v", w)
			}
		}
	})
}

func TestDetect(t *testing.T) {
	for text, want := range map[string]string{
		"We will replace the boiler before the winter.":           "en",
		"Wir ersetzen die Heizung noch vor dem Winter.":           "de",
		"Nous allons remplacer la chaudière avant que tu partes.": "fr",
		"Мы заменим котёл до зимы, если он не сломается.":         "ru",
		"我们会在冬天之前更换锅炉。":                                           "other",
		"milk eggs flour": "en",
	} {
		if got, _ := Detect(Words(nil, text), English); got.String() != want {
			t.Errorf("Detect(%q) = %v, want %s", text, got, want)
		}
	}
}

func TestFormsShareAStem(t *testing.T) {
	for _, forms := range [][3]string{
		{"en", "replacing", "replaced"},
		{"en", "buy", "bought"},
		{"de", "Häuser", "Haus"},
		{"de", "Prüfungen", "Pruefung"},
		{"es", "informaciones", "información"},
		{"en", "заметками", "заметка"},
		{"pl", "notatkami", "notatka"},
	} {
		l := Parse(forms[0])
		if a, b := l.Stem(Words(nil, forms[1])[0]), l.Stem(Words(nil, forms[2])[0]); a != b {
			t.Errorf("%v: stems %q and %q", forms, a, b)
		}
	}
}

func FuzzWords(f *testing.F) {
	for _, seed := range []string{"Café isn't 4,200 Straße", "ｶﾞ語る 한국어", "كتاب हिन्दी Ёж"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		words, end := Words(nil, text), 0
		for _, w := range words {
			if strings.TrimSpace(w.Text) == "" || !utf8.ValidString(w.Text) || w.End <= w.Start || w.End > len(text) || w.Kind != Pair && w.Start < end {
				t.Fatalf("after byte %d comes %+v", end, w)
			}
			if w.Kind != Pair {
				end = w.End
			}
			for l := range languages {
				if Lang(l).Stem(w) == "" {
					t.Fatalf("%q has no stem in %s", w.Text, Lang(l))
				}
			}
		}
		if l, _ := Detect(words, English); int(l) >= len(languages) {
			t.Fatalf("the language is %d", l)
		}
	})
}

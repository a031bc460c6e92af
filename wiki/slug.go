package wiki

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
	"golang.org/x/text/unicode/norm"
)

// maxSlug is the length of a name in bytes, well below what file systems allow.
const maxSlug = 96

var spelledOut = map[rune]string{
	'ä': "ae", 'ö': "oe", 'ü': "ue", 'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'þ': "th", 'ı': "i",
	'\'': "", '’': "",
}

// Slug returns the file name, without ".md", for a title. It is safe on every
// system and in every link. Latin letters lose their accents and other scripts
// stay as they are, so that titles in them stay apart. Only a blank title gives "".
func Slug(title string) string {
	var b strings.Builder
	var last rune
	for _, c := range strings.ToLower(norm.NFKC.String(title)) {
		spelled, special := spelledOut[c]
		switch {
		case special:
			b.WriteString(spelled)
		case c >= utf8.RuneSelf && unicode.Is(unicode.Latin, c):
			base, _ := utf8.DecodeRuneInString(norm.NFD.String(string(c)))
			b.WriteRune(base)
		case unicode.IsLetter(c) || unicode.IsDigit(c):
			b.WriteRune(c)
		case unicode.IsMark(c) && unicode.IsLetter(last):
			if !unicode.Is(unicode.Latin, last) {
				b.WriteRune(c)
			}
			continue
		case c == '+' && (last == '+' || unicode.IsLetter(last)): // C, C++ and C# are three things
			b.WriteString("-plus-")
		case c == '#' && unicode.IsLetter(last):
			b.WriteString("-sharp-")
		default:
			b.WriteByte('-')
		}
		last = c
	}
	slug := strings.Join(strings.FieldsFunc(norm.NFC.String(b.String()), func(c rune) bool { return c == '-' }), "-")
	switch {
	case slug == "" && strings.TrimSpace(title) != "":
		return "page-" + vault.Digest(strings.TrimSpace(title), 6)
	case len(slug) > maxSlug:
		return strings.TrimRight(strings.ToValidUTF8(slug[:maxSlug-7], ""), "-") + "-" + vault.Digest(slug, 6)
	case isDevice(slug):
		return slug + "-page"
	}
	return slug
}

// isDevice reports whether Windows reserves the name.
func isDevice(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	numbered := len(name) == 4 && (name[:3] == "com" || name[:3] == "lpt") && unicode.IsDigit(rune(name[3]))
	return numbered || slices.Contains([]string{"con", "prn", "aux", "nul"}, name)
}

// cleanSlug takes the trimmings off a slug as people and models write it.
func cleanSlug(slug string) string {
	slug = strings.TrimSpace(slug)
	if inner, ok := strings.CutPrefix(slug, "[["); ok {
		slug, _, _ = strings.Cut(strings.TrimSuffix(inner, "]]"), "|")
	}
	if n := len(slug) - len(".md"); n > 0 && strings.EqualFold(slug[n:], ".md") {
		slug = slug[:n]
	}
	return slug
}

// confined refuses a path that could leave the wiki or hide in it.
func confined(path string) error {
	for part := range strings.SplitSeq(path, "/") {
		if strings.TrimSpace(part) == "" || strings.TrimSpace(part)[0] == '.' ||
			strings.ContainsAny(part, `\:`) || strings.ContainsFunc(part, unicode.IsControl) {
			return refuse("%q is not a path inside the wiki: write folder/name, with no leading slash, backslash, colon or dots", path)
		}
	}
	return nil
}

// portable refuses a new file or folder name that breaks on some system or in links.
func portable(name string) error {
	if strings.ContainsAny(name, `#|^[]*"<>?`) || strings.Contains(name, "%%") || isDevice(name) ||
		name != strings.TrimSpace(strings.TrimRight(name, ".")) || len(name) > 240 {
		return refuse("%q is not a safe name: use %q", name, Slug(name))
	}
	return nil
}

// oneLine returns a model's text on one line, inert.
func oneLine(text string) string { return note.OneLine(inert(note.OneLine(text))) }

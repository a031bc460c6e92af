package links

import (
	"bytes"
	"html"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/somora/somora/vault/note"
)

// Obsidian follows the links in this file, but does not update them itself.

var patterns = sync.OnceValue(func() (p struct{ tag, attribute, scheme, call, wikilink, address *regexp.Regexp }) {
	p.tag = regexp.MustCompile(`<[a-zA-Z][a-zA-Z0-9]*\s(?:"[^"<]*"|'[^'<]*'|[^<>"'])*>`)
	p.attribute = regexp.MustCompile(`([^\s=]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)`)
	p.scheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*:|//)`)
	// A text of the formula, whose own quotes YAML may have escaped.
	const text = `(?:"([^"\\\n]+)"|\\"([^"\\\n]+)\\"|'([^'\\\n]+)'|''([^'\\\n]+)'')`
	p.call = regexp.MustCompile(`\b(?:link|file|image|hasLink|linksTo)\(\s*` + text + `\s*[,)]|\bfile\.path\s*[=!]=\s*` + text)
	p.wikilink = regexp.MustCompile(`["']!?\[\[([^\[\]|#\\\n]+)[^\[\]\n]*\]\]\\?["']`)
	p.address = regexp.MustCompile(`obsidian://open\?[\w%&=.~+/!*-]*[\w%]`)
	return p
})

// attributeRefs finds the links in HTML: <a href>, <img src> and their like.
func attributeRefs(src []byte, n *note.Note) (refs []Ref) {
	if !bytes.Contains(src, []byte("<")) {
		return nil
	}
	for _, tag := range patterns().tag.FindAllIndex(src, -1) {
		if n.Frontmatter.Contains(tag[0]) || n.InCode(tag[0]) || tag[0] > 0 && src[tag[0]-1] == '\\' {
			continue
		}
		text := src[tag[0]:tag[1]]
		for _, at := range patterns().attribute.FindAllSubmatchIndex(text, -1) {
			name, start, value := strings.ToLower(string(text[at[2]:at[3]])), tag[0]+at[4], string(text[at[4]:at[5]])
			quoted := len(value) > 1 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0]
			if quoted {
				start, value = start+1, value[1:len(value)-1]
			}
			written, anchor := cutAnchor(value)
			if name != "href" && name != "src" && name != "poster" && name != "data-href" || written == "" || patterns().scheme.MatchString(written) {
				continue
			}
			r := spanning(HTML, html.UnescapeString(written), start, len(written))
			r.Anchor, r.Embed, r.Line, r.angled = anchor, !strings.HasSuffix(name, "href"), n.LineAt(start), quoted
			if decoded, err := url.PathUnescape(r.Target); err == nil && decoded != r.Target {
				r.Target, r.angled = decoded, false
			}
			refs = append(refs, r)
		}
	}
	return refs
}

// cutAnchor cuts an attribute at its first '#' that is no part of an entity.
func cutAnchor(value string) (target, anchor string) {
	if i := strings.IndexByte(strings.ReplaceAll(value, "&#", "&_"), '#'); i >= 0 {
		return value[:i], value[i+1:]
	}
	return value, ""
}

// spanning returns a link that consists of its target alone.
func spanning(form Form, target string, start, length int) Ref {
	span := note.Span{Start: start, End: start + length}
	return Ref{Link: note.Link{Target: target, Span: span, TargetSpan: span}, Form: form}
}

// baseBlockRefs finds the links in a note's code blocks of the language "base".
func baseBlockRefs(src []byte, n *note.Note) (refs []Ref) {
	for _, code := range n.Code {
		first, _, block := bytes.Cut(src[code.Start:code.End], []byte("\n"))
		if info := bytes.TrimLeft(first, "`~"); block && len(info) < len(first) && string(bytes.TrimSpace(info)) == "base" {
			refs = append(refs, baseRefs(src[:code.End], code.Start, n.LineAt(code.Start))...)
		}
	}
	return refs
}

// baseRefs finds the files that the filters and formulas of a base name. The
// base starts at an offset, on a line.
func baseRefs(src []byte, offset, no int) (refs []Ref) {
	for line := range bytes.Lines(src[offset:]) {
		yamlQuote := scalarQuote(line)
		add := func(form Form, start, end int, textQuote byte) {
			written, _, _ := strings.Cut(string(line[start:end]), "#")
			if strings.Contains(written, "[[") || patterns().scheme.MatchString(written) {
				return
			}
			r := spanning(form, written, offset+start, len(written))
			if r.Line, r.quote, r.textQuote = no, yamlQuote, textQuote; yamlQuote == '\'' {
				r.Target = strings.ReplaceAll(written, "''", "'")
			}
			refs = append(refs, r)
		}
		for _, at := range patterns().call.FindAllSubmatchIndex(line, -1) {
			for group, form := range []Form{Formula, Formula, Formula, Formula, Exact, Exact, Exact, Exact} {
				if start := at[2+2*group]; start >= 0 {
					add(form, start, at[3+2*group], line[start-1])
				}
			}
		}
		for _, at := range patterns().wikilink.FindAllSubmatchIndex(line, -1) {
			add(Formula, at[2], at[3], line[at[0]])
		}
		offset, no = offset+len(line), no+1
	}
	return refs
}

// scalarQuote returns the quote around the value on a line of YAML, if any.
func scalarQuote(line []byte) byte {
	value := bytes.TrimLeft(line, "> \t-")
	if key, rest, ok := bytes.Cut(value, []byte(": ")); ok && !bytes.ContainsAny(key, `"'(`) {
		value = bytes.TrimSpace(rest)
	}
	return quoteBefore(value, min(1, len(value)))
}

// addressRefs finds the obsidian:// addresses that open a file of the named vault.
func addressRefs(src []byte, vault string) (refs []Ref) {
	if vault == "" || !bytes.Contains(src, []byte("obsidian://open?")) {
		return nil
	}
	n := note.Parse(src)
	for _, at := range patterns().address.FindAllIndex(src, -1) {
		_, query, _ := strings.Cut(string(src[at[0]:at[1]]), "?")
		values, _ := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B")) // what can be read of it
		before, rest, ok := strings.Cut("&"+query, "&file=")
		if !ok || n.InCode(at[0]) || values.Has("vault") && note.Fold(values.Get("vault")) != note.Fold(vault) {
			continue
		}
		written, _, _ := strings.Cut(rest, "&")
		written, _, _ = strings.Cut(written, "%23")
		target, _, _ := strings.Cut(values.Get("file"), "#")
		r := spanning(Address, target, at[1]-len(query)+len(before)+len("file="), len(written))
		r.Line = n.LineAt(at[0])
		refs = append(refs, r)
	}
	return refs
}

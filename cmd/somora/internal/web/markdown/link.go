package markdown

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

// Anchor returns the id of a heading, or of a block if it starts with "^".
// As in Obsidian, letter case and punctuation make no difference.
func Anchor(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) })
	if strings.HasPrefix(name, "^") {
		return "b-" + strings.Join(words, "-")
	}
	return "h-" + strings.Join(words, "-")
}

// IsPicture reports whether a browser shows the file in an <img>.
func IsPicture(file string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg"}, strings.ToLower(path.Ext(file)))
}

func readWikilink(inside string) note.Link {
	target, label, _ := strings.Cut(inside, "|")
	target, anchor, _ := strings.Cut(strings.TrimSuffix(target, `\`), "#") // a table escapes the bar
	return note.Link{Target: strings.TrimSpace(target), Anchor: strings.TrimSpace(anchor), Label: strings.TrimSpace(label)}
}

// readAddress returns a markdown link's place in the vault, or else its address
// outside, which is empty unless it is safe to follow.
func readAddress(destination []byte) (inside note.Link, outside string, isOutside bool) {
	address := string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(destination))))
	if scheme, rest, ok := strings.Cut(address, ":"); ok && !strings.ContainsAny(scheme, "/# ") || strings.HasPrefix(address, "//") {
		// To a browser, "http:api/x" is an address beside the page.
		if scheme = strings.ToLower(scheme); scheme == "mailto" || (scheme == "http" || scheme == "https") && strings.HasPrefix(rest, "//") {
			outside = address
		}
		return inside, outside, true
	}
	if decoded, err := url.PathUnescape(address); err == nil {
		address = decoded
	}
	inside.Markdown = true
	inside.Target, inside.Anchor, _ = strings.Cut(address, "#")
	return inside, "", false
}

// lastAnchor returns the id that "A#B" ends in.
func lastAnchor(anchor string) string { return Anchor(anchor[strings.LastIndex(anchor, "#")+1:]) }

// tags returns what surrounds the label of a link into the vault.
func (d document) tags(l note.Link) (open, end string) {
	file, ok := d.files.Resolve(l.Target, d.path)
	if !ok || file == "" {
		return `<span class="broken" title="There is no note called ` + escape(l.Target) + `">`, "</span>"
	}
	if rivals := d.rivals(l, file); len(rivals) > 0 {
		var choices []string
		for _, one := range append([]string{file}, rivals[:min(len(rivals), maxRivals)]...) {
			choices = append(choices, d.opening(one, l.Anchor)+escape(strings.TrimSuffix(one, ".md"))+"</a>")
		}
		if len(rivals) > maxRivals {
			choices = append(choices, "…")
		}
		return `<span class="unsure" title="Several pages have this name">`, "</span> <small>(" + strings.Join(choices, " or ") + ")</small>"
	}
	return d.opening(file, l.Anchor), "</a>"
}

// maxRivals is how many other pages an ambiguous link offers.
const maxRivals = 8

// rivals are none for a markdown link that leads from the note's own folder.
func (d document) rivals(l note.Link, file string) []string {
	if l.Target == "" || l.Markdown && file == path.Join(path.Dir(d.path), l.Target) {
		return nil
	}
	return d.files.Rivals(l.Target, file)
}

func (d document) opening(file, anchor string) string {
	href := d.files.Href(file)
	if anchor != "" {
		href += "#" + lastAnchor(anchor)
	}
	return `<a href="` + escape(href) + `">`
}

func outsideTags(address string) (open, end string) {
	if address == "" {
		return "<span>", "</span>"
	}
	return `<a class="external" target="_blank" rel="noopener noreferrer" href="` + escape(address) + `">`, "</a>"
}

func (d document) link(l note.Link) string {
	open, end := d.tags(l)
	name := strings.Trim(l.Target+"#"+l.Anchor, "#")
	return open + escape(cmp.Or(l.Label, strings.ReplaceAll(name, "#", " › "))) + end
}

func (d document) value(value string) string {
	if inside, ok := strings.CutPrefix(value, "[["); ok && len(inside) > len("]]") && strings.Index(inside, "]]") == len(inside)-len("]]") {
		return d.link(readWikilink(strings.TrimSuffix(inside, "]]")))
	}
	if _, address, _ := readAddress([]byte(value)); address != "" && !strings.Contains(value, " ") {
		open, end := outsideTags(value)
		return open + escape(value) + end
	}
	return escape(value)
}

func (d document) renderLink(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	inside, address, isOutside := readAddress(n.(*ast.Link).Destination)
	open, end := outsideTags(address)
	if !isOutside {
		open, end = d.tags(inside)
	}
	if !entering {
		open = end
	}
	fmt.Fprint(w, open)
	return ast.WalkContinue, nil
}

func renderAutoLink(w util.BufWriter, src []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	if link := n.(*ast.AutoLink); entering {
		destination := link.URL(src)
		if link.AutoLinkType == ast.AutoLinkEmail {
			destination = append([]byte("mailto:"), destination...)
		}
		_, address, _ := readAddress(destination)
		open, end := outsideTags(address)
		fmt.Fprint(w, open+escape(string(link.Label(src)))+end)
	}
	return ast.WalkContinue, nil
}

func (d document) renderImage(w util.BufWriter, src []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	inside, address, isOutside := readAddress(n.(*ast.Image).Destination)
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if words, ok := child.(*ast.Text); ok {
			inside.Label += string(words.Value(src))
		}
	}
	if isOutside {
		open, end := outsideTags(address)
		fmt.Fprint(w, `<span class="unloaded">`+open+escape(strings.TrimSuffix("Picture not loaded: "+inside.Label, ": "))+end+"</span>")
	} else {
		fmt.Fprint(w, d.embed(inside).open)
	}
	return ast.WalkSkipChildren, nil
}

// embed shows a picture or a note in place, and links to anything else.
func (d document) embed(l note.Link) *markup {
	file, ok := d.files.Resolve(l.Target, d.path)
	if ok && IsPicture(file) {
		// A label of "300" or "300x200" is a size.
		size, _, _ := strings.Cut(l.Label[strings.LastIndex(l.Label, "|")+1:], "x")
		attribute := `alt="` + escape(cmp.Or(l.Label, path.Base(file))) + `"`
		if width, err := strconv.Atoi(size); err == nil {
			attribute = fmt.Sprintf(`alt="%s" width="%d"`, escape(path.Base(file)), width)
		}
		return &markup{open: `<img loading="lazy" src="` + escape(d.files.Href(file)) + `" ` + attribute + ">"}
	}
	link, key := d.link(l), file+"#"+l.Anchor
	if !ok || !vault.IsMarkdown(file) || len(d.rivals(l, file)) > 0 || key == d.path+"#" || len(d.around) == embedDepth || slices.Contains(d.around, key) || *d.embedsLeft == 0 {
		return &markup{open: link}
	}
	*d.embedsLeft--
	src, err := d.files.Read(file)
	if err != nil || len(src) > MaxSize {
		return &markup{open: link}
	}
	src = part(visible(src), l.Anchor)
	inner := document{files: d.files, path: file, around: append(slices.Clone(d.around), key), embedsLeft: d.embedsLeft}
	return &markup{block: true, open: `<div class="embed"><div class="embed-title">` + link + "</div>" + string(inner.render(src)) + "</div>"}
}

// part returns the section or block that an anchor names, and all without one.
func part(src []byte, anchor string) []byte {
	if anchor == "" {
		return src
	}
	lines, shown := note.SplitLines(string(src)), note.Parse(src).Lines
	if strings.HasPrefix(anchor, "^") {
		end := slices.IndexFunc(lines, func(line string) bool { return strings.HasSuffix(strings.TrimSpace(line), anchor) }) + 1
		first, block := 0, -1
		for _, line := range shown {
			if line.No <= end && line.Block != block {
				first, block = line.No-1, line.Block
			}
		}
		return []byte(strings.TrimSpace(strings.Join(lines[first:end], "")))
	}
	first, end, level := len(lines), len(lines), 0
	for _, line := range shown {
		if line.Kind != note.Heading {
			continue
		}
		if level == 0 && Anchor(line.Text) == lastAnchor(anchor) {
			first, level = line.No-1, line.Level
		} else if line.Level <= level {
			end = line.No - 1
			break
		}
	}
	return []byte(strings.Join(lines[first:end], ""))
}

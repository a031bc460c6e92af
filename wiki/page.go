package wiki

import (
	"cmp"
	"path"
	"strings"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// A Page is a parsed file of the wiki. Do not change it.
type Page struct {
	Slug    string `json:"slug"`
	Path    string `json:"path"` // in the vault
	Title   string `json:"title"`
	Type    string `json:"type,omitempty"`
	Private bool   `json:"private,omitempty"`

	Source []byte     `json:"-"`
	Note   *note.Note `json:"-"`

	refs []links.Ref
	key  string // its name as a slug; twins share it
}

func parsePage(dir, file string, src []byte, private func(string, *note.Note) bool) *Page {
	n := note.Parse(src)
	return (&Page{Source: src, Note: n, refs: links.NoteRefs(src, n, "related")}).at(dir, file, private)
}

// at returns a page with the same content at a path.
func (p *Page) at(dir, file string, private func(string, *note.Note) bool) *Page {
	n := p.Note
	p = &Page{Slug: slugOf(dir, file), Path: file, Source: p.Source, Note: n, Private: private(file, n), refs: p.refs}
	if len(n.Lines) > 0 && n.Lines[0].Level == 1 {
		p.Title = n.Lines[0].Text
	}
	p.Title, p.Type = cmp.Or(p.Title, p.Property("title"), p.Name()), p.Property("type")
	p.key = Slug(p.Name())
	return p
}

func slugOf(dir, file string) string {
	if file = strings.TrimPrefix(file, dir+"/"); vault.IsMarkdown(file) {
		return file[:len(file)-len(".md")]
	}
	return file
}

// IsPage reports whether a path inside the wiki is one of a page: a note that is
// not the index, the structure file, a log, an archived page or a template.
func IsPage(file string) bool {
	file = strings.ToLower(file)
	top, _, nested := strings.Cut(file, "/")
	return vault.IsMarkdown(file) && (!nested || top != "logs" && top != "templates") && !vault.ListsWiki(file)
}

// Name returns the file's name without folder and ending.
func (p *Page) Name() string { return path.Base(p.Slug) }

// Folder returns the folder inside the wiki; "" is its top.
func (p *Page) Folder() string { return vault.Parent(p.Slug) }

// Property returns the first value of a property as written, or "".
func (p *Page) Property(key string) string { return cmp.Or(p.Note.Strings(key)...) }

// Body returns what follows the properties.
func (p *Page) Body() string {
	return strings.TrimPrefix(string(p.Source[p.Note.Frontmatter.End:]), bom)
}

// Hash identifies the page's content.
func (p *Page) Hash() string { return vault.Digest(p.Source, 16) }

// Description returns the property of that name, or else the first line of prose.
func (p *Page) Description() string {
	text := p.Property("description")
	for _, line := range p.Note.Lines {
		if text != "" {
			break
		}
		if line.Kind == note.Prose {
			text = line.Text
		}
	}
	return note.ShortLine(text, 160)
}

// Text returns the body as a model should see it: without the marks and
// footnotes that say where each line came from.
func (p *Page) Text() string {
	var b strings.Builder
	for line := range strings.Lines(p.Body()) {
		if !isSourceNote(line) {
			b.WriteString(unmarked(line))
		}
	}
	return strings.TrimSpace(b.String())
}

// A Trace ties a line of a page to where it was said.
type Trace struct {
	Line   int    `json:"line"`
	Text   string `json:"text"`   // markdown
	Source string `json:"source"` // markdown: date, agent, note and session
}

// Traces returns the provenance of the lines that have one.
func (p *Page) Traces() (traces []Trace) {
	lines, sources := strings.Split(string(p.Source), "\n"), map[string]string{}
	for _, line := range lines {
		if mark, source, _ := strings.Cut(line, ":"); isSourceNote(line) {
			sources[mark] = strings.TrimSpace(source)
		}
	}
	for i, line := range lines {
		for _, mark := range patterns().mark.FindAllString(line, -1) {
			if mark = strings.TrimSpace(mark); sources[mark] != "" && !isSourceNote(line) {
				traces = append(traces, Trace{i + 1, content(line), sources[mark]})
			}
		}
	}
	return traces
}

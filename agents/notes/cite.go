package notes

import (
	"cmp"
	"path"
	"strings"
	"unicode"

	"github.com/somora/somora/agents"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// cite mends the links in a model's answer that goes to the vault, where a click
// on a link to nothing would make an empty note. Such a link becomes its text,
// and one to a heading that is not there leads to the note alone.
func (n *Notes) cite(scene *agents.Scene, out *agents.Outcome) {
	job := scene.Job
	if out.Err != nil || scene.Model.ID == "" || job.Origin == inbox.OriginCLI || job.Origin == inbox.OriginHTTP || job.Origin == inbox.OriginAgent {
		return
	}
	const lead = "a\n\n" // so that a rule at the start opens no properties
	var text strings.Builder
	src, done, read := lead+out.Text, len(lead), map[string]string{}
	for _, link := range note.Parse([]byte(src)).Links {
		if link.Span.Start >= done {
			text.WriteString(src[done:link.Span.Start] + n.mended(scene, link, src[link.Span.Start:link.Span.End], read))
			done = link.Span.End
		}
	}
	out.Text = text.String() + src[done:]
}

func (n *Notes) mended(scene *agents.Scene, link note.Link, written string, read map[string]string) string {
	file, ok := n.resolve(link.Target, scene.Job.Path)
	text, known := read[file]
	if ok && !known {
		text = n.citable(scene, file)
		read[file] = text
	}
	if text == "" {
		return plain(link, written)
	}
	_, there := part(text, link.Anchor)
	there = there || link.Anchor == "" || !vault.IsMarkdown(file)
	// In the outbox, a link that is relative to the asking file would lead elsewhere.
	if there && (scene.Job.Origin == inbox.OriginNote || link.Target != "" && link.Target[0] != '.') {
		return written
	}
	mended := links.Wikilink(file, "")
	if inner, ok := strings.CutSuffix(mended, "]]"); ok {
		if there && link.Anchor != "" {
			inner += "#" + link.Anchor
		}
		if strings.Contains(written, `\|`) { // in a table
			inner += `\`
		}
		mended = strings.TrimSuffix(inner+"|"+link.Label, "|") + "]]"
	}
	return mended
}

// citable returns a file's text, or a blank for one with none. It returns nothing
// for a private file that the turn was not shown: the answer comes back to the
// model with its note, and must not confirm a guess at a name.
func (n *Notes) citable(scene *agents.Scene, file string) string {
	var (
		text   string
		parsed *note.Note
	)
	if vault.IsMarkdown(file) {
		data, _ := n.Vault.Read(file) // unread, it has no headings
		text, _ = extract.Text(data)
		parsed = note.Parse([]byte(text))
	}
	if !scene.Model.Local && n.LocalOnly.Covers(file, parsed) {
		return ""
	}
	return text + " "
}

// plain returns what a link reads as. Brackets that were never meant as one,
// such as [[1, 2]], stay in sight.
func plain(link note.Link, written string) string {
	if !link.Markdown && (!strings.ContainsFunc(written, unicode.IsLetter) || strings.HasPrefix(written, "[[ ")) {
		return strings.Replace(written, "[[", `\[\[`, 1)
	}
	if link.Target == "" {
		return cmp.Or(link.Label, link.Anchor)
	}
	return cmp.Or(link.Label, strings.TrimSuffix(path.Base(link.Target), ".md"))
}

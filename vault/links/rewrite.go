package links

import (
	"cmp"
	"encoding/json"
	"html"
	"path"
	"slices"
	"strings"

	"github.com/somora/somora/vault/note"
)

// An Edit replaces some bytes of a file.
type Edit struct {
	Span note.Span `json:"span"`
	Line int       `json:"line,omitempty"` // 0 in a canvas
	Old  string    `json:"old"`
	New  string    `json:"new"`
}

// Apply returns src with the edits, which must be in order and apart.
func Apply(src []byte, edits []Edit) []byte {
	out, at := make([]byte, 0, len(src)+32*len(edits)), 0
	for _, e := range edits {
		out, at = append(append(out, src[at:e.Span.Start]...), e.New...), e.Span.End
	}
	return append(out, src[at:]...)
}

// A Rewriter keeps links on their files while files move. It changes a link
// only if it would lead elsewhere or become ambiguous, and keeps its style
// where it can. Links that lead nowhere stay as they are.
type Rewriter struct {
	Before, After *Resolver
	// Leads maps a file's old path to where its links must lead afterwards.
	Leads map[string]string
	// Base is a folder that paths may leave out: the wiki.
	Base string
	// Vault is the vault's name, by which obsidian:// addresses lead into it.
	Vault string
}

// Follow returns the file that a link in the file at from leads to. base is
// the folder that [Bare] links count from.
func (r *Resolver) Follow(ref Ref, from, base string) (file string, ok bool) {
	switch ref.Form {
	case Exact:
		return r.Resolve("/"+ref.Target, from)
	case Address:
		from = ""
	case Bare:
		if file, ok := r.Resolve("/"+path.Join(base, ref.Target), from); ok {
			return file, true
		}
	}
	return r.Resolve(ref.Target, from)
}

// Rivals counts the files that a target could mean; one for a path that says
// where it starts.
func (r *Resolver) Rivals(target string) int {
	if isRelative(target) || strings.HasPrefix(target, "/") {
		return 1
	}
	for _, name := range []string{note.Fold(target), note.Fold(target) + ".md"} {
		if files := r.ending(name); len(files) > 0 && path.Ext(name) != "" {
			if strings.Contains(name, "/") && len(r.ending("/"+name)) > 0 {
				return 1
			}
			return len(files)
		}
	}
	return 0
}

// All adds to a file's links the obsidian:// addresses that lead into the vault.
func (w *Rewriter) All(src []byte, refs []Ref) []Ref {
	return slices.Concat(refs, addressRefs(src, w.Vault))
}

// Edits returns the changes to a file that was at from and will be at to.
func (w *Rewriter) Edits(src []byte, refs []Ref, from, to string) (edits []Edit) {
	for _, ref := range w.All(src, refs) {
		if strings.TrimSpace(ref.Target) == "" {
			continue
		}
		was, ok := w.Before.Follow(ref, from, w.Base)
		if !ok {
			continue
		}
		want := cmp.Or(w.Leads[was], was)
		if now, _ := w.After.Follow(ref, to, w.Base); now == want && !w.turnsDoubtful(ref, was, want, from != to) {
			continue
		}
		if e := ref.Retarget(src, w.spell(ref, was, want, from, to)); e.Old != e.New {
			edits = append(edits, e)
		}
	}
	// A picture inside a link's label comes before that link's target.
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.Span.Start - b.Span.Start })
	end := 0
	return slices.DeleteFunc(edits, func(e Edit) bool { // as in the label of a link that is written anew
		inside := e.Span.Start < end
		end = max(end, e.Span.End)
		return inside
	})
}

// turnsDoubtful reports whether a link that still resolves would do so only by
// the rules for ties, which Obsidian does not promise.
func (w *Rewriter) turnsDoubtful(ref Ref, was, want string, sourceMoves bool) bool {
	switch {
	case ref.Form == Exact:
		return was != want
	case ref.Form == Bare && w.inBase(want) == strings.TrimSuffix(ref.Target, ".md")+".md":
		return false
	}
	rivals := w.After.Rivals(ref.Target)
	return rivals > 1 && (was != want || sourceMoves || rivals > w.Before.Rivals(ref.Target))
}

func (w *Rewriter) inBase(file string) string { return strings.TrimPrefix(file, w.Base+"/") }

// spell returns a target that leads to want and to nothing else.
func (w *Rewriter) spell(ref Ref, was, want, from, to string) string {
	old := note.Fold(strings.TrimSpace(ref.Target))
	names := func(file string) bool { return note.Fold(file) == old || note.Fold(file) == old+".md" }
	var tries []string
	switch {
	case ref.Form == Exact:
		return want
	case ref.Form == Bare:
		tries = []string{w.inBase(want), want}
	case old[0] == '/':
	case isRelative(old):
		tries = []string{relative(to, want)}
	case strings.Contains(old, "/") && names(was):
		tries = []string{want}
	case (ref.Form == Markdown || ref.Form == HTML) && names(strings.TrimPrefix(was, path.Dir(from)+"/")):
		near := relative(to, want) // so that it still works outside Obsidian
		tries = []string{strings.TrimPrefix(near, "./"), near}
	case strings.Contains(old, "/"):
		tries = []string{w.inBase(want), want}
	default:
		tries = []string{path.Base(want), w.inBase(want), want}
	}
	tries = append(tries, "/"+want)
	for i, try := range tries {
		for _, ref.Target = range []string{withoutEnding(try, old), try} {
			if now, _ := w.After.Follow(ref, to, w.Base); now != want || ref.Form != Bare && w.After.Rivals(ref.Target) > 1 {
				continue
			}
			// What meant another file before would be rewritten again by a second pass.
			if once, ok := w.Before.Follow(ref, to, w.Base); !ok || cmp.Or(w.Leads[once], once) == want || i == len(tries)-1 {
				return ref.Target
			}
		}
	}
	return "/" + want
}

// withoutEnding drops ".md" unless the old target spelled it out.
func withoutEnding(target, old string) string {
	if ext := path.Ext(target); strings.EqualFold(ext, ".md") && !strings.HasSuffix(old, ".md") {
		if bare := strings.TrimSuffix(target, ext); bare == strings.TrimSpace(bare) {
			return bare
		}
	}
	return target
}

func isRelative(target string) bool {
	return strings.HasPrefix(target, "./") || strings.HasPrefix(target, "../")
}

// relative returns the way from the file at from to file.
func relative(from, file string) string {
	var up strings.Builder
	for dir := path.Dir(from); dir != "."; dir = path.Dir(dir) {
		if rest, ok := strings.CutPrefix(file, dir+"/"); ok {
			file = rest
			break
		}
		up.WriteString("../")
	}
	return cmp.Or(up.String(), "./") + file
}

// Retarget returns the edit that gives the link another target, escaped as its
// place requires. Only the target changes, unless a wikilink cannot hold it:
// that one becomes a markdown link.
func (r Ref) Retarget(src []byte, target string) Edit {
	span, text := r.TargetSpan, target
	breaksYAML := r.inYAML && r.quote == 0 && (strings.ContainsAny(target, `'"`) || strings.Contains(target, ": "))
	switch {
	case r.Form == Address:
		text = queryEscape(target)
	case r.Form == HTML && r.angled && !strings.ContainsAny(target, "#%"): // as Obsidian writes its own
		text = html.EscapeString(target)
	case r.textQuote != 0:
		text = strings.NewReplacer(`\`, `\\`, string(r.textQuote), `\`+string(r.textQuote)).Replace(target)
	case r.Form == Markdown, r.Form == HTML:
		if text = strings.ReplaceAll(escape(target), "'", "%27"); r.angled {
			text = strings.ReplaceAll(text, "%20", " ")
		}
	case r.Form == Wiki && (breaksYAML || strings.Contains(target, "%%") || breaksWikilink(target, r.Target)):
		span = r.Span
		label := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(cmp.Or(r.Label, strings.TrimSuffix(path.Base(r.Target), ".md")))
		address := escape(target) + strings.TrimSuffix("#"+escape(r.Anchor), "#")
		if text = "[" + label + "](" + strings.ReplaceAll(address, "'", "%27") + ")"; r.Embed {
			text = "!" + text
		}
	case r.Form == Bare && r.quote == 0 && (strings.ContainsAny(target, ",:#[]{}") || strings.ContainsAny(target[:1], "&*!|>'\"%@`-?")):
		span, text = r.Span, `"`+inQuotes(strings.TrimSuffix(target+"#"+r.Anchor, "#"), '"')+`"`
	}
	if r.quote != 0 {
		text = inQuotes(text, r.quote)
	}
	if r.inJSON {
		var b strings.Builder
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text) // a string always encodes
		text = b.String()[1 : b.Len()-len("\"\n")]
	}
	return Edit{Span: span, Line: r.Line, Old: string(src[span.Start:span.End]), New: text}
}

func breaksWikilink(target, old string) bool {
	return strings.ContainsFunc(target, func(c rune) bool {
		return strings.ContainsRune("#|^[]\\`", c) && !strings.ContainsRune(old, c)
	})
}

func inQuotes(text string, quote byte) string {
	if quote == '\'' {
		return strings.ReplaceAll(text, "'", "''")
	}
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
}

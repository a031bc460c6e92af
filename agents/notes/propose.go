package notes

import (
	"bytes"
	"context"
	_ "embed" // for the description
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/files"
	"github.com/somora/somora/inbox"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

const (
	maxNote  = 1 << 20 // that a change is proposed for, in bytes
	maxNotes = 20      // in one turn
)

//go:embed note_propose.md
var description string

type input struct {
	Action   string `json:"action"`
	Note     string `json:"note,omitempty" jsonschema:"its name or path; leave out for the note of the request"`
	Old      string `json:"old_text,omitempty"`
	Property string `json:"property,omitempty"`
	Text     string `json:"text,omitempty"`
}

// A draft is a change that its turn may still add to.
type draft struct {
	change
	src []byte // the note as the turn first read it
}

type drafts struct {
	mu  sync.Mutex
	all []*draft
}

func (n *Notes) tools() tool.List {
	t := tool.New("note_propose", "note", description, n.propose).Choose("action", "replace", "append", "property", "tag", "create")
	t.Offered = func(turn *tool.Turn) bool { return turn.Project == "" }
	return tool.List{t}
}

func (n *Notes) propose(_ context.Context, turn *tool.Turn, in input) (result tool.Result, err error) {
	found, _ := n.drafts.LoadOrStore(turn, &drafts{})
	own := found.(*drafts)
	own.mu.Lock()
	defer own.mu.Unlock()
	in.Action = strings.ToLower(strings.TrimSpace(in.Action))
	file, err := n.target(turn, in, own.all)
	if err != nil {
		return result, err
	}
	// Also for a new note, since the refusal must not tell whether a private one exists.
	_, marks, err := n.Load(turn, n.Vault.Abs(file))
	src, absent := n.Vault.Read(file)
	if err != nil && (errors.Is(err, tool.ErrPrivate) || !errors.Is(absent, fs.ErrNotExist)) {
		return result, errors.New(strings.Replace(err.Error(), n.Vault.Abs(file), in.Note, 1))
	}
	if len(marks.Sources) > 0 { // where it really is, past any link on the disk
		if err := n.changeable(marks.Sources[0]); err != nil {
			return result, err
		}
	}
	result = tool.Result{Private: marks.Private, Untrusted: marks.Untrusted, Sources: marks.Sources}
	i := slices.IndexFunc(own.all, func(d *draft) bool { return d.Path == file })
	var d draft
	switch {
	case i >= 0 && (in.Action != "create" || own.all[i].Create):
		d = *own.all[i]
	case in.Action == "create" && absent == nil:
		return result, fmt.Errorf("%s exists; change it with replace or append, or choose another name", file)
	case len(own.all) == maxNotes:
		return result, fmt.Errorf("one turn proposes changes to at most %d notes; tell the user what is left", maxNotes)
	case len(src) > maxNote || !utf8.Valid(src):
		return result, fmt.Errorf("%s is larger than 1 MB or not saved as UTF-8; tell the user what to change", file)
	default:
		body := n.parse(src).body
		d = draft{change{Path: file, Create: in.Action == "create", Before: body, After: body}, src}
	}
	d.Private = d.Private || turn.Private() || marks.Private
	if d, err = n.revise(turn, d, in); err != nil {
		return result, err
	}
	if i < 0 {
		i, own.all = len(own.all), append(own.all, nil)
	}
	own.all[i] = &d
	result.Text = "Proposed for " + file + ", not made yet. The user sees the diff with your answer, so only say in a sentence what it does."
	return result, nil
}

// target returns the note that a call means.
func (n *Notes) target(turn *tool.Turn, in input, drafts []*draft) (string, error) {
	from := ""
	if asker := n.asker(turn.Job); asker.Origin == inbox.OriginNote {
		from = asker.Path
	}
	name := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(in.Note), "[["), "]]")
	if in.Action != "create" {
		name, _, _ = strings.Cut(strings.ReplaceAll(name, "|", "#"), "#")
	}
	file, ok := n.resolve(name, from)
	if !ok || in.Action == "create" {
		name = strings.TrimPrefix(name, "vault/")
		file, ok = n.resolve(name, from)
	}
	spelled := strings.TrimSuffix(strings.TrimPrefix(name, "/"), ".md") + ".md"
	i := slices.IndexFunc(drafts, func(d *draft) bool { return strings.EqualFold(d.Path, spelled) || path.Base(d.Path) == spelled && !ok })
	switch {
	case name == "" && (from == "" || in.Action == "create"):
		return "", errors.New("give the name of the note")
	case i >= 0:
		file = drafts[i].Path
	case in.Action == "create":
		if file, ok = n.resolve("/"+spelled, ""); !ok {
			file = spelled
		}
		if !fs.ValidPath(file) || strings.ContainsAny(file, "#|^[]\\:*\"<>?`%") || strings.ContainsFunc(file, unicode.IsControl) || len(path.Base(file)) > 200 {
			return "", errors.New(`a note's name is a path such as Projects/Garden, of at most 200 bytes and with none of # | ^ [ ] \ : * " < > ? %`)
		}
	case !ok:
		return "", fmt.Errorf("there is no note %q; search for its path, or use the action create", name)
	}
	return file, n.changeable(file)
}

func (n *Notes) changeable(file string) error {
	if place := n.Vault.Classify(file); !vault.IsMarkdown(file) || place.Zone != vault.UserNote || place.Conflict || place.Excluded ||
		vault.Within(strings.ToLower(file), strings.ToLower(n.Vault.AgentsDir())) || vault.Within(strings.ToLower(file), strings.ToLower(n.Vault.WikiDir())) {
		return errors.New("only the user's own markdown notes can be changed so: not the wiki, the agents folder or excluded files")
	}
	return nil
}

// revise adds one call to a draft. Text that would be active is made inert,
// unless that could spoil what the user wrote.
func (n *Notes) revise(turn *tool.Turn, d draft, in input) (draft, error) {
	p := n.parse(d.src)
	in.Old, in.Text = p.without(in.Old, n.SendMark), p.without(in.Text, n.SendMark)
	var active string
	for _, defuse := range []func(string) string{strings.Clone, inert} {
		next, err := d.with(turn, in, defuse)
		if err != nil {
			return d, err
		}
		f, err := n.fit(&next.change, d.src)
		switch {
		case err != nil:
			return d, err
		case len(f.text) > maxNote:
			return d, errors.New("the note would be larger than 1 MB")
		case n.private(d.Path, d.src) && !n.private(d.Path, f.text):
			return d, errors.New("that would make a private note public, which only the user may do")
		case bytes.Equal(f.text, d.src):
			return d, errors.New("that changes nothing")
		}
		if active = n.activates(d.src, f.text); active == "" {
			return next, nil
		}
		if inert(in.Old) != in.Old {
			break
		}
	}
	return d, fmt.Errorf("%.80q is an embed, a comment, HTML, a request or a plugin's code, which you cannot add or change; leave such lines as they are", active)
}

// with returns the draft after one call.
func (d draft) with(turn *tool.Turn, in input, defuse func(string) string) (_ draft, err error) {
	switch text := strings.Trim(in.Text, "\r\n"); {
	case in.Action == "replace":
		if blank(in.Old) {
			return d, errors.New("give old_text, copied from the note; requests and answers in it cannot be changed")
		}
		old := asWritten(join(d.After), strings.Trim(join(split(in.Old)), "\n"))
		body, err := files.Patch(join(d.After), old, defuse(join(split(text))), false)
		if err != nil {
			return d, fmt.Errorf("%s; for properties use the action property or tag", strings.NewReplacer("old_string", "old_text", ", or set replace_all", "").Replace(err.Error()))
		}
		if above, below, whole := strings.Cut("\n"+join(d.After)+"\n", "\n"+old+"\n"); whole && text == "" { // they leave no blank line
			body = (above + "\n" + below)[1:]
		}
		d.After = split(body)
	case in.Action == "property":
		return d.set(turn, strings.TrimSpace(in.Property), strings.TrimSpace(text))
	case blank(text):
		return d, errors.New("give text")
	case in.Action == "append":
		lines := split(defuse(text))
		if last := len(d.After) - 1; last >= 0 && (!patterns().item.MatchString(d.After[last]) || !patterns().item.MatchString(text)) {
			lines = slices.Insert(lines, 0, "")
		}
		d.After = slices.Concat(d.After, lines)
	case in.Action == "tag":
		for _, tag := range splitTags(text) {
			if !slices.Equal(note.Parse([]byte("#"+tag)).Tags, []string{strings.ToLower(tag)}) {
				return d, fmt.Errorf("%q is no tag: use letters, digits, _, - and /", tag)
			}
			d.Tags = append(slices.Clone(d.Tags), tag)
		}
	case in.Action == "create":
		return d.fill(turn, text+"\n", defuse)
	default:
		return d, errors.New("the action is one of replace, append, property, tag and create")
	}
	return d, nil
}

func (d draft) set(turn *tool.Turn, key, text string) (draft, error) {
	switch {
	case key == "":
		return d, errors.New("give property, the name of the one to set")
	case strings.EqualFold(key, "somora"):
		return d, errors.New("only the user sets the property somora")
	case slices.ContainsFunc(tool.Addresses(text), func(address string) bool { return !turn.Saw(address) }):
		// Banners and cards load the picture that a property names.
		return d, errors.New("a property can hold only a web address that you were given")
	}
	d.Properties = slices.DeleteFunc(slices.Clone(d.Properties), func(p property) bool { return strings.EqualFold(p.Key, key) })
	d.Properties = append(d.Properties, property{key, text, valueOf(d.src, key)})
	return d, nil
}

// fill gives a new note its text. Properties at its head pass the same checks as any.
func (d draft) fill(turn *tool.Turn, text string, defuse func(string) string) (_ draft, err error) {
	parsed := note.Parse([]byte(text))
	if parsed.PropsErr != nil {
		return d, fmt.Errorf("its properties are broken: %w", parsed.PropsErr)
	}
	d.After, d.Properties, d.Tags = split(defuse(strings.TrimLeft(text[parsed.Frontmatter.End:], "\r\n"))), nil, nil
	for _, line := range split(text[:parsed.Frontmatter.End]) {
		key, _, _ := strings.Cut(line, ":")
		if value, ok := parsed.Props[key]; ok && err == nil {
			d, err = d.set(turn, key, spell(value, parsed.Strings(key)))
		}
	}
	return d, err
}

package wiki

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/links"
	"github.com/somora/somora/vault/note"
)

// A Draft is a page that a model proposes.
type Draft struct {
	Folder  string `json:"folder"`
	Purpose string `json:"purpose,omitempty"` // of the folder, if it is new
	Title   string `json:"title"`
	Name    string `json:"name,omitempty"` // the title's slug if empty
	Type    string `json:"type,omitempty"`
	Body    string `json:"body"` // markdown; text before any heading is the current state
	Change
}

// Create writes a new page. It gives a [*Refusal] if the folder is no home for
// pages, the page is empty or leaves out a fact of its source, or a page of that
// name exists in any folder. If one of the user's notes has the name, the page
// takes another and links to that note.
func (w *Wiki) Create(run vault.Run, d Draft) (Result, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	s, err := w.Fresh()
	if err != nil {
		return Result{}, err
	}
	r, err := s.PreviewCreate(d)
	if err != nil {
		return Result{}, err
	}
	// The purpose first: a crash must not leave a folder that takes no pages.
	if folder := vault.Parent(r.Slug); s.Folder(folder).Purpose == "" {
		if err := w.saveStructure(run, s, Folder{Path: folder, Purpose: oneLine(d.Purpose), Origin: OriginDeep}); err != nil {
			return Result{}, err
		}
	}
	if err := errors.Join(w.vault.Create(run, r.Path, r.After), w.wrote(r.Path)); err != nil {
		return Result{}, err
	}
	return r, nil
}

// PreviewCreate returns what [Wiki.Create] would do.
func (s *Snapshot) PreviewCreate(d Draft) (Result, error) {
	title := note.Shorten(oneLine(strings.TrimLeft(cmp.Or(strings.TrimSpace(d.Title), d.Name), "# ")), 200)
	name := Slug(title)
	if given := cleanSlug(d.Name); given != "" {
		if err := confined(given); err != nil {
			return Result{}, err
		}
		if d.Folder = cmp.Or(d.Folder, vault.Parent(given)); path.Base(given) != d.Title {
			name = Slug(path.Base(given))
		}
	}
	if name == "" {
		return Result{}, refuse("the page needs a title")
	}
	folder, err := s.Home(d.Folder, d.Purpose)
	if err != nil {
		return Result{}, err
	}
	own := s.namesakes(func(other string) bool { return Slug(other) == name })
	free := s.freeName(name)
	if twins := slices.Concat(s.byKey[name], s.byKey[Slug(title)], s.byKey[name+"-wiki"]); len(twins) > 0 {
		twin := twins[0]
		if twin.Private {
			return Result{}, refuse("the name %q is taken: choose another", name)
		}
		refusal := refuse("the page %s has this name already: merge into it", twin.Slug)
		refusal.Twin = twin
		return Result{}, refusal
	}
	slug := folder + "/" + free
	today, _ := time.Parse(time.DateOnly, s.today())
	template, _ := s.Wording.Template(folder)
	head := []byte("\n# " + title + "\n")
	for i, value := range []any{slug, cmp.Or(Slug(d.Type), template.Type, s.Wording.Types[2]), today, today} {
		if head, err = note.SetProperty(head, []string{"slug", "type", "created", "updated"}[i], value); err != nil {
			return Result{}, err
		}
	}
	c := d.Change
	if withoutFrontmatter(d.Body) != "" {
		c.Edits = append([]Edit{{Op: OpAdd, Section: s.Wording.Current, Text: d.Body}}, c.Edits...)
	}
	src, err := s.change(slug, head, c)
	if err != nil {
		return Result{}, err
	}
	if !slices.ContainsFunc(statements(src), func(st *statement) bool { return !st.heading }) {
		return Result{}, refuse("the page would be empty: give it a body, or skip the note")
	}
	return Result{Slug: slug, Path: s.Dir + "/" + slug + ".md", After: s.linkTo(src, own)}, nil
}

// freeName returns name, or a variant of it, that no note has. A new file can
// take over only the links that end in its name, so this one takes over none.
func (s *Snapshot) freeName(name string) string {
	taken := map[string]bool{"index": true}
	for _, file := range s.files {
		if base := note.Fold(path.Base(file)); strings.HasPrefix(base, name) && s.vault.Classify(file).Zone != vault.Memory {
			taken[cleanSlug(base)] = taken[cleanSlug(base)] || vault.IsMarkdown(base)
		}
	}
	free := name
	for n := 1; taken[free]; n++ {
		if free = name + "-wiki"; n > 1 {
			free += fmt.Sprint("-", n)
		}
	}
	return free
}

// linkTo adds links to those of the files that are the user's own and not private.
func (s *Snapshot) linkTo(src []byte, files []string) []byte {
	d := parseDocument(src)
	for _, file := range files[:min(len(files), 5)] {
		place := s.vault.Classify(file)
		text, err := s.vault.Read(file)
		if err == nil && place.Zone == vault.UserNote && !place.Excluded && !place.Template && !s.options.Private(file, note.Parse(text)) {
			d.add(s.Wording.Notes, s.Wording, line{text: "- " + s.Wording.SeeAlso + ": " + links.Wikilink(file, "")})
		}
	}
	return d.bytes()
}

package recall

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/somora/somora/vault/extract"
	"github.com/somora/somora/vault/note"
)

// A Document is an indexed file.
type Document struct {
	Ref      string   `json:"ref"`
	Source   string   `json:"source"`
	Path     string   `json:"path"`
	Title    string   `json:"title"`
	Tags     []string `json:"tags,omitempty"`
	Modified int64    `json:"modified"` // in epoch milliseconds
	Private  bool     `json:"private,omitempty"`
	Text     string   `json:"text,omitempty"` // only from Get
}

// A Viewer is who asks for documents. What they may not see is not found.
type Viewer struct {
	Agent      string // sees its own memory and sessions too
	PublicOnly bool
}

// Get returns the document that ref names; a path or a name as in a wikilink
// does too. A note's text is its markdown, and that of other files what is
// indexed of them.
func (x *Index) Get(_ context.Context, ref string, viewer Viewer) (Document, error) {
	return withFile(x, ref, viewer, func(s *search, f *file) (d Document, err error) {
		if d = x.document(f); extension(f.Path) == ".md" && f.Skipped == "" {
			d.Text, err = s.markdown(f)
		} else {
			d.Text, err = s.indexedText(f)
		}
		return d, err
	})
}

// withFile calls use with the file that ref names, if the viewer may see it.
func withFile[T any](x *Index, ref string, viewer Viewer, use func(*search, *file) (T, error)) (T, error) {
	s := &search{Index: x, Query: Query{Agent: viewer.Agent, PublicOnly: viewer.PublicOnly}}
	return mending(x, func() (T, error) {
		return reading(x, func() (none T, _ error) {
			f, err := s.find(ref)
			if err != nil {
				return none, err
			}
			return use(s, f)
		})
	})
}

func (s *search) markdown(f *file) (string, error) {
	data, err := s.Vault.Read(f.Path)
	if err != nil {
		return "", err
	}
	// The note may have become private since it was indexed.
	if s.PublicOnly && s.LocalOnly.Covers(f.Path, note.Parse(data)) {
		return "", notFound(f.Path)
	}
	text, err := extract.Text(data)
	if s.PublicOnly {
		text = note.WithoutPrivateAnswers(text)
	}
	return text, err
}

func (s *search) indexedText(f *file) (string, error) {
	var text strings.Builder
	page := 0
	for _, number := range f.passages {
		if s.PublicOnly && s.isPrivate(&s.passages.items[number]) {
			continue
		}
		c, err := s.content(number)
		if err != nil {
			return "", err
		}
		if c.page != page {
			page = c.page
			fmt.Fprintf(&text, "[page %d]\n", page)
		}
		text.WriteString(c.text + "\n\n")
	}
	return strings.TrimSpace(text.String()), nil
}

// List returns the documents that pass the filters of q, the newest first. q.Text
// may be empty, and holds no words to rank by.
func (x *Index) List(_ context.Context, q Query) ([]Document, error) { return x.list(q, false) }

// All is List without a limit.
func (x *Index) All(_ context.Context, q Query) ([]Document, error) { return x.list(q, true) }

func (x *Index) list(q Query, all bool) ([]Document, error) {
	s, err := x.newSearch(q)
	if err != nil {
		return nil, err
	}
	return mending(x, func() ([]Document, error) {
		return reading(x, func() ([]Document, error) { return s.list(all) })
	})
}

func (s *search) list(all bool) ([]Document, error) {
	x := s.Index
	s.scratch = newScratch(len(x.passages.items), len(x.files.items))
	defer scratches.Put(s.scratch)
	if err := s.admit(); err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Clone(x.files.items), func(f *file) bool {
		return f == nil || !slices.ContainsFunc(f.passages, func(number int32) bool { return s.admitted[number] })
	})
	slices.SortFunc(files, func(a, b *file) int { return cmp.Or(cmp.Compare(b.when(), a.when()), strings.Compare(a.Path, b.Path)) })
	if !all {
		files = files[:min(len(files), s.Limit)]
	}
	return x.documents(files), nil
}

// Backlinks returns the documents that link to the one that ref names, by path.
func (x *Index) Backlinks(_ context.Context, ref string, viewer Viewer) ([]Document, error) {
	return withFile(x, ref, viewer, func(s *search, f *file) ([]Document, error) {
		from := slices.DeleteFunc(x.inbound(f), func(from *file) bool { return !s.sees(from) })
		slices.SortFunc(from, func(a, b *file) int { return strings.Compare(a.Path, b.Path) })
		return x.documents(from), nil
	})
}

func (x *Index) document(f *file) Document {
	return Document{Ref: x.ref(f), Source: f.Source, Path: f.Path, Title: f.title(), Tags: f.Tags, Modified: f.Modified * 1000, Private: f.private}
}

func (x *Index) documents(files []*file) []Document {
	all := make([]Document, len(files))
	for i, f := range files {
		all[i] = x.document(f)
	}
	return all
}

// find returns the file that a ref, a path or a wikilink names.
func (s *search) find(name string) (*file, error) {
	target, _, _ := strings.Cut(strings.Trim(name, "[] "), "|")
	tries := []string{name, target}
	source, rest, _ := strings.Cut(target, "/")
	own := s.Vault.AgentsDir() + "/" + s.Agent
	switch source {
	case SourceVault:
		tries = slices.Insert(tries, 0, rest)
	case SourceWiki:
		tries = slices.Insert(tries, 0, s.Vault.WikiDir()+"/"+rest)
	case SourceMemory:
		tries = slices.Insert(tries, 0, own+"/memory/"+rest)
	case SourceSession:
		tries = slices.Insert(tries, 0, own+"/sessions/"+rest+".jsonl")
	}
	for _, try := range tries {
		f := cmp.Or(s.byPath[try+".md"], s.byPath[try], s.byPath[try+".jsonl"])
		if f == nil {
			try, _, _ = strings.Cut(try, "#")
			resolved, _ := s.resolver().Resolve(try, "")
			f = s.byPath[resolved]
		}
		if f != nil && s.sees(f) {
			return f, nil
		}
	}
	return nil, notFound(name)
}

func notFound(name string) error {
	return fmt.Errorf("%w: no indexed note is called %q; search for it to get its ref", ErrNotFound, name)
}

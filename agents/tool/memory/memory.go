// Package memory gives agents the memory tools: they search and read all that
// recall has indexed, and write the agent's own memory notes.
//
// The index may be a moment behind the disk, so package files judges each note
// again before it is shown, and makes each write.
package memory

import (
	"cmp"
	"context"
	_ "embed" // for the descriptions
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/files"
	"github.com/somora/somora/recall"
	"github.com/somora/somora/vault"
	"github.com/somora/somora/vault/note"
)

var (
	//go:embed memory_search.md
	searchDescription string
	//go:embed memory_get.md
	getDescription string
	//go:embed memory_list.md
	listDescription string
	//go:embed memory_write.md
	writeDescription string
	//go:embed memory_edit.md
	editDescription string
	//go:embed memory_delete.md
	deleteDescription string
)

const (
	defaultHits = 5
	maxHits     = 50
	maxListed   = 100
	snippetSize = 400
)

type tools struct {
	vault   *vault.Vault
	index   *recall.Index
	files   *files.Files
	secrets tool.Secrets
}

// Tools returns the memory tools.
func Tools(v *vault.Vault, index *recall.Index, f *files.Files, secrets tool.Secrets) tool.List {
	t := tools{v, index, f, secrets}
	sources := []string{"all", recall.SourceVault, recall.SourceWiki, recall.SourceMemory, recall.SourceSession}
	return tool.List{
		tool.New("memory_search", "memory", searchDescription, t.search).Choose("source", sources...).Reading(),
		tool.New("memory_get", "memory", getDescription, t.get).Reading(),
		tool.New("memory_list", "memory", listDescription, t.list).Choose("source", sources...).Reading(),
		tool.New("memory_write", "memory", writeDescription, t.write),
		tool.New("memory_edit", "memory", editDescription, t.edit),
		tool.New("memory_delete", "memory", deleteDescription, t.delete),
	}
}

type searchInput struct {
	Query    string  `json:"query"`
	Limit    int     `json:"limit,omitempty" jsonschema:"5 by default"`
	Source   string  `json:"source,omitempty"`
	MinScore float64 `json:"minScore,omitempty" jsonschema:"0 to 1"`
}

func (t tools) search(ctx context.Context, turn *tool.Turn, in searchInput) (result tool.Result, err error) {
	q := recall.Query{Text: in.Query, Agent: turn.Agent, Source: in.Source, PublicOnly: !turn.Local, Private: turn.Private()}
	q.Limit = min(cmp.Or(max(in.Limit, 0), defaultHits), maxHits)
	hits, err := t.index.Search(ctx, q)
	var parts []string
	for _, hit := range hits {
		marks, err := t.files.Judge(turn, hit.Path)
		if err != nil || hit.Score < in.MinScore {
			continue
		}
		// Only the passage is shown, which no answer from private notes is part of.
		result.Private = result.Private || hit.Private || marks.Private && !strings.Contains(marks.Text, note.PrivateMark)
		result.Untrusted = result.Untrusted || marks.Untrusted
		result.Sources, result.Addresses = append(result.Sources, hit.Path), append(result.Addresses, marks.Addresses...)
		where := hit.Link()
		if hit.Source == recall.SourceSession {
			where = time.UnixMilli(hit.Time).Format("2006-01-02 15:04")
		}
		parts = append(parts, fmt.Sprintf("%s (line %d, score %.2f) %s\n%s", hit.Ref, hit.Line, hit.Score, where, t.snippet(hit)))
	}
	result.Text = cmp.Or(strings.Join(parts, "\n\n"), "Nothing was found.")
	return result, err
}

// snippet shortens a passage to the part with the most matches.
func (t tools) snippet(hit recall.Hit) string {
	text := hit.Text
	if len(text) <= snippetSize || t.secrets.In(text) { // a cut key would not be recognised
		return t.secrets.Hide(text)
	}
	from, most := 0, 0
	for _, first := range hit.Matches {
		start := min(max(first[0]-snippetSize/4, 0), len(text)-snippetSize)
		outside := func(m [2]int) bool { return m[0] < start || m[1] > start+snippetSize }
		if n := len(slices.DeleteFunc(slices.Clone(hit.Matches), outside)); n > most {
			from, most = start, n
		}
	}
	part := strings.ToValidUTF8(text[from:from+snippetSize], "")
	if from > 0 {
		part = "…" + part
	}
	if from+snippetSize < len(text) {
		part += "…"
	}
	return part
}

type getInput struct {
	Reference string `json:"reference"`
	Offset    int    `json:"offset,omitempty" jsonschema:"first line"`
	Column    int    `json:"column,omitempty"`
}

func (t tools) get(ctx context.Context, turn *tool.Turn, in getInput) (tool.Result, error) {
	doc, err := t.index.Get(ctx, in.Reference, recall.Viewer{Agent: turn.Agent, PublicOnly: !turn.Local})
	if slug, own := strings.CutPrefix(in.Reference, "memory/"); own && errors.Is(err, recall.ErrNotFound) {
		if file, bad := t.file(turn, slug); bad == nil { // it may be too new for the index
			doc, err = recall.Document{Ref: in.Reference, Path: file}, nil
		}
	}
	if err != nil {
		return tool.Result{}, err
	}
	result, err := t.files.Judge(turn, doc.Path)
	if err != nil {
		return result, fmt.Errorf("%s cannot be read; search for it to get its ref", in.Reference)
	}
	if !vault.IsMarkdown(doc.Path) {
		result.Text = t.secrets.Hide(doc.Text)
	}
	// A conversation is read whole here, with what was private or untrusted in it.
	if doc.Source == recall.SourceSession {
		_, marks, err := t.files.Load(turn, t.vault.Abs(doc.Path))
		if err != nil {
			return tool.Result{}, err
		}
		result.Private, result.Untrusted, result.Sources = marks.Private, marks.Untrusted, marks.Sources
	}
	result.Private = result.Private || doc.Private
	result.Text, err = tool.Page{Line: in.Offset, Column: in.Column}.Of(turn, result.Text)
	result.Text = doc.Path + "\n\n" + result.Text
	return result, err
}

type listInput struct {
	Source string `json:"source,omitempty"`
	Tag    string `json:"tag,omitempty"`
	Prefix string `json:"pathPrefix,omitempty"`
}

func (t tools) list(ctx context.Context, turn *tool.Turn, in listInput) (result tool.Result, err error) {
	q := recall.Query{Agent: turn.Agent, Source: in.Source, Limit: maxListed, PublicOnly: !turn.Local}
	if in.Tag != "" {
		q.Text = "tag:" + strings.Join(strings.Fields(in.Tag), "-")
	}
	if prefix := strings.TrimPrefix(strings.TrimPrefix(in.Prefix, "vault/"), "wiki/"); prefix != "" {
		q.Text += ` path:"` + strings.ReplaceAll(prefix, `"`, "") + `"`
	}
	docs, err := t.index.List(ctx, q)
	var lines []string
	for _, doc := range docs {
		if _, err := t.files.Judge(turn, doc.Path); err == nil {
			lines = append(lines, fmt.Sprintf("%s (%s)", doc.Ref, time.UnixMilli(doc.Modified).Format(time.DateOnly)))
			result.Private = result.Private || doc.Private
		}
	}
	if len(docs) == maxListed {
		lines = append(lines, "[there may be more; give a source, tag or pathPrefix]")
	}
	result.Text = cmp.Or(strings.Join(lines, "\n"), "There are no such notes.")
	return result, err
}

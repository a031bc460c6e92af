package mcp

import (
	"cmp"
	"context"
	_ "embed" // for the descriptions
	"fmt"

	"github.com/somora/somora/cmd/somora/internal/client"
	"github.com/somora/somora/cmd/somora/internal/server"
	"github.com/somora/somora/recall"
)

var (
	//go:embed search.md
	searchDescription string
	//go:embed get.md
	getDescription string
	//go:embed list.md
	listDescription string
	//go:embed backlinks.md
	backlinksDescription string
)

const (
	listLimit = 50
	// partLength is how many characters of a note one call returns: about 10,000
	// tokens, under the size at which clients refuse a result.
	partLength = 30_000
)

var public = recall.Viewer{PublicOnly: true}

type tools struct{ client *client.Client }

type searchInput struct {
	Query  string `json:"query,omitempty" jsonschema:"a question or words, with filters if any"`
	Like   string `json:"like,omitempty" jsonschema:"the ref, path or name of a note, to find related notes"`
	Source string `json:"source,omitempty" jsonschema:"vault, wiki, memory or session; all by default"`
	Limit  int    `json:"limit,omitempty" jsonschema:"how many hits; 10 by default"`
}

func (t tools) search(ctx context.Context, in searchInput) (server.Hits, error) {
	found, err := t.client.Search(ctx, recall.Query{Text: in.Query, Like: in.Like, Source: in.Source, Limit: in.Limit, PublicOnly: true})
	for i := range found.Hits {
		found.Hits[i].Matches = nil // byte offsets would only cost a model tokens
	}
	return found, err
}

type listInput struct {
	Query  string `json:"query,omitempty" jsonschema:"filters, such as tag:boiler path:House"`
	Source string `json:"source,omitempty" jsonschema:"vault, wiki, memory or session; all by default"`
	Limit  int    `json:"limit,omitempty" jsonschema:"how many notes; 50 by default"`
}

func (t tools) list(ctx context.Context, in listInput) (server.Documents, error) {
	return t.client.List(ctx, recall.Query{Text: in.Query, Source: in.Source, Limit: cmp.Or(in.Limit, listLimit), PublicOnly: true})
}

type backlinksInput struct {
	Ref string `json:"ref" jsonschema:"the ref, path or name of a note"`
}

func (t tools) backlinks(ctx context.Context, in backlinksInput) (server.Documents, error) {
	return t.client.Backlinks(ctx, in.Ref, public)
}

type getInput struct {
	Ref    string `json:"ref" jsonschema:"the ref, path or name of a note"`
	Offset int    `json:"offset,omitempty" jsonschema:"nextOffset of the part before"`
}

type getOutput struct {
	recall.Document
	NextOffset int `json:"nextOffset,omitempty"`
}

func (t tools) get(ctx context.Context, in getInput) (getOutput, error) {
	doc, err := t.client.Get(ctx, in.Ref, public)
	if err != nil {
		return getOutput{}, err
	}
	text := []rune(doc.Text)
	if in.Offset < 0 || in.Offset > len(text) {
		return getOutput{}, fmt.Errorf("the offset must be between 0 and %d, the length of the note", len(text))
	}
	out := getOutput{Document: doc}
	end := min(in.Offset+partLength, len(text))
	if end < len(text) {
		out.NextOffset = end
	}
	out.Text = string(text[in.Offset:end])
	return out, nil
}

package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/somora/somora/agents/tool"
	"github.com/somora/somora/agents/tool/files"
	"github.com/somora/somora/vault/note"
)

const maxSlug = 120

var errNoNote = errors.New("you have no memory note with this slug; memory_list with the source memory shows them")

// file returns the vault path of one of the agent's notes. A note that the user
// or a dream has named is found as it is spelled.
func (t tools) file(turn *tool.Turn, slug string) (string, error) {
	dir := path.Join(t.vault.AgentsDir(), turn.Agent, "memory")
	slug = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(slug), "memory/"), ".md")
	if fs.ValidPath(slug) && !strings.Contains(slug, `\`) {
		if file, err := t.vault.Open(dir + "/" + slug + ".md"); err == nil {
			return dir + "/" + slug + ".md", file.Close()
		}
	}
	slug = strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(slug))), "-")
	foreign := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && r != '-' && r != '_' }
	if slug == "" || len(slug) > maxSlug || strings.ContainsFunc(slug, foreign) {
		return "", errors.New("a slug is a short name of letters, digits, - and _, such as favourite-food")
	}
	return dir + "/" + slug + ".md", nil
}

type writeInput struct {
	Slug        string         `json:"slug" jsonschema:"such as favourite-food"`
	Content     string         `json:"content"`
	Frontmatter map[string]any `json:"frontmatter,omitempty" jsonschema:"properties, such as tags"`
}

func (t tools) write(_ context.Context, turn *tool.Turn, in writeInput) (tool.Result, error) {
	return t.change(turn, in.Slug, in.Frontmatter, func(old string, _ bool) (string, error) { return withBody(old, in.Content) })
}

type editInput struct {
	Slug        string         `json:"slug"`
	Content     string         `json:"content"`
	Old         string         `json:"old_string,omitempty"`
	Frontmatter map[string]any `json:"frontmatter,omitempty"`
}

func (t tools) edit(_ context.Context, turn *tool.Turn, in editInput) (tool.Result, error) {
	return t.change(turn, in.Slug, in.Frontmatter, func(old string, exists bool) (string, error) {
		switch {
		case !exists:
			return "", errNoNote
		case in.Old != "":
			return files.Patch(old, in.Old, in.Content, false)
		}
		return withBody(old, in.Content)
	})
}

// withBody keeps a note's properties, unless the new text brings its own.
func withBody(old, content string) (string, error) {
	if content = strings.TrimSpace(content); content == "" {
		return "", errors.New("the content is empty; to forget a note, use memory_delete")
	}
	if !note.Parse([]byte(content + "\n")).Frontmatter.Empty() {
		return content + "\n", nil
	}
	return old[:note.Parse([]byte(old)).Frontmatter.End] + content + "\n", nil
}

func (t tools) change(turn *tool.Turn, slug string, properties map[string]any, edit files.Edit) (tool.Result, error) {
	file, err := t.file(turn, slug)
	if err != nil {
		return tool.Result{}, err
	}
	return t.files.Change(turn, t.vault.Abs(file), func(old string, exists bool) (string, error) {
		text, err := edit(old, exists)
		data := []byte(text)
		for _, key := range slices.Sorted(maps.Keys(properties)) {
			if err == nil {
				data, err = note.SetProperty(data, key, property(properties[key]))
			}
		}
		return string(data), err
	})
}

// property turns a JSON list into one of texts.
func property(value any) any {
	list, ok := value.([]any)
	if !ok {
		return value
	}
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = fmt.Sprint(item)
	}
	return texts
}

type deleteInput struct {
	Slug string `json:"slug"`
}

func (t tools) delete(_ context.Context, turn *tool.Turn, in deleteInput) (tool.Result, error) {
	file, err := t.file(turn, in.Slug)
	if err != nil {
		return tool.Result{}, err
	}
	result, err := t.files.Forget(turn, t.vault.Abs(file))
	if errors.Is(err, fs.ErrNotExist) {
		err = errNoNote
	}
	return result, err
}
